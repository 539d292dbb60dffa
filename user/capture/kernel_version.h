/* Which kernels bpfprof may run on. */
#pragma once

#include <stdbool.h>

struct kernel_version {
    unsigned major, minor, patch;
};

/* From `uname -r` and `uname -v`: Debian tells the real patch level only in the second. */
struct kernel_version kernel_version_parse(const char *release, const char *version);
bool kernel_is_at_least(struct kernel_version version, unsigned major, unsigned minor);

/*
 * Whether reading user memory from a perf event can deadlock the kernel: with hardened usercopy
 * it took vmap_area_lock, until commit d319f344561d.
 */
bool kernel_can_freeze(struct kernel_version version);
