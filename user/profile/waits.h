/* The waits that are going on, each with the stack that it began on. */
#pragma once

#include "capture/program.h"
#include "unwind/unwind.h"

enum thread_state {
    STATE_RUNNING,
    STATE_SLEEPING,
    STATE_RUNNABLE
};

struct wait {
    struct sample_record *record; /* with its kernel frames */
    uint64_t counted_until;
    bool seemed_over;
    enum stop_reason stop;
    size_t frame_count;
    struct wait_frame {
        struct site
            site; /* a copy that holds its object: a wait can outlast the unwinder's cache */
        uint64_t address;
    } frames[];
};

struct waits {
    const struct program *program;
    /* `time` is already multiplied by the wait's weight. */
    void (*count)(void *context, const struct wait *wait, enum thread_state state, int64_t samples,
                  uint64_t time);
    void *context;
    struct map by_thread;
    struct map tracing_addresses;
};

void waits_begin(struct waits *waits, const struct sample_record *record,
                 const struct unwound *user);
void waits_end(struct waits *waits, const struct wait_end_record *end);
/* Counts the time up to now of those that go on. */
void waits_settle(struct waits *waits);
void waits_free(struct waits *waits);

void wait_restore(const struct wait *wait, struct unwound *user);
