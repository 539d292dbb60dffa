#include "output/branches_write.h"

#include "base/text.h"
#include "base/units.h"
#include "profile/branches.h"

#include <inttypes.h>

#define SMALLEST_PAGE 4096

struct pair {
    struct location first, second;
    const char *type;
    int64_t count, mispredicts;
};

typedef VEC(struct pair) pair_list;

static bool is_ordinary(const char *type)
{
    return strstr(type, "cond") || strstr(type, "ind") || !strcmp(type, "call") ||
           !strcmp(type, "ret");
}

/* With `for_compiler`, only what stays within the main program and is its own doing. */
static pair_list pairs_of(const struct profile *profile, size_t value, bool for_compiler)
{
    pair_list pairs = {0};
    for (size_t id = 1; id < profile->samples.count; id++) {
        struct stack leaf = profile->stacks.items[profile->samples.items[id].stack];
        const struct label *label =
            profile_find_label(profile, profile->samples.items[id].labels, BRANCH_TYPE_LABEL);
        const int64_t *values = profile_values(profile, id);
        struct pair pair = {profile->locations.items[profile->stacks.items[leaf.callers].location],
                            profile->locations.items[leaf.location],
                            profile_text(profile, label ? label->text : 0), values[value],
                            values[VALUE_MISPREDICTS]};
        bool is_inside = pair.first.mapping == profile->main_mapping &&
                         pair.second.mapping == profile->main_mapping;
        if (pair.count && (!for_compiler || (is_inside && (!label || is_ordinary(pair.type)))))
            vec_push(&pairs, pair);
    }
    return pairs;
}

static int compare_counts(const void *a, const void *b)
{
    return COMPARE(((const struct pair *)b)->count, ((const struct pair *)a)->count);
}

static int compare_types(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->type, ((const struct pair *)b)->type);
}

static void write_place(const struct profile *profile, struct location location, FILE *stream)
{
    struct line line =
        location.line_count ? profile->lines.items[location.first_line] : (struct line){0};
    struct function function = profile->functions.items[line.function];
    fputs(profile_text(profile, function.name), stream);
    if (line.number)
        fprintf(stream, " (%s:%u)", path_basename(profile_text(profile, function.file)),
                line.number);
    else
        fprintf(stream, " (0x%" PRIx64 ")", location.address);
}

static void write_counts(struct pair pair, double total, FILE *stream)
{
    fprintf(stream, "%11s %6.2f%% %9.1f%%  %-11s", format_count((uint64_t)pair.count).text,
            percent((double)pair.count, total),
            percent((double)pair.mispredicts, (double)pair.count), pair.type);
}

void branches_write_table(const struct view *view, FILE *stream)
{
    pair_list pairs = pairs_of(view->profile, VALUE_BRANCHES, false);
    double total = 0;
    vec_foreach (pair, &pairs)
        total += (double)pair->count;
    vec_sort(&pairs, compare_counts);
    fprintf(stream, "%19s %10s  %-11s from -> to\n", "taken", "mispredict", "type");
    for (size_t row = 0; row < pairs.count && (!view->row_limit || row < view->row_limit); row++) {
        write_counts(pairs.items[row], total, stream);
        fputc(' ', stream);
        write_place(view->profile, pairs.items[row].first, stream);
        fputs(" -> ", stream);
        write_place(view->profile, pairs.items[row].second, stream);
        fputc('\n', stream);
    }
    fputs("\nBy type:\n", stream);
    vec_sort(&pairs, compare_types);
    for (size_t at = 0; at < pairs.count;) {
        struct pair sum = {.type = pairs.items[at].type};
        for (; at < pairs.count && strcmp(pairs.items[at].type, sum.type) == 0; at++) {
            sum.count = add_values(sum.count, pairs.items[at].count);
            sum.mispredicts = add_values(sum.mispredicts, pairs.items[at].mispredicts);
        }
        write_counts(sum, total, stream);
        fputc('\n', stream);
    }
    vec_free(&pairs);
}

/* llvm-profgen counts from the page on which the executable segment starts. */
void branches_write_profgen(const struct view *view, FILE *stream)
{
    const struct profile *profile = view->profile;
    uint64_t base =
        profile->mappings.items[profile->main_mapping].start / SMALLEST_PAGE * SMALLEST_PAGE;
    for (int is_branch = 0; is_branch <= 1; is_branch++) {
        pair_list pairs = pairs_of(profile, is_branch ? VALUE_BRANCHES : VALUE_RANGES, true);
        fprintf(stream, "%zu\n", pairs.count);
        vec_foreach (pair, &pairs)
            fprintf(stream, "%" PRIx64 "%s%" PRIx64 ":%" PRId64 "\n", pair->first.address - base,
                    is_branch ? "->" : "-", pair->second.address - base, pair->count);
        vec_free(&pairs);
    }
}

void branches_write_bolt(const struct view *view, FILE *stream)
{
    for (int is_range = 0; is_range <= 1; is_range++) {
        pair_list pairs = pairs_of(view->profile, is_range ? VALUE_RANGES : VALUE_BRANCHES, true);
        vec_foreach (pair, &pairs) {
            fprintf(stream, "%c %" PRIx64 " %" PRIx64 " %" PRId64, is_range ? 'F' : 'B',
                    pair->first.address, pair->second.address, pair->count);
            if (!is_range)
                fprintf(stream, " %" PRId64, pair->mispredicts);
            fputc('\n', stream);
        }
        vec_free(&pairs);
    }
}
