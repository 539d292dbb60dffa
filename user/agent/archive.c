#include "agent/archive.h"

#include "base/atomic_file.h"
#include "base/clock.h"
#include "output/pprof_write.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>

#define FOLDER_MODE 0755

static void make_folders(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    if (mkdir(path, FOLDER_MODE) == 0 || errno != ENOENT || !strchr(path + 1, '/'))
        return;
    make_folders(dirname(copy));
    mkdir(path, FOLDER_MODE);
}

bool archive_open(struct archive *archive, const struct agent_options *options, struct error *error)
{
    *archive = (struct archive){options, .lock = -1};
    const char *folder = options->folder;
    if (!folder)
        return true;
    make_folders(folder);
    stored_list found = {0};
    if (access(folder, W_OK) != 0 || !store_list(folder, &found))
        return fail(error,
                    "cannot keep profiles in %s: %s; give --dir a folder that can be written",
                    folder, strerror(errno));
    /* Files that it did not name are not its own to delete. */
    vec_foreach (file, &found) {
        if (file->start)
            archive_add(archive, *file);
        else
            free(file->path);
    }
    vec_free(&found);
    /* A lock of this kind is not inherited, so a job that lingers cannot keep a new agent out. */
    AUTO_FREE char *lock_path = xasprintf("%s/.lock", folder);
    archive->lock = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (archive->lock >= 0 && lockf(archive->lock, F_TLOCK, 0) != 0 &&
        (errno == EAGAIN || errno == EACCES))
        return fail(error, "another agent is writing to %s; stop it, or give another --dir",
                    folder);
    archive_retire(archive);
    return true;
}

void archive_close(struct archive *archive)
{
    store_list_free(&archive->files);
    close_indirect(&archive->lock);
}

bool archive_write(const char *path, const struct profile *profile, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(path);
    make_folders(dirname(copy));
    struct atomic_file file;
    if (!atomic_file_open(&file, path, error))
        return false;
    pprof_write(profile, file.stream);
    return atomic_file_commit(&file, error);
}

void archive_add(struct archive *archive, struct stored_file file)
{
    vec_push(&archive->files, file);
    archive->bytes += file.size;
}

void archive_retire(struct archive *archive)
{
    stored_list *files = &archive->files;
    uint64_t now = wall_ns();
    size_t retired = 0;
    for (; retired < files->count; retired++) {
        struct stored_file *oldest = &files->items[retired];
        bool is_too_much =
            archive->bytes > archive->options->retain_size && retired + 1 < files->count;
        if (!is_too_much && oldest->start + oldest->duration + archive->options->retain > now)
            break;
        unlink(oldest->path);
        rmdir(dirname(oldest->path)); /* only a day that is now empty goes */
        archive->bytes -= oldest->size;
        free(oldest->path);
    }
    files->count -= retired;
    if (retired)
        memmove(files->items, files->items + retired, files->count * sizeof(*files->items));
}
