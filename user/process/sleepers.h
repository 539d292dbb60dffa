/* Threads that sleep through a whole recording. They never switch, so BPF never sees them. */
#pragma once

#include "base/alloc.h"
#include "unwind/memory.h"

struct sleeper {
    pid_t pid, thread;
    uint64_t switches;
};

typedef VEC(struct sleeper) sleeper_list;

/* Adds the threads of `pid` that are blocked now. */
void sleepers_find(sleeper_list *sleepers, pid_t pid);
/* A new sample made from /proc, or NULL if the thread has run since it was found. */
struct sample_record *sleeper_sample(const struct sleeper *sleeper, size_t stack_size);
