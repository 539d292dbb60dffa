/* Reads profiles from files and stores, telling their formats by content. */
#pragma once

#include "base/error.h"
#include "input/selection.h"

/* Merges `path` into the profile: a file, a folder of profiles, or "-" for standard input. */
bool input_read(struct profile *into, const char *path, const struct selection *selection,
                struct error *error);
/* The same for an open file, which stays open. */
bool input_read_fd(struct profile *into, int fd, const struct selection *selection,
                   struct error *error);
