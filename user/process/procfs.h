/* What /proc tells about a task. */
#pragma once

#include "capture/sideband.h"

struct task_facts {
    pid_t process, parent;
    pid_t inner_pid; /* in its own PID namespace */
    uid_t owner;
    uint64_t started; /* by the wall clock */
    uint64_t start_code, start_stack;
};

bool procfs_facts(pid_t task, struct task_facts *facts);

/* Reports each executable mapping as perf would have. False if the task has no address space. */
bool procfs_mappings(pid_t task, void (*report)(void *context, const struct change *change),
                     void *context);

/* A thread of `pid` that still has the address space: `preferred` may have ended. */
pid_t procfs_live_thread(pid_t pid, pid_t preferred);
