#include "base/files.h"

#include "base/alloc.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

char *read_all(int fd, size_t limit, size_t *size)
{
    VEC(char) text = {0};
    for (;;) {
        vec_reserve(&text, text.count + 4096);
        ssize_t length = read(fd, text.items + text.count, text.capacity - text.count - 1);
        if (length == 0)
            break;
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0 || text.count + (size_t)length > limit) {
            int cause = length < 0 ? errno : EFBIG;
            free(text.items);
            errno = cause;
            return NULL;
        }
        text.count += (size_t)length;
    }
    text.items[text.count] = '\0';
    if (size)
        *size = text.count;
    return text.items;
}

char *read_text_file(const char *path, size_t *size)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : read_all(fd, 64 * MIB, size);
}

char *read_proc_file(pid_t pid, const char *name, size_t *size)
{
    char path[96];
    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return read_text_file(path, size);
}

long read_number_file(const char *path, long absent)
{
    AUTO_FREE char *text = read_text_file(path, NULL);
    return text ? strtol(text, NULL, 10) : absent;
}

const char *status_field(const char *status, const char *key)
{
    char pattern[32];
    snprintf(pattern, sizeof(pattern), "\n%s:", key);
    const char *field = status ? strstr(status, pattern) : NULL;
    if (!field)
        return NULL;
    field += strlen(pattern);
    return field + strspn(field, " \t");
}
