/* Two profiles side by side, and which of their differences are more than sampling noise. */
#pragma once

#include "output/calltree.h"

/* A change is real from this many standard deviations: strict, as thousands are tested at once. */
#define REAL_CHANGE_SIGMAS 4.0

enum normalization {
    NORMALIZE_DURATION, /* by the totals where a profile does not tell its duration */
    NORMALIZE_TOTAL,
    NORMALIZE_NONE,
};

enum side {
    AFTER,
    BEFORE
};

struct comparison {
    struct profile *profile; /* both, by names: one value type for each side */
    enum normalization normalization;
    double scale;      /* makes a value from before comparable with one from after */
    double weights[2]; /* what one sample is worth on each side */
    uint64_t durations[2];
};

/* `types` are the value types to compare. Destroy the comparison's profile afterwards. */
struct comparison compare_profiles(struct profile *profiles[2], const size_t types[2],
                                   enum normalization normalization);

/* `before` is not scaled. */
static inline double change_of(const struct comparison *comparison, int64_t after, int64_t before)
{
    return (double)after - comparison->scale * (double)before;
}

bool is_real_change(const struct comparison *comparison, int64_t after, int64_t before);
