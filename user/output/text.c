#include "output/text.h"

#include "output/branches_write.h"
#include "output/calltree.h"
#include "output/measure.h"
#include "output/text_diff.h"

#define TREE_LEAST_PERCENT 0.5
#define TREE_INDENT_LIMIT 60

static void write_heading(const struct view *view, FILE *stream)
{
    const struct profile *profile = view->profile;
    fprintf(stream, "Total %s: %s", profile_text(profile, profile->types[view->type].type),
            measure_format(profile, view->type, measure_total(profile, view->type)).text);
    int samples = profile_find_type(profile, "samples");
    if (samples >= 0 && (size_t)samples != view->type)
        fprintf(
            stream, " in %s samples",
            measure_format(profile, (size_t)samples, measure_total(profile, (size_t)samples)).text);
    if (profile->duration)
        fprintf(stream, " over %s", format_duration(profile->duration).text);
    fputs("\n\n", stream);
}

static void write_value(const struct view *view, int64_t value, int64_t total, FILE *stream)
{
    fprintf(stream, "%11s %6.2f%% ", measure_format(view->profile, view->type, value).text,
            percent((double)value, (double)total));
}

static void write_functions(const struct view *view, FILE *stream)
{
    AUTO_CALLTREE struct calltree tree;
    calltree_build(&tree, view->profile, view->type, false);
    AUTO_FREE uint32_t *ranked = calltree_rank(&tree, false);
    fprintf(stream, "%19s %19s  function\n", "self", "total");
    size_t hidden = 0;
    for (size_t row = 0; ranked[row]; row++) {
        const struct named_frame *frame = &tree.frames.items[ranked[row]];
        if (view->row_limit && row >= view->row_limit && frame->kind != FRAME_INCOMPLETE) {
            hidden++;
            continue;
        }
        write_value(view, frame->self, tree.nodes.items[0].total, stream);
        write_value(view, frame->total, tree.nodes.items[0].total, stream);
        fprintf(stream, " %s%s\n", frame_name(&tree, ranked[row]),
                frame_suffix(&tree, ranked[row]));
    }
    if (hidden)
        fprintf(stream, "\n%s more functions; --top 0 shows all\n", format_count(hidden).text);
}

static void write_tree(const struct view *view, FILE *stream)
{
    AUTO_CALLTREE struct calltree tree;
    calltree_build(&tree, view->profile, view->type, true);
    calltree_sort(&tree, SIBLINGS_BY_TOTAL);
    fprintf(stream, "%19s %19s  calls of at least %.1f%%\n", "total", "self", TREE_LEAST_PERCENT);
    int64_t total = tree.nodes.items[0].total;
    size_t depth = 0;
    bool is_shown = true;
    for (uint32_t id = 0; (id = calltree_next(&tree, id, is_shown, &depth));) {
        const struct node *node = &tree.nodes.items[id];
        is_shown = percent((double)node->total, (double)total) >= TREE_LEAST_PERCENT;
        if (!is_shown && tree.frames.items[node->frame].kind != FRAME_INCOMPLETE)
            continue;
        write_value(view, node->total, total, stream);
        write_value(view, node->self, total, stream);
        fprintf(stream, "%*s%s%s%s\n", depth < TREE_INDENT_LIMIT ? (int)depth : TREE_INDENT_LIMIT,
                "", frame_name(&tree, node->frame), frame_suffix(&tree, node->frame),
                node->is_inlined ? " (inlined)" : "");
    }
}

struct hot_line {
    struct line line;
    int64_t self;
};

static int compare_places(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct line));
}

static int compare_heat(const void *a, const void *b)
{
    return COMPARE(((const struct hot_line *)b)->self, ((const struct hot_line *)a)->self);
}

static void write_lines(const struct view *view, FILE *stream)
{
    const struct profile *profile = view->profile;
    VEC(struct hot_line) lines = {0};
    for (size_t id = 1; id < profile->samples.count; id++) {
        uint32_t leaf = profile->stacks.items[profile->samples.items[id].stack].location;
        struct location location = profile->locations.items[leaf];
        int64_t value = profile_values(profile, id)[view->type];
        if (value && location.line_count && profile->lines.items[location.first_line].number)
            vec_push(&lines, (struct hot_line){profile->lines.items[location.first_line], value});
    }
    vec_sort(&lines, compare_places);
    size_t count = 0;
    vec_foreach (line, &lines) {
        if (count && compare_places(line, &lines.items[count - 1]) == 0)
            lines.items[count - 1].self = add_values(lines.items[count - 1].self, line->self);
        else
            lines.items[count++] = *line;
    }
    lines.count = count;
    vec_sort(&lines, compare_heat);
    if (count)
        fprintf(stream, "%19s  line\n", "self");
    else
        fputs("No sample has a line: build with -g, and record with --symbols lines.\n", stream);
    int64_t total = measure_total(profile, view->type);
    for (size_t row = 0; row < count && (!view->row_limit || row < view->row_limit); row++) {
        struct function function = profile->functions.items[lines.items[row].line.function];
        write_value(view, lines.items[row].self, total, stream);
        fprintf(stream, " %s:%u  %s\n", profile_text(profile, function.file),
                lines.items[row].line.number, profile_text(profile, function.name));
    }
    vec_free(&lines);
}

void text_write(const struct view *view, FILE *stream)
{
    if (view->comparison) {
        text_diff_write(view, stream);
        return;
    }
    write_heading(view, stream);
    if (view->text == TEXT_TREE)
        write_tree(view, stream);
    else if (view->text == TEXT_BRANCHES)
        branches_write_table(view, stream);
    else if (view->text == TEXT_LINES)
        write_lines(view, stream);
    else
        write_functions(view, stream);
}
