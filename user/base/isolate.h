/* Runs a parser of untrusted input in a child process, where a crash or a hang costs only it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define ISOLATE_SECONDS 120
#define ISOLATE_MEMORY_GIB 4

struct isolated_result {
    char *output; /* what `work` wrote, even if it was cut short; the caller frees it */
    size_t size;
    bool finished;
};

struct isolated_result run_isolated(void (*work)(void *context, FILE *output), void *context);
/* Sets the same limits in a child that was forked elsewhere. */
void limit_isolated_child(void);
