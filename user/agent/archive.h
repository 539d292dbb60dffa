/* Writes the store, and keeps it within its age and size. input/store.h has the layout. */
#pragma once

#include "agent/options.h"
#include "base/error.h"
#include "input/store.h"

struct archive {
    const struct agent_options *options;
    stored_list files; /* the oldest first */
    uint64_t bytes;
    int lock;
};

/* Makes the folder if need be. Close the archive after a failure too. */
bool archive_open(struct archive *archive, const struct agent_options *options,
                  struct error *error);
void archive_close(struct archive *archive);

/* It may block on the disk, so it is for a job. */
bool archive_write(const char *path, const struct profile *profile, struct error *error);
/* Notes a file that a job has written, and takes over its path. */
void archive_add(struct archive *archive, struct stored_file file);
void archive_retire(struct archive *archive);
