#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "output/measure.h"

#define REFRESH_INTERVAL NS_PER_SECOND
#define STACKS_KEPT (1 << 18)
#define BOLD 1
#define FAINT 2
#define REVERSE 7
#define HEADING_ROWS 2

struct top {
    struct session session;
    struct profile *retired; /* still shown, though no longer filled */
    struct calltree tree;
    uint32_t *ranked;
    size_t cursor;
    char *chosen; /* the cursor follows a function once it has been moved */
    bool by_total, shows_callers, is_paused, wants_to_quit;
};

static void rank(struct top *top)
{
    free(top->ranked);
    top->ranked = calltree_rank(&top->tree, top->by_total);
    top->cursor = 0;
    for (size_t row = 0; top->chosen && top->ranked[row]; row++)
        if (strcmp(frame_name(&top->tree, top->ranked[row]), top->chosen) == 0)
            top->cursor = row;
}

/* Each refresh fades the older samples by a third, so the view is of the last few seconds. */
static void refresh(struct top *top)
{
    struct session *session = &top->session;
    struct profile *profile = session->recording->profile;
    if (!top->is_paused) {
        symbolize(profile, &(struct symbolizer){session->options->symbols, session->recorder});
        calltree_free(&top->tree);
        profile_destroy(top->retired);
        top->retired = NULL;
        calltree_build(&top->tree, profile, measure_default(profile), false);
        rank(top);
    }
    vec_foreach (value, &profile->values)
        *value -= (*value + 2) / 3;
    if (profile->stacks.count + profile->samples.count > STACKS_KEPT) {
        recording_end(session->recorder, session->recording);
        session->recording = recording_begin(session->recorder);
        if (top->tree.profile == profile)
            top->retired = profile;
        else
            profile_destroy(profile);
    }
}

static void draw_callers(const struct top *top, size_t row, size_t end)
{
    const struct calltree *tree = &top->tree;
    uint32_t chosen = top->ranked[top->cursor];
    AUTO_FREE int64_t *by_caller = xcalloc(tree->frames.count, sizeof(*by_caller));
    size_t depth = 0;
    /* Only the outermost call counts, so recursion adds nothing. */
    for (uint32_t id = 0;
         (id = calltree_next(tree, id, !id || tree->nodes.items[id].frame != chosen, &depth));)
        if (tree->nodes.items[id].frame == chosen)
            by_caller[tree->nodes.items[tree->nodes.items[id].parent].frame] +=
                tree->nodes.items[id].total;
    by_caller[0] = 0;
    terminal_print(row++, REVERSE, " callers of %s", frame_name(tree, chosen));
    for (; row < end; row++) {
        uint32_t most = 0;
        for (uint32_t frame = 1; frame < tree->frames.count; frame++)
            most = by_caller[frame] > by_caller[most] ? frame : most;
        terminal_print(row, 0, most ? "%6.1f%%  %s%s" : " ",
                       percent((double)by_caller[most], (double)tree->frames.items[chosen].total),
                       frame_name(tree, most), frame_suffix(tree, most));
        by_caller[most] = 0;
    }
}

static void draw(const struct top *top)
{
    const struct calltree *tree = &top->tree;
    struct counters counters = recorder_counters(top->session.recorder);
    size_t last = terminal_size().rows - 1, end = top->shows_callers ? last - last / 3 : last;
    terminal_print(0, BOLD, "bpfprof top: %s samples, %.1f%% whole, %s lost%s",
                   format_count(counters.written).text,
                   percent((double)counters.stops[STOP_WHOLE], (double)counters.written),
                   format_count(counters.lost_ring_full).text, top->is_paused ? " (paused)" : "");
    terminal_print(1, REVERSE, "%s  function",
                   top->by_total ? "   self  *total" : "  *self   total");
    size_t room = end > HEADING_ROWS ? end - HEADING_ROWS : 0;
    size_t first = top->cursor < room ? 0 : top->cursor - room + 1;
    double whole = (double)tree->nodes.items[0].total;
    for (size_t place = first; place < first + room; place++) {
        uint32_t id = place < tree->frames.count ? top->ranked[place] : 0;
        const struct named_frame *frame = &tree->frames.items[id];
        terminal_print(HEADING_ROWS + place - first, id && place == top->cursor ? REVERSE : 0,
                       id ? "%6.1f%% %6.1f%%  %s%s" : " ", percent((double)frame->self, whole),
                       percent((double)frame->total, whole), frame_name(tree, id),
                       frame_suffix(tree, id));
    }
    if (end < last)
        draw_callers(top, end, last);
    terminal_print(last, FAINT, "q quit  up/down select  enter callers  s self/total  p pause");
    fflush(stdout);
}

static void press(struct top *top, int key)
{
    size_t cursor = top->cursor;
    if ((key == KEY_UP || key == 'k') && cursor)
        top->cursor--;
    if ((key == KEY_DOWN || key == 'j') && cursor + 2 < top->tree.frames.count)
        top->cursor++;
    bool toggles_callers = key == '\n' || key == 'c' || (key == KEY_ESCAPE && top->shows_callers);
    top->shows_callers ^= toggles_callers;
    if (toggles_callers || top->cursor != cursor) {
        free(top->chosen);
        top->chosen = xstrdup(frame_name(&top->tree, top->ranked[top->cursor]));
    }
    top->is_paused ^= key == 'p' || key == ' ';
    top->wants_to_quit |= key == 'q';
    top->by_total ^= key == 's';
    if (key == 's')
        rank(top);
}

static void watch(struct top *top)
{
    struct terminal_size drawn = {0};
    uint64_t due = monotonic_ns() + REFRESH_INTERVAL / 3;
    refresh(top);
    while (!top->wants_to_quit && session_step(&top->session, STDIN_FILENO)) {
        struct terminal_size size = terminal_size();
        bool has_changed = memcmp(&size, &drawn, sizeof(size)) != 0;
        if (monotonic_ns() >= due) {
            due = monotonic_ns() + REFRESH_INTERVAL;
            refresh(top);
            has_changed = true;
        }
        for (int key; (key = terminal_read_key()) != KEY_NONE; has_changed = true)
            press(top, key);
        if (has_changed)
            draw(top);
        drawn = size;
    }
}

int run_top(struct options *options)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        log_line(
            "top needs a terminal; for a file or a pipe, record with `-d 5 -o - --format text`");
        return EXIT_FAILURE;
    }
    struct top top = {0};
    struct error error;
    bool is_open = session_open(&top.session, options, &error);
    if (is_open) {
        terminal_enter();
        watch(&top);
        terminal_leave();
        if (top.wants_to_quit)
            top.session.state = SESSION_TIME_UP;
        profile_destroy(session_stop(&top.session));
    } else {
        log_line("%s", error.text);
    }
    calltree_free(&top.tree);
    profile_destroy(top.retired);
    free(top.ranked);
    free(top.chosen);
    int status = session_close(&top.session);
    return is_open ? status : EXIT_FAILURE;
}
