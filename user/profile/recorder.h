/* Runs the pipeline from the kernel's buffers to counted stacks. */
#pragma once

#include "base/clock.h"
#include "capture/capture.h"
#include "process/process.h"
#include "process/sleepers.h"
#include "profile/builder.h"
#include "profile/held.h"
#include "profile/waits.h"

/* Short enough that a process which has just ended still has its files in place. */
#define DRAIN_INTERVAL (100 * NS_PER_MS)

/* taken = written + the losses that are counted in samples, once the ring is empty. */
struct counters {
    uint64_t taken, written;
    uint64_t lost_ring_full, lost_too_many_waits;
    uint64_t lost_wait_ends; /* their samples are written, but lack their time */
    uint64_t left_out;       /* bpfprof's own, in the child that is about to start the command */
    uint64_t lost_changes;
    uint64_t stops[STOP_REASON_COUNT];
    uint64_t bytes, bpf_ns;
};

/* One profile that is being filled. */
struct recording {
    struct profile *profile;
    struct builder builder;
    struct map label_sets; /* by thread */
    uint64_t started;
};

struct labeller {
    void *context;
    /* Gives a few more labels, and returns their number. */
    size_t (*label)(void *context, struct profile *profile, struct process *process,
                    struct label *labels);
};

struct recorder {
    struct capture *capture;
    struct processes processes;
    struct unwinder unwinder;
    struct unwound unwound;
    struct held_samples held;
    struct waits waits;
    sleeper_list sleepers;
    uint64_t sleepers_since;
    struct jit_table kernel_code; /* BPF programs, which may be gone by the time of naming */
    bool hides_kernel;
    VEC(struct recording *) recordings;
    struct labeller labeller;
    struct object *main_program;
    pid_t launcher; /* a child that is still bpfprof until its exec */
    struct counters counters;
};

struct recorder *recorder_create(const struct capture_options *options, enum unwind_mode mode,
                                 struct error *error);
void recorder_destroy(struct recorder *recorder);

void recorder_add_process(struct recorder *recorder, pid_t pid);
void recorder_add_launcher(struct recorder *recorder, pid_t pid);
void recorder_drain(struct recorder *recorder);
/* Counts the samples that still await a later record, and waits up to now. */
void recorder_settle(struct recorder *recorder);
/* Stops sampling, and takes in what is left. */
void recorder_stop(struct recorder *recorder);
struct counters recorder_counters(const struct recorder *recorder);

/* Recordings may overlap. Ending one frees it, and gives its profile to the caller. */
struct recording *recording_begin(struct recorder *recorder);
struct profile *recording_end(struct recorder *recorder, struct recording *recording);
