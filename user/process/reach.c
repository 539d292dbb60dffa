#include "process/reach.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/vfs.h>

#define VDSO_BYTES_LIMIT MIB

/* On these, a mapping and stat() can give different devices, and on overlayfs different inodes. */
static bool is_on(int fd, uint32_t magic)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && (uint32_t)system.f_type == magic;
}

static bool has_inode(const struct stat *status, const struct file_id *id)
{
    /* overlayfs may put a layer's number in the high bits. */
    return (uint32_t)status->st_ino == (uint32_t)id->inode;
}

static int through_proc(const struct mapping *mapping, pid_t task)
{
    const struct object *object = mapping->object;
    char link[80], path[PATH_MAX] = "";
    snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, task, mapping->start,
             mapping->end);
    AUTO_CLOSE int fd = root_open_file(NULL, link);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return -1;
    bool is_same = has_inode(&status, &object->id) ||
                   (is_on(fd, OVERLAYFS_SUPER_MAGIC) &&
                    readlink(link, path, sizeof(path) - 1) > 0 && starts_with(path, object->path));
    return is_same ? take_fd(&fd) : -1;
}

static int by_path(const struct mapping *mapping, const struct root *root, const char *path)
{
    const struct file_id *id = &mapping->object->id;
    AUTO_CLOSE int fd = root_open_file(root, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !has_inode(&status, id))
        return -1;
    if (status.st_dev != id->device && !is_on(fd, OVERLAYFS_SUPER_MAGIC) &&
        !is_on(fd, BTRFS_SUPER_MAGIC))
        return -1;
    /* A file written since then may be a new one that was given the old one's inode number. */
    return timespec_ns(status.st_ctim) <= monotonic_to_wall(mapping->made_at) ? take_fd(&fd) : -1;
}

int reach_file(const struct mapping *mapping, pid_t task, const struct root *root)
{
    int fd = through_proc(mapping, task);
    if (fd < 0)
        fd = by_path(mapping, root, mapping->object->path);
    /* /proc gives the path of a file in a chroot as we would see it. */
    if (fd < 0 && !root_is_ours(root))
        fd = by_path(mapping, NULL, mapping->object->path);
    return fd;
}

struct image *reach_vdso(const struct mapping *mapping, pid_t task, bool is_compat)
{
    size_t size = mapping->end - mapping->start;
    uint64_t address = is_compat ? mapping->start : getauxval(AT_SYSINFO_EHDR);
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/mem", task);
    if (size > VDSO_BYTES_LIMIT || mapping->offset || !address)
        return NULL;
    void *copy = xcalloc(1, size);
    if (!is_compat)
        return image_from_memory(memcpy(copy, (void *)address, size), size);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && pread(fd, copy, size, (off_t)address) > 0)
        return image_from_memory(copy, size);
    free(copy);
    return NULL;
}
