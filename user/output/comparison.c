#include "output/comparison.h"

#include "object/object.h"
#include "output/measure.h"

#include <math.h>

/* Addresses and lines differ between two builds, so only the names carry over. */
static void add_side(struct profile *both, struct profile *from, size_t type, enum side side)
{
    AUTO_CALLTREE struct calltree tree;
    calltree_build(&tree, from, type, false);
    AUTO_FREE uint32_t *locations = xcalloc(tree.frames.count, sizeof(*locations));
    AUTO_FREE uint32_t *stacks = xcalloc(tree.nodes.count, sizeof(*stacks));
    for (uint32_t id = 1; id < tree.frames.count; id++) {
        enum frame_kind kind = tree.frames.items[id].kind;
        const char *file = kind == FRAME_KERNEL ? KERNEL_FILE : kind == FRAME_JIT ? JIT_NAME : "";
        uint32_t mapping =
            profile_mapping(both, (struct profile_mapping){profile_string(both, file)});
        locations[id] = profile_named_location(both, mapping, 0, frame_name(&tree, id));
    }
    for (size_t id = 1; id < tree.nodes.count; id++)
        stacks[id] = profile_stack(both, stacks[tree.nodes.items[id].parent],
                                   locations[tree.nodes.items[id].frame]);
    for (size_t id = 1; id < from->samples.count; id++) {
        if (!profile_values(from, id)[type])
            continue;
        int64_t *values =
            profile_sample(both, stacks[tree.node_of_sample[id]],
                           profile_copy_labels(both, from, from->samples.items[id].labels));
        values[side] = add_values(values[side], profile_values(from, id)[type]);
    }
}

static double weight_of_a_sample(const struct profile *profile, size_t type)
{
    int counts = profile_find_type(profile, "samples");
    double samples = counts < 0 ? 0 : (double)measure_total(profile, (size_t)counts);
    if (samples > 0)
        return (double)measure_total(profile, type) / samples;
    bool counts_periods =
        profile->period > 0 && profile->period_type.unit == profile->types[type].unit;
    return counts_periods ? (double)profile->period : 1;
}

struct comparison compare_profiles(struct profile *profiles[2], const size_t types[2],
                                   enum normalization normalization)
{
    struct comparison result = {profile_create(), normalization, 1};
    for (int side = AFTER; side <= BEFORE; side++) {
        struct value_type type = profiles[side]->types[types[side]];
        profile_add_type(result.profile, profile_text(profiles[side], type.type),
                         profile_text(profiles[side], type.unit));
    }
    for (int side = AFTER; side <= BEFORE; side++) {
        add_side(result.profile, profiles[side], types[side], side);
        result.weights[side] = weight_of_a_sample(profiles[side], types[side]);
        result.durations[side] = profiles[side]->duration;
    }
    result.profile->is_comparison = true;
    result.profile->start = profiles[AFTER]->start;
    result.profile->duration = profiles[AFTER]->duration;
    if (normalization == NORMALIZE_DURATION &&
        (!result.durations[AFTER] || !result.durations[BEFORE]))
        result.normalization = NORMALIZE_TOTAL;
    int64_t before = measure_total(result.profile, BEFORE),
            after = measure_total(result.profile, AFTER);
    if (result.normalization == NORMALIZE_DURATION)
        result.scale = (double)result.durations[AFTER] / (double)result.durations[BEFORE];
    else if (result.normalization == NORMALIZE_TOTAL && before > 0 && after > 0)
        result.scale = (double)after / (double)before;
    return result;
}

/*
 * A count of samples is taken to be Poisson. If nothing changed, both sides estimate one rate, and
 * the variance follows from that; so a side with few samples cannot make a change look certain.
 */
bool is_real_change(const struct comparison *comparison, int64_t after, int64_t before)
{
    double worth_after = comparison->weights[AFTER];
    double worth_before = comparison->weights[BEFORE] * comparison->scale;
    double variance =
        (double)after * worth_before + comparison->scale * (double)before * worth_after;
    double change = change_of(comparison, after, before);
    return change != 0 && fabs(change) >= REAL_CHANGE_SIGMAS * sqrt(fabs(variance));
}
