/* An error is one line for the user: the cause, then the cure. */
#pragma once

#include <stdbool.h>

struct error {
    char text[768];
};

void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For `return fail(error, ...)` in a function that returns whether it succeeded. */
#define fail(error, ...) (error_format(error, __VA_ARGS__), false)

/* Prints "bpfprof: MESSAGE" on standard error, with control characters made harmless. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
