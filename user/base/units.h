/* Durations, sizes and counts as people type and read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* "30", "30s", "500ms", "1.5m", "1h30m", "7d". A bare number is seconds. */
bool parse_duration(const char *text, uint64_t *nanoseconds);
/* "4096", "256K", "256KiB", "1.5M", "2GB". Every unit is a power of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
/* A duration before `now`, or a local or zoned date and time: "14:00", "2026-01-31T14:00:00Z". */
bool parse_moment(const char *text, uint64_t now, uint64_t *nanoseconds);
bool parse_count(const char *text, uint64_t *count);

/* Returned by value, so that several can stand in one printf(). */
struct short_text {
    char text[40];
};

struct short_text format_count(uint64_t count);
struct short_text format_size(uint64_t bytes);
struct short_text format_duration(uint64_t nanoseconds);

static inline double percent(double part, double whole)
{
    return whole != 0 ? 100 * part / whole : 0;
}
