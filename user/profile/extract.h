/* Copies some samples into a profile that holds only what they need. */
#pragma once

#include "profile/profile.h"

struct extract {
    const struct profile *whole;
    struct profile *part;
    struct map locations;
    bool keeps_labels;
    size_t bytes; /* no less than the part takes as pprof, before compression */
};

void extract_begin(struct extract *extract, const struct profile *whole);
/* A stack of more than `depth_limit` locations loses its outer ones, and is marked. */
void extract_sample(struct extract *extract, uint32_t sample, size_t depth_limit);
/* Destroys the part. */
void extract_end(struct extract *extract);

/* A copy with the labels, and with nothing of the samples whose values are all 0. */
struct profile *extract_counted(const struct profile *whole);
