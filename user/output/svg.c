#include "output/svg.h"

#include "output/measure.h"

#include <math.h>

#define WIDTH 1200
#define MARGIN 10
#define ROW_HEIGHT 17
#define HEADING_HEIGHT 56
#define LETTER_WIDTH 6.7
#define NARROWEST 0.3

struct picture {
    const struct view *view;
    struct calltree tree, before;
    double pixels_per_value;
    size_t depth;
    FILE *stream;
};

/* At most `limit` characters, of which the last two may be dots. */
static void write_text(const char *text, size_t limit, FILE *stream)
{
    size_t count = 0;
    for (const char *at = text; *at; at++)
        count += (*at & 0xc0) != 0x80;
    size_t left = count <= limit ? count : limit - 2;
    for (; *text && ((*text & 0xc0) == 0x80 || left--); text++) {
        if (strchr("<>&\"", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
    }
    if (count > limit)
        fputs("..", stream);
}

static unsigned colour_of_change(const struct picture *picture, uint32_t id)
{
    const struct comparison *comparison = picture->view->comparison;
    int64_t after = picture->tree.nodes.items[id].total,
            before = picture->before.nodes.items[id].total;
    if (!is_real_change(comparison, after, before))
        return 0xdddddd;
    double change = change_of(comparison, after, before);
    unsigned pale =
        215 - (unsigned)(110 * fmin(1, fabs(change) / fmax((double)after, (double)after - change)));
    return change > 0 ? 0xfa0000 | pale << 8 | pale : pale << 16 | (pale + 20) << 8 | 0xfa;
}

static unsigned colour_of(const struct picture *picture, uint32_t id)
{
    static const unsigned by_kind[] = {[FRAME_USER] = 0xf2a050,
                                       [FRAME_KERNEL] = 0x7fa8e0,
                                       [FRAME_JIT] = 0x7cc080,
                                       [FRAME_INCOMPLETE] = 0xe86080,
                                       [FRAME_PROCESS] = 0xc4c4c4};
    const struct node *node = &picture->tree.nodes.items[id];
    if (picture->view->comparison)
        return colour_of_change(picture, id);
    const char *name = frame_name(&picture->tree, node->frame);
    enum frame_kind kind = picture->tree.frames.items[node->frame].kind;
    unsigned shade = kind >= FRAME_INCOMPLETE ? 0 : (unsigned)(hash_bytes(name, strlen(name)) % 32);
    return (node->is_inlined ? 0xf7d8a0 : by_kind[kind]) + (shade << 8) + shade / 2;
}

static void write_box(const struct picture *picture, uint32_t id, double x, size_t depth)
{
    const struct node *node = &picture->tree.nodes.items[id];
    const char *name = frame_name(&picture->tree, node->frame);
    FILE *stream = picture->stream;
    double width = (double)node->total * picture->pixels_per_value;
    size_t y = HEADING_HEIGHT + (picture->depth - depth) * ROW_HEIGHT;
    fputs("<g><title>", stream);
    write_text(name, SIZE_MAX, stream);
    fprintf(stream,
            "%s (%s, %.2f%%)</title><rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" "
            "rx=\"1\" fill=\"#%06x\"/>",
            frame_suffix(&picture->tree, node->frame),
            measure_format(picture->view->profile, picture->view->type, node->total).text,
            percent((double)node->total, (double)picture->tree.nodes.items[0].total), x, y,
            width > 2 ? width - 0.5 : width, ROW_HEIGHT - 1, colour_of(picture, id));
    if (width > 4 + 4 * LETTER_WIDTH) {
        fprintf(stream, "<text x=\"%.1f\" y=\"%zu\">", x + 3, y + 12);
        write_text(name, (size_t)((width - 4) / LETTER_WIDTH), stream);
        fputs("</text>", stream);
    }
    fputs("</g>\n", stream);
}

/* Without a stream, it only finds the depth. */
static void write_boxes(struct picture *picture)
{
    const struct calltree *tree = &picture->tree;
    AUTO_FREE double *next_x = xcalloc(tree->nodes.count, sizeof(*next_x));
    next_x[0] = MARGIN;
    size_t depth = 0;
    bool is_shown = true;
    for (uint32_t id = 0; (id = calltree_next(tree, id, is_shown, &depth));) {
        const struct node *node = &tree->nodes.items[id];
        double width = fmax(0, (double)node->total * picture->pixels_per_value);
        next_x[id] = next_x[node->parent];
        next_x[node->parent] += width;
        is_shown = width >= NARROWEST && width <= WIDTH;
        if (is_shown && picture->stream)
            write_box(picture, id, next_x[id], depth);
        else if (is_shown && depth > picture->depth)
            picture->depth = depth;
    }
}

void svg_write(const struct view *view, FILE *stream)
{
    struct picture picture = {view};
    calltree_build(&picture.tree, view->profile, view->type, true);
    if (view->comparison)
        calltree_build(&picture.before, view->profile, BEFORE, true);
    calltree_sort(&picture.tree, SIBLINGS_BY_NAME);
    int64_t total = picture.tree.nodes.items[0].total;
    picture.pixels_per_value = total > 0 ? (WIDTH - 2 * MARGIN) / (double)total : 0;
    write_boxes(&picture);

    size_t height = HEADING_HEIGHT + picture.depth * ROW_HEIGHT + MARGIN;
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 "
            "%d %zu\" "
            "font-family=\"monospace\" font-size=\"11\">\n<rect width=\"100%%\" height=\"100%%\" "
            "fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
            WIDTH, height, WIDTH, height, MARGIN);
    write_text(view->title, 120, stream);
    fprintf(stream, "</text>\n<text x=\"%d\" y=\"42\" fill=\"#555\">%s of ", MARGIN,
            measure_format(view->profile, view->type, total).text);
    write_text(profile_text(view->profile, view->profile->types[view->type].type), 40, stream);
    fprintf(stream, ". %s</text>\n",
            view->comparison
                ? "Widths are of after. Red: grew. Blue: shrank. Grey: within sampling noise."
                : "Orange: user. Pale: inlined. Blue: kernel. Green: JIT. Pink: incomplete stack.");
    picture.stream = stream;
    write_boxes(&picture);
    fputs("</svg>\n", stream);
    calltree_free(&picture.tree);
    calltree_free(&picture.before);
}
