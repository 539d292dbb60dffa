#include "output/summary.h"

#include "base/text.h"
#include "output/calltree.h"
#include "output/measure.h"
#include "symbolize/package.h"
#include "symbolize/symbolize.h"

#define ROWS_BY_SELF 8
#define ROWS_BY_TOTAL 4
#define NAME_COLUMNS 80
#define GAPS_SHOWN 3
#define GAP_LEAST_PERCENT 1.0
#define SHORT_CHAINS_PERCENT 10.0

static void write_row(const struct calltree *tree, uint32_t id, FILE *stream)
{
    const struct named_frame *frame = &tree->frames.items[id];
    double total = (double)tree->nodes.items[0].total;
    const char *name = frame_name(tree, id);
    size_t length = strnlen(name, NAME_COLUMNS);
    while ((name[length] & 0xc0) == 0x80)
        length--;
    fprintf(stream, "%6.1f%% %6.1f%%  %.*s%s%s\n", percent((double)frame->self, total),
            percent((double)frame->total, total), (int)length, name, name[length] ? "..." : "",
            frame_suffix(tree, id));
}

/* How much of each function's time does not just pass on to one callee, as all of _start's does. */
static int64_t *measure_spread(const struct calltree *tree)
{
    int64_t *spread = xcalloc(tree->frames.count, sizeof(*spread));
    vec_foreach (node, &tree->nodes) {
        int64_t largest = 0;
        for (uint32_t id = node->first_child; id; id = tree->nodes.items[id].next_sibling)
            largest = tree->nodes.items[id].total > largest ? tree->nodes.items[id].total : largest;
        spread[node->frame] += node->total - largest;
    }
    return spread;
}

static void write_top(const struct view *view, FILE *stream)
{
    AUTO_CALLTREE struct calltree tree;
    calltree_build(&tree, view->profile, view->type, false);
    AUTO_FREE uint32_t *by_self = calltree_rank(&tree, false);
    AUTO_FREE uint32_t *by_total = calltree_rank(&tree, true);
    AUTO_FREE int64_t *spread = measure_spread(&tree);
    fputs("\n   self   total  function\n", stream);
    for (size_t row = 0; row < ROWS_BY_SELF && tree.frames.items[by_self[row]].self; row++) {
        write_row(&tree, by_self[row], stream);
        spread[by_self[row]] = 0;
    }
    for (size_t row = 0, shown = 0; shown < ROWS_BY_TOTAL && by_total[row]; row++) {
        const struct named_frame *frame = &tree.frames.items[by_total[row]];
        if (spread[by_total[row]] <= frame->total / 10 || frame->kind == FRAME_INCOMPLETE)
            continue;
        if (!shown++)
            fputs("   and by total:\n", stream);
        write_row(&tree, by_total[row], stream);
    }
    fputc('\n', stream);
}

static void write_stacks(const struct counters *counters, const struct recorder *recorder,
                         FILE *stream)
{
    double written = (double)counters->written;
    /* Rounded down, so that 100% means all. */
    fprintf(stream, "Stacks   %.1f%% whole\n",
            (double)(uint64_t)(10 * percent((double)counters->stops[STOP_WHOLE], written)) / 10);
    for (int stop = STOP_WHOLE + 1; stop < STOP_REASON_COUNT; stop++) {
        const struct stop_description *reason = &stop_descriptions[stop];
        if (counters->stops[stop])
            fprintf(stream, "         %.1f%% (%s) %s%s%s\n",
                    percent((double)counters->stops[stop], written),
                    format_count(counters->stops[stop]).text, reason->text,
                    reason->cure ? ": " : "", reason->cure ? reason->cure : "");
    }
    const char *flag = arch_host()->chain.compiler_flag;
    if (flag && recorder->unwinder.mode == UNWIND_FP &&
        percent((double)counters->stops[STOP_NO_CHAIN], written) >= SHORT_CHAINS_PERCENT)
        fprintf(stream, "         the frame chains are short: build all code with %s\n", flag);
}

static void write_losses(const struct counters *counters, FILE *stream)
{
    if (counters->lost_ring_full)
        fprintf(stream, "Lost     %s samples to a full ring: lower -F, or raise --buffer-size\n",
                format_count(counters->lost_ring_full).text);
    if (counters->lost_changes)
        fprintf(stream, "Lost     %s records of mappings, which were read again from /proc\n",
                format_count(counters->lost_changes).text);
    uint64_t waits = counters->lost_too_many_waits + counters->lost_wait_ends;
    if (waits)
        fprintf(stream,
                "Lost     the time of %s waits: profile fewer threads, or raise --buffer-size\n",
                format_count(waits).text);
    if (!counters->lost_ring_full && !counters->lost_changes && !waits)
        fputs("Lost     nothing\n", stream);
}

/* For each mapping, the value of the samples whose innermost nameless frame is in it. */
static int64_t *measure_gaps(const struct view *view)
{
    const struct profile *profile = view->profile;
    int64_t *gaps = xcalloc(profile->mappings.count, sizeof(*gaps));
    AUTO_FREE uint32_t *gap_of_location = xcalloc(profile->locations.count, sizeof(uint32_t));
    AUTO_FREE uint32_t *gap_of_stack = xcalloc(profile->stacks.count, sizeof(uint32_t));
    for (size_t id = 1; id < profile->locations.count; id++)
        if (location_is_nameless(profile, &profile->locations.items[id]))
            gap_of_location[id] = profile->locations.items[id].mapping;
    for (size_t id = 1; id < profile->stacks.count; id++) {
        struct stack stack = profile->stacks.items[id];
        uint32_t own = gap_of_location[stack.location];
        gap_of_stack[id] = own ? own : gap_of_stack[stack.callers];
    }
    for (size_t id = 1; id < profile->samples.count; id++)
        gaps[gap_of_stack[profile->samples.items[id].stack]] +=
            profile_values(profile, id)[view->type];
    gaps[0] = 0;
    return gaps;
}

static char *advice_for(const struct object *object)
{
    if (object->jit)
        return xstrdup(object->jit->refusal ? object->jit->refusal : object->jit->advice);
    if (!object->was_reached)
        return xstrdup("it was gone, or out of reach, before it could be opened");
    if (object_has_changed(object))
        return xstrdup("it was written to while in use");
    if (!object->image)
        return xstrdup("it is no valid ELF file");
    if (!root_is_ours(object->root))
        return xstrdup("add its debug file to the image or to this host, or set DEBUGINFOD_URLS");
    return package_advice(object->path);
}

static void write_gaps(const struct view *view, FILE *stream)
{
    const struct profile *profile = view->profile;
    AUTO_FREE int64_t *gaps = measure_gaps(view);
    double total = (double)measure_total(profile, view->type);
    for (int shown = 0; shown < GAPS_SHOWN;) {
        size_t widest = 0;
        for (size_t id = 1; id < profile->mappings.count; id++)
            widest = gaps[id] > gaps[widest] ? id : widest;
        double share = percent((double)gaps[widest], total);
        if (share < GAP_LEAST_PERCENT)
            break;
        gaps[widest] = 0;
        const struct profile_mapping *mapping = &profile->mappings.items[widest];
        if (!mapping->object || strcmp(mapping->object->path, VDSO_NAME) == 0)
            continue;
        AUTO_FREE char *advice = advice_for(mapping->object);
        fprintf(stream, "%-8s %s lacks names in %.0f%% of samples: %s\n", shown++ ? "" : "Symbols",
                path_basename(profile_text(profile, mapping->file)), share, advice);
    }
}

static void write_runtime_warning(const struct profile *profile, FILE *stream)
{
    vec_foreach (mapping, &profile->mappings) {
        if (mapping->object && mapping->object->jit && mapping->object->jit->warning) {
            fprintf(stream, "Runtime  %s\n", mapping->object->jit->warning);
            return;
        }
    }
}

void summary_write_findings(const struct view *view, const struct run_stats *stats,
                            const struct recorder *recorder, bool was_named, FILE *stream)
{
    const struct profile *profile = view->profile;
    const struct counters *counters = &stats->counters;
    if (!counters->written) {
        fprintf(stream,
                "Samples  none in %s: the target was idle or too brief; record for longer, "
                "%s\n",
                format_duration(stats->duration).text,
                follows_waits(&recorder->capture->options)
                    ? "while it runs"
                    : "or see where it waits with --off-cpu");
        write_losses(counters, stream);
        return;
    }
    write_top(view, stream);
    fprintf(stream, "Samples  %s in %s (%s: %s)\n", format_count(counters->written).text,
            format_duration(stats->duration).text,
            profile_text(profile, profile->types[view->type].type),
            measure_format(profile, view->type, measure_total(profile, view->type)).text);
    write_stacks(counters, recorder, stream);
    write_losses(counters, stream);
    if (was_named)
        write_gaps(view, stream);
    write_runtime_warning(profile, stream);
    if (recorder->hides_kernel)
        fputs("Kernel   its names are hidden by kptr_restrict; `bpfprof check` tells the cure\n",
              stream);
}

void summary_write_cost(const struct run_stats *stats, FILE *stream)
{
    fprintf(stream, "Cost     %s of CPU and %s in BPF (%.1f%% of one core), %s of memory\n",
            format_duration(stats->cpu).text, format_duration(stats->counters.bpf_ns).text,
            percent((double)(stats->cpu + stats->counters.bpf_ns), (double)stats->duration),
            format_size(stats->peak_bytes).text);
}

void summary_write_files(const output_list *outputs, FILE *stream)
{
    vec_foreach (output, outputs) {
        if (strcmp(output->path, "-") == 0)
            continue;
        AUTO_FREE char *path = text_printable(output->path, SIZE_MAX);
        const char *name = output->format->name;
        const char *quote = strpbrk(path, " $&;()<>|*?\"#") ? "'" : "";
        const char *opener = !strcmp(name, "pprof")                          ? "bpfprof report"
                             : !strcmp(name, "html") || !strcmp(name, "svg") ? "xdg-open"
                                                                             : "less";
        fprintf(stream, "Open     %s %s%s%s", opener, quote, path, quote);
        if (strcmp(name, "pprof") == 0)
            fprintf(stream, "   or: go tool pprof -http=: %s%s%s", quote, path, quote);
        fputc('\n', stream);
    }
}
