/* What this process has cost. */
#pragma once

#include "base/clock.h"
#include "base/files.h"

#include <stdlib.h>
#include <sys/resource.h>

static inline uint64_t usage_cpu_ns(const struct rusage *usage)
{
    return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_SECOND +
           (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
}

/* With that of the children that it has waited for. */
static inline uint64_t own_cpu_ns(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) + usage_cpu_ns(&children);
}

/* `key` is VmRSS or VmHWM. */
static inline uint64_t own_memory_bytes(const char *key)
{
    char *status = read_text_file("/proc/self/status", NULL);
    const char *kib = status_field(status, key);
    uint64_t bytes = kib ? strtoull(kib, NULL, 10) << 10 : 0;
    free(status);
    return bytes;
}
