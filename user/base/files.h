/* Reading small files, mostly those of /proc and /sys. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* All that `fd` holds, with a NUL after it. NULL and errno on failure, EFBIG past `limit`. */
char *read_all(int fd, size_t limit, size_t *size);

/* The same for a file of at most 64 MiB. `size` may be NULL. */
char *read_text_file(const char *path, size_t *size);
char *read_proc_file(pid_t pid, const char *name, size_t *size);

/* The number in a file such as a sysctl, or `absent`. */
long read_number_file(const char *path, long absent);

/* What follows "\nKEY:" and its blanks in the text of /proc/PID/status, or NULL. */
const char *status_field(const char *status, const char *key);
