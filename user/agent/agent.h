/* The agent: samples without gaps, and closes a profile at every interval. */
#pragma once

#include "agent/archive.h"
#include "agent/jobs.h"
#include "agent/kubernetes.h"
#include "agent/labels.h"
#include "agent/pusher.h"
#include "symbolize/symbolize.h"

enum interval_result {
    INTERVAL_DONE,
    INTERVAL_NOT_STORED,
    INTERVAL_LOST,
    INTERVAL_RESULTS,
};

struct agent {
    const struct agent_options *options;
    struct event_base *base;
    struct recorder *recorder;
    struct recording *recording;
    struct symbolizer symbolizer;
    struct pods pods;
    struct labelling labelling;
    struct kubernetes kubernetes;
    struct jobs jobs;
    struct archive archive;
    struct pusher pusher;
    VEC(struct event *) events;

    size_t closing; /* intervals whose jobs still run */
    uint64_t stop_by;
    uint64_t intervals[INTERVAL_RESULTS], filtered_samples, lost_samples;
    bool has_complained;
};

/* Close the agent after a failure too. */
bool agent_open(struct agent *agent, const struct agent_options *options,
                const struct capture_options *capture, enum unwind_mode mode,
                enum symbol_level symbols, struct error *error);
/* Until SIGTERM or SIGINT, and then until the last interval is stored and pushed. */
void agent_run(struct agent *agent);
void agent_close(struct agent *agent);
