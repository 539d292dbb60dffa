/* What to capture. */
#pragma once

#include "capture/event.h"
#include "capture/host.h"

#include <linux/types.h>

#include "bpf/record.h"
#include "bpf/settings.h"
#include "bpf/shortcut.h"

struct capture_options {
    struct host_options host;
    enum target_kind target_kind;
    const char *cgroup_path;
    struct sampled_event event;
    uint64_t frequency;
    uint64_t period; /* if not 0, it counts instead of the frequency */
    uint64_t stack_size;
    uint64_t ring_size; /* 0 leaves it to the rate and the stack size */
    bool walk_chain;
    bool copies_plainly;      /* takes no shortcuts */
    bool is_off_cpu, is_wall; /* both follow waits; the first has no event beside that */
    uint64_t branch_filter;   /* PERF_SAMPLE_BRANCH_ bits, or 0 for no branch records */
    bool notice_execs; /* wake at each exec, to open the files of even the shortest process */
};

static inline bool follows_waits(const struct capture_options *options)
{
    return options->is_off_cpu || options->is_wall;
}
