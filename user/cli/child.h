/* The command after `--`. It is held back until sampling is on. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct child {
    pid_t pid; /* 0 if there is none, or it has been waited for */
    int channel;
    const char *name;
    int status;
    uint64_t cpu; /* its own and its children's */
};

bool child_fork(struct child *child, char **arguments, struct error *error);
/* Lets it exec. */
bool child_release(struct child *child, struct error *error);
/* Waits for its end, and gives the status as a shell would. One still held back never runs. */
int child_wait(struct child *child);
/* As child_wait(), after SIGTERM and, five seconds later, SIGKILL. Dying of those is success. */
int child_terminate(struct child *child);
