#include "object/root.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define RENAME_RETRIES 8

struct root {
    unsigned references;
    uint64_t key;
    int fd;
};

static struct map open_roots;

/* The mount's id tells apart namespaces whose roots are one directory. */
static uint64_t key_of(int directory, const char *path)
{
    struct statx status;
    if (statx(directory, path, AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) != 0)
        return 0;
    return hash_mix(hash_mix(0, status.stx_mnt_id), status.stx_ino);
}

struct root *root_of_task(pid_t task)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/root", task);
    AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    uint64_t key = fd < 0 ? 0 : key_of(fd, "");
    if (!key)
        return NULL;
    struct root *root = map_get(&open_roots, key);
    if (!root) {
        root = xcalloc(1, sizeof(*root));
        *root = (struct root){.key = key, .fd = take_fd(&fd)};
        map_put(&open_roots, key, root);
    }
    return root_hold(root);
}

struct root *root_hold(struct root *root)
{
    if (root)
        root->references++;
    return root;
}

void root_release(struct root *root)
{
    if (!root || --root->references)
        return;
    map_remove(&open_roots, root->key);
    close(root->fd);
    free(root);
}

bool root_is_ours(const struct root *root)
{
    return !root || root->key == key_of(AT_FDCWD, "/");
}

static int locate(const struct root *root, const char *path)
{
    if (!root)
        return open(path, O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    long fd;
    int attempts = 0;
    do
        fd = syscall(SYS_openat2, root->fd, path, &how, sizeof(how));
    while (fd < 0 && errno == EAGAIN && ++attempts < RENAME_RETRIES);
    return (int)fd;
}

/* Their files pass for regular, but a read may block or consume something, as /proc/kmsg does. */
static bool is_kernel_interface(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) != 0 || system.f_type == PROC_SUPER_MAGIC ||
           system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
           system.f_type == TRACEFS_MAGIC;
}

int root_open_file(const struct root *root, const char *path)
{
    AUTO_CLOSE int handle = locate(root, path);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0 || !S_ISREG(status.st_mode) ||
        is_kernel_interface(handle))
        return -1;
    char self[32];
    snprintf(self, sizeof(self), "/proc/self/fd/%d", handle);
    /* O_NONBLOCK: do not wait for the holder of a lease. */
    return open(self, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}
