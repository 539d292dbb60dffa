#include "input/input.h"

#include "base/units.h"
#include "input/folded_read.h"
#include "input/pprof_read.h"
#include "input/store.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <zlib.h>

#define UNPACKED_LIMIT (512 * MIB)
#define READ_BYTES (128 * KIB)

typedef VEC(uint8_t) buffer;

/* zlib passes a file that is not gzipped through as it is. */
static bool unpack(int fd, buffer *bytes, struct error *error)
{
    gzFile file = gzdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "rb");
    int length = 0, state = Z_ERRNO;
    do {
        bytes->count += (size_t)length;
        vec_reserve(bytes, bytes->count + READ_BYTES);
    } while (bytes->count <= UNPACKED_LIMIT &&
             (length = gzread(file, bytes->items + bytes->count, READ_BYTES)) > 0);
    int cause = errno;
    gzerror(file, &state);
    gzclose(file);
    if (bytes->count > UNPACKED_LIMIT)
        return fail(error,
                    "it unpacks to more than the limit of 512 MiB; record for a shorter time");
    if (state == Z_ERRNO)
        return fail(error, "%s; check the path", strerror(cause));
    return state == Z_OK || fail(error, "its gzip data is %s; record or copy it again",
                                 state == Z_BUF_ERROR ? "cut off" : "damaged");
}

static bool read_contents(struct profile *into, struct bytes bytes,
                          const struct selection *selection, struct error *error)
{
    uint64_t start = bytes_uint(bytes, 0, 2);
    if (!bytes.size)
        return fail(error, "it is empty; record or copy it again");
    if (start == 0xfeff || start == 0xfffe)
        return fail(error, "it is UTF-16 text; save it as UTF-8");
    if (bytes.size >= 8 && memcmp(bytes.data, "PERFILE2", 8) == 0)
        return fail(error, "it is a perf.data file; convert it to pprof or folded stacks first");
    return folded_is_likely(bytes) ? folded_read(into, bytes, selection, error)
                                   : pprof_read(into, bytes, selection, error);
}

bool input_read_fd(struct profile *into, int fd, const struct selection *selection,
                   struct error *error)
{
    buffer bytes = {0};
    bool is_read = unpack(fd, &bytes, error) &&
                   read_contents(into, (struct bytes){bytes.items, bytes.count}, selection, error);
    vec_free(&bytes);
    return is_read;
}

static bool read_file(struct profile *into, const char *path, const struct selection *selection,
                      struct error *error)
{
    AUTO_CLOSE int fd =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct error cause;
    if (fd < 0)
        return fail(error, "cannot read %s: %s; check the path and its permissions", path,
                    strerror(errno));
    return input_read_fd(into, fd, selection, &cause) ||
           fail(error, "cannot read %s: %s", path, cause.text);
}

static bool read_folder(struct profile *into, const char *path, const struct selection *selection,
                        struct error *error)
{
    stored_list files = {0};
    if (!store_list(path, &files))
        return fail(error, "cannot read %s: %s; check its permissions", path, strerror(errno));
    /* Or each file's memory goes back to the kernel, and the next one faults it in again. */
    mallopt(M_MMAP_THRESHOLD, 8 * MIB);
    mallopt(M_TRIM_THRESHOLD, 16 * MIB);
    size_t tried = 0, read = 0;
    vec_foreach (file, &files) {
        if (!stored_file_overlaps(file, selection->since, selection->until))
            continue;
        tried++;
        /* One bad file must not hide the rest. One that is gone was just retired by the agent. */
        if (read_file(into, file->path, selection, error))
            read++;
        else if (access(file->path, F_OK) == 0)
            log_line("%s (skipped)", error->text);
    }
    bool is_empty = !files.count;
    store_list_free(&files);
    if (is_empty)
        return fail(error, "%s holds no profile; give an agent's --dir, or a file", path);
    if (!tried)
        return fail(error, "%s holds nothing of that time; widen --since and --until", path);
    return read || fail(error, "no profile in %s can be read; see the lines above", path);
}

bool input_read(struct profile *into, const char *path, const struct selection *selection,
                struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return read_folder(into, path, selection, error);
    return read_file(into, path, selection, error);
}
