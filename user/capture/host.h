/* What this host allows, and how to mend what it does not. */
#pragma once

#include "base/error.h"

#include <stddef.h>

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

struct host_options {
    const char *btf_path;
    bool kernel_has_freeze_fix;
};

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* profiling works, with less */
    VERDICT_FAILED,
};

struct host_check {
    const char *topic;
    enum verdict (*run)(const struct host_options *options, struct error *finding);
};

/* Ended by an empty one. */
extern const struct host_check host_checks[];

/* Gives the first failure's line. */
bool host_allows_profiling(const struct host_options *options, struct error *error);
bool host_hides_kernel_names(void);
