/* The perf event that runs the sampling program on one CPU. */
#pragma once

#include "capture/options.h"

/* Opens it disabled. -1, with errno, if the kernel refuses. */
int trigger_open(const struct capture_options *options, int cpu, int program_fd);
/* Always false: turns that errno into a line for the user. */
bool trigger_explain(const struct capture_options *options, int cause, struct error *error);
/* The events between two samples, or 0 where the kernel adjusts that to keep a frequency. */
uint64_t trigger_period(const struct capture_options *options);
