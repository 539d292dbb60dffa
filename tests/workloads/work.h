/* What the workloads share: burning CPU time in functions that keep their names and callers. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static volatile unsigned long sink;

/* Not a function, so that its time is its user's own. */
#define SPIN(rounds)                                                                               \
    for (unsigned long round = 0; round < (rounds); round++)                                       \
    sink += round

static FRAME __attribute__((unused)) long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_MS(milliseconds) for (long until = cpu_ms() + (milliseconds); cpu_ms() < until;)
