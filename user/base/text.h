/* Names from profiled processes, made safe to store and show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/*
 * A new string from at most `limit` bytes of `text`: valid UTF-8 without control characters.
 * Each byte that is neither becomes the four characters \xNN.
 */
char *text_printable(const char *text, size_t limit);

/* Whether text_printable() would leave these bytes as they are. */
bool text_is_printable(const char *text, size_t length);

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static inline const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}
