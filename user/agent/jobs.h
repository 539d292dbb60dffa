/* Slow work, done in child processes so that it never keeps the ring from being drained. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdio.h>

struct job {
    /* In the child, which has a copy of the agent's memory. Returns its exit status. */
    int (*work)(void *context, FILE *output);
    /* In the agent. `output` is a file at its start; a crashed child's status is above 128. */
    void (*finish)(void *context, int status, int output);
    void *context;
    pid_t child;
    int output;
};

struct jobs {
    VEC(struct job) running;
};

/* False if too many run already, or the system refuses. Then `finish` is never called. */
bool jobs_start(struct jobs *jobs, struct job job);
/* Finishes those that have ended. Call it on SIGCHLD. */
void jobs_reap(struct jobs *jobs);
/* Ends those that still run. */
void jobs_free(struct jobs *jobs);
