/* Opens the very file that a process has mapped, never another that has its path. */
#pragma once

#include "process/mappings.h"

/* Through /proc while `task` lives; else by path in `root`, with proof of identity. Or -1. */
int reach_file(const struct mapping *mapping, pid_t task, const struct root *root);

/* A copy of the vDSO in `mapping`: our own, or for a 32-bit task, the task's. */
struct image *reach_vdso(const struct mapping *mapping, pid_t task, bool is_compat);
