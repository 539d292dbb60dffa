/* Sets up the names of a process's generated code, and knows what each runtime needs for them. */
#pragma once

#include "process/process.h"

/* The object that stands for all of the process's code that is in no file. */
struct object *runtime_object(struct process *process, pid_t task);
