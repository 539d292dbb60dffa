/* A process's root directory, held open so that its files can be found after it has ended. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct root;

/* The root of a live task, shared with others that have the same. NULL if it cannot be reached. */
struct root *root_of_task(pid_t task);
struct root *root_hold(struct root *root);
void root_release(struct root *root);
bool root_is_ours(const struct root *root);

/*
 * Opens a regular file, or gives -1. No link leads out of `root`, and no FIFO or device is ever
 * opened. A NULL root is our own.
 */
int root_open_file(const struct root *root, const char *path);
