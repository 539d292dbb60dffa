/* A run's counters, and the JSON file of them. */
#pragma once

#include "profile/recorder.h"

#include <stdio.h>

struct run_stats {
    struct counters counters;
    uint64_t duration;
    uint64_t start_up;   /* from the start of bpfprof until sampling was on */
    uint64_t cpu;        /* in user space and its system calls, helpers included */
    uint64_t peak_bytes; /* resident */
};

void stats_write(const struct run_stats *stats, FILE *stream);
