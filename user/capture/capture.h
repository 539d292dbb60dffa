/* Samples, and changes to address spaces, in the order of their times. */
#pragma once

#include "capture/program.h"
#include "capture/sideband.h"

struct capture_handler {
    void *context;
    void (*on_change)(void *context, const struct change *change);
    void (*on_record)(void *context, const struct record_header *record);
};

struct capture {
    struct capture_options options;
    struct program program;
    struct cpu {
        struct sideband sideband;
        int trigger;
        uint64_t enabled_ns;
    } * cpus;
    int wake_fd; /* readable when a buffer should be drained without waiting for a timer */
    bool is_sampling;
    change_list changes; /* read, but not yet due */
    uint64_t cpus_checked_at;
    uint64_t bytes;
};

/* Changes are followed from now on, samples from capture_set_sampling(). */
struct capture *capture_create(const struct capture_options *options, struct error *error);
void capture_destroy(struct capture *capture);

/* On once, and off once. */
void capture_set_sampling(struct capture *capture, bool is_sampling);
/* Call it when `wake_fd` is readable, and on a timer. */
void capture_drain(struct capture *capture, const struct capture_handler *handler);
