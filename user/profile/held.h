/* Samples that wait for their user half, which comes when their thread's system call returns. */
#pragma once

#include "base/hash.h"
#include "unwind/memory.h"

struct held_sample {
    struct held_sample *earlier; /* of the same thread */
    struct sample_record record; /* without its chain and stack bytes */
    __u64 kernel_frames[];
};

struct held_samples {
    struct map by_thread;
    size_t count;
};

/* False if too many are held already. */
bool held_add(struct held_samples *held, const struct sample_record *record);
/* That thread's samples, or with `thread` 0, any one's. NULL if there are none. The caller frees
 * each. */
struct held_sample *held_take(struct held_samples *held, uint32_t thread);
