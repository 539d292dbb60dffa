/* The perf events that can trigger a sample, by perf's names. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct sampled_event {
    char name[96];
    char sample_type[96]; /* in pprof */
    const char *unit;
    uint32_t type;
    uint64_t config;
    bool is_clock; /* it counts nanoseconds */
    bool user_only, kernel_only;
    unsigned precision;
};

/* A software, hardware or cache event, "rNNN", or "subsystem:tracepoint"; then :u, :k or :p. */
bool event_parse(const char *text, struct sampled_event *event, struct error *error);
bool event_needs_pmu(const struct sampled_event *event);
