/* The labels that the agent gives to samples, and the filters on them. */
#pragma once

#include "agent/options.h"
#include "agent/pods.h"
#include "process/process.h"

struct labelling {
    const struct agent_options *options;
    struct pods *pods;
};

/*
 * A recorder's labeller, whose context is a struct labelling. It gives what the process itself
 * tells: a pod's first samples come before the API has named its container.
 */
size_t label_process(void *context, struct profile *profile, struct process *process,
                     struct label *labels);

/* Adds the pod's labels once the profile is complete. Returns the samples that the filters drop. */
uint64_t labels_complete(const struct labelling *labelling, struct profile *profile);
