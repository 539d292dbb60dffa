/* An output file that appears whole or not at all. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct atomic_file {
    FILE *stream;
    char *path;
    int directory; /* -1 when `stream` is written in place: a pipe, a device, standard output */
    char *name;
    char temporary[32]; /* empty while the file has no name */
};

/*
 * Opens `path` for writing; "-" is standard output. Until the commit, a file already there is
 * untouched. Under sudo, the new file belongs to the user who ran it.
 */
bool atomic_file_open(struct atomic_file *file, const char *path, struct error *error);

/* Both close the file. */
bool atomic_file_commit(struct atomic_file *file, struct error *error);
void atomic_file_discard(struct atomic_file *file);
