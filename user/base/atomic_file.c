#include "base/atomic_file.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

static void give_to_sudo_user(int fd)
{
    const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
    uint64_t uid, gid;
    if (geteuid() != 0 || !user || !group || !parse_count(user, &uid) || !parse_count(group, &gid))
        return;
    /* A file system without owners refuses, and the profile is still worth having. */
    if (fchown(fd, (uid_t)uid, (gid_t)gid) != 0)
        log_line("cannot give the output to user %s: %s", user, strerror(errno));
}

static void choose_temporary_name(struct atomic_file *file)
{
    snprintf(file->temporary, sizeof(file->temporary), ".bpfprof-%" PRIx64 ".tmp", wall_ns());
}

static int open_beside(struct atomic_file *file)
{
    AUTO_FREE char *directory = xstrdup(file->path);
    file->name = xstrdup(path_basename(file->path));
    if (!*file->path || ends_with(file->path, "/") || strlen(file->name) > NAME_MAX) {
        errno = strlen(file->name) > NAME_MAX ? ENAMETOOLONG : ENOENT;
        return -1;
    }
    file->directory = open(dirname(directory), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->directory < 0)
        return -1;
    /* A file without a name leaves nothing behind when we are killed. Naming it needs /proc. */
    int fd = -1;
    if (access("/proc/self/fd", X_OK) == 0)
        fd = openat(file->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0644);
    if (fd < 0) {
        choose_temporary_name(file);
        fd =
            openat(file->directory, file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0644);
    }
    if (fd >= 0)
        give_to_sudo_user(fd);
    return fd;
}

static int open_destination(struct atomic_file *file)
{
    struct stat status;
    if (strcmp(file->path, "-") == 0 || strcmp(file->path, "/dev/stdout") == 0)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    bool names_descriptor = starts_with(file->path, "/dev/fd/") ||
                            starts_with(file->path, "/proc/self/fd/") ||
                            strcmp(file->path, "/dev/stderr") == 0;
    if (stat(file->path, &status) != 0 || (S_ISREG(status.st_mode) && !names_descriptor))
        return open_beside(file);
    if (S_ISBLK(status.st_mode)) {
        errno = EPERM;
        return -1;
    }
    return open(file->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
}

static bool fail_to_write(struct atomic_file *file, struct error *error)
{
    const char *cure = errno == ENOENT ? "create its folder, or choose another path"
                       : errno == ENOSPC || errno == EDQUOT
                           ? "free some space, or choose another path"
                           : "choose another path";
    error_format(error, "cannot write %s: %s; %s", file->path, strerror(errno), cure);
    atomic_file_discard(file);
    return false;
}

bool atomic_file_open(struct atomic_file *file, const char *path, struct error *error)
{
    *file = (struct atomic_file){.path = xstrdup(path), .directory = -1};
    int fd = open_destination(file);
    file->stream = fd < 0 ? NULL : fdopen(fd, "w");
    return file->stream || fail_to_write(file, error);
}

static bool move_into_place(struct atomic_file *file)
{
    if (fdatasync(fileno(file->stream)) != 0)
        return false;
    if (!file->temporary[0]) {
        AUTO_FREE char *self = xasprintf("/proc/self/fd/%d", fileno(file->stream));
        choose_temporary_name(file);
        if (linkat(AT_FDCWD, self, file->directory, file->temporary, AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    if (renameat(file->directory, file->temporary, file->directory, file->name) != 0)
        return false;
    file->temporary[0] = '\0';
    return true;
}

bool atomic_file_commit(struct atomic_file *file, struct error *error)
{
    if (fflush(file->stream) != 0 || ferror(file->stream) ||
        (file->directory >= 0 && !move_into_place(file)))
        return fail_to_write(file, error);
    atomic_file_discard(file);
    return true;
}

void atomic_file_discard(struct atomic_file *file)
{
    if (!file->path)
        return;
    if (file->stream)
        fclose(file->stream);
    if (file->temporary[0])
        unlinkat(file->directory, file->temporary, 0);
    close_indirect(&file->directory);
    free(file->path);
    free(file->name);
    *file = (struct atomic_file){0};
}
