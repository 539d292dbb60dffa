/* Identifies a cgroup as the kernel does, under v1, v2 or both. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct cgroup_id {
    uint32_t hierarchy; /* 0 is v2 */
    uint64_t id;
};

/* `path` is the cgroup's folder, or its path within v2 as /proc/PID/cgroup gives it. */
bool cgroup_identify(const char *path, struct cgroup_id *cgroup, struct error *error);
