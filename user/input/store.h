/*
 * The layout of an agent's store: DIR/2026-01-31/20260131T235950.123Z_10000ms_cpu1250ms.pb.gz.
 * A name gives the interval's start in UTC, its length, and the CPU time in it.
 */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

struct stored_file {
    char *path;
    uint64_t start, duration, cpu; /* 0 for a profile that the agent did not name */
    uint64_t size;
};

typedef VEC(struct stored_file) stored_list;

char *store_path(const char *folder, uint64_t start, uint64_t duration, uint64_t cpu);
/* The profiles in `folder` and its folders, the oldest first. False, with errno, if it cannot be
 * read. */
bool store_list(const char *folder, stored_list *files);
void store_list_free(stored_list *files);

static inline bool stored_file_overlaps(const struct stored_file *file, uint64_t since,
                                        uint64_t until)
{
    return !file->start ||
           (file->start + file->duration > since && (!until || file->start < until));
}
