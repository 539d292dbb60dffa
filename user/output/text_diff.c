#include "output/text_diff.h"

#include "output/measure.h"

#include <math.h>

#define NOISE_ROWS 5

struct row {
    uint32_t frame;
    double self, total; /* the changes, in percent of the whole before */
    bool is_self_real, is_total_real;
};

struct table {
    struct calltree trees[2];
    VEC(struct row) rows;
    double whole;
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->is_self_real != b->is_self_real)
        return b->is_self_real - a->is_self_real;
    if (a->is_total_real != b->is_total_real && !a->is_self_real)
        return b->is_total_real - a->is_total_real;
    if (!a->is_self_real && a->is_total_real)
        return COMPARE(fabs(b->total), fabs(a->total));
    return COMPARE(fabs(b->self), fabs(a->self));
}

static void table_build(struct table *table, const struct comparison *comparison)
{
    *table = (struct table){0};
    for (int side = AFTER; side <= BEFORE; side++)
        calltree_build(&table->trees[side], comparison->profile, (size_t)side, false);
    table->whole = comparison->scale * (double)table->trees[BEFORE].nodes.items[0].total;
    if (table->whole == 0)
        table->whole = (double)table->trees[AFTER].nodes.items[0].total;
    for (uint32_t id = 1; id < table->trees[AFTER].frames.count; id++) {
        struct named_frame after = table->trees[AFTER].frames.items[id];
        struct named_frame before = table->trees[BEFORE].frames.items[id];
        vec_push(
            &table->rows,
            (struct row){id, percent(change_of(comparison, after.self, before.self), table->whole),
                         percent(change_of(comparison, after.total, before.total), table->whole),
                         is_real_change(comparison, after.self, before.self),
                         is_real_change(comparison, after.total, before.total)});
    }
    vec_sort(&table->rows, compare_rows);
}

static void table_free(struct table *table)
{
    calltree_free(&table->trees[AFTER]);
    calltree_free(&table->trees[BEFORE]);
    vec_free(&table->rows);
}

static void write_heading(const struct comparison *comparison, const struct table *table,
                          FILE *stream)
{
    static const char *const bases[] = {"the same duration", "the same total", NULL};
    const struct profile *profile = comparison->profile;
    for (int side = BEFORE; side >= AFTER; side--) {
        fprintf(stream, "%-7s %s of %s", side == BEFORE ? "Before:" : "After:",
                measure_format(profile, AFTER, table->trees[side].nodes.items[0].total).text,
                profile_text(profile, profile->types[side].type));
        if (comparison->durations[side])
            fprintf(stream, " over %s", format_duration(comparison->durations[side]).text);
        fputc('\n', stream);
    }
    if (bases[comparison->normalization])
        fprintf(stream, "Before is scaled by %.3g, to %s. ", comparison->scale,
                bases[comparison->normalization]);
    fprintf(stream,
            "Changes are in percent of the whole before; ~ marks noise.\n\n%11s %11s %9s %9s  "
            "function\n",
            "self before", "self after", "self", "total");
}

void text_diff_write(const struct view *view, FILE *stream)
{
    const struct comparison *comparison = view->comparison;
    __attribute__((cleanup(table_free))) struct table table;
    table_build(&table, comparison);
    write_heading(comparison, &table, stream);
    size_t real = 0, noisy = 0;
    vec_foreach (row, &table.rows) {
        bool is_real = row->is_self_real || row->is_total_real;
        if (is_real ? view->row_limit && real >= view->row_limit : noisy == NOISE_ROWS)
            continue;
        if (!is_real && !noisy)
            fputs(real ? "\nWithin sampling noise:\n"
                       : "No change is beyond sampling noise. The largest:\n",
                  stream);
        real += is_real, noisy += !is_real;
        const struct calltree *after = &table.trees[AFTER];
        double before =
            comparison->scale * (double)table.trees[BEFORE].frames.items[row->frame].self;
        fprintf(stream, "%11s %11s %+7.2f%%%c %+7.2f%%%c  %s%s\n",
                measure_format(view->profile, AFTER, llround(before)).text,
                measure_format(view->profile, AFTER, after->frames.items[row->frame].self).text,
                row->self, row->is_self_real ? ' ' : '~', row->total,
                row->is_total_real ? ' ' : '~', frame_name(after, row->frame),
                frame_suffix(after, row->frame));
    }
}

double largest_growth(const struct comparison *comparison, const char **name)
{
    __attribute__((cleanup(table_free))) struct table table;
    table_build(&table, comparison);
    double largest = 0;
    vec_foreach (row, &table.rows) {
        double growth =
            fmax(row->is_self_real ? row->self : 0, row->is_total_real ? row->total : 0);
        if (growth > largest) {
            largest = growth;
            *name = frame_name(&table.trees[AFTER], row->frame);
        }
    }
    return largest;
}
