/* The commands. Each returns the exit status. */
#pragma once

#include "cli/options.h"

int run_record(struct options *options);
int run_check(struct options *options);
int run_top(struct options *options);
int run_report(struct options *options);
int run_diff(struct options *options);
int run_agent(struct options *options);
