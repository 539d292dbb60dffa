/* Sampling a target from its start to its end, for the commands that take one. */
#pragma once

#include "cli/child.h"
#include "cli/options.h"

#include <poll.h>

enum session_state {
    SESSION_RUNNING,
    SESSION_TARGET_ENDED,
    SESSION_TIME_UP,
    SESSION_INTERRUPTED,
};

struct session {
    const struct options *options;
    struct child child;
    struct recorder *recorder;
    struct recording *recording;
    VEC(struct pollfd) watched; /* the buffers, signals, input, then one for each target */
    size_t live_targets;
    enum session_state state;
    uint64_t sampling_since;
    int niceness; /* from before the recording */
};

/* Close the session after a failure too. */
bool session_open(struct session *session, const struct options *options, struct error *error);
/* Waits a moment, or until `input_fd` (-1 for none) is readable, and drains. False at the end. */
bool session_step(struct session *session, int input_fd);
/* Ends the sampling, and the command if its time is up. The caller owns the profile. */
struct profile *session_stop(struct session *session);
/* Returns the command's exit status, or 0. */
int session_close(struct session *session);

/* Gives up what sampling no longer needs once it is attached. */
void drop_privileges(bool gives_files_away);
