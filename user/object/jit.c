#include "object/jit.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <sys/stat.h>

#define CHUNK_BYTES (128 << 10)
#define CHUNKS_PER_TURN 32
#define CLOCK_SLACK (NS_PER_SECOND / 20) /* file times and start times come in ticks */

typedef uint64_t parser(struct jit_table *table, struct bytes bytes, uint64_t position);

struct jit *jit_create(struct root *root, pid_t inner_pid, uid_t owner, uint64_t started)
{
    struct jit *jit = xcalloc(1, sizeof(*jit));
    jit->root = root_hold(root);
    jit->owner = owner;
    jit->started = started;
    jit->perf_map.path = xasprintf("/tmp/perf-%d.map", inner_pid);
    return jit;
}

void jit_destroy(struct jit *jit)
{
    if (!jit)
        return;
    root_release(jit->root);
    free(jit->perf_map.path);
    free(jit->dump.path);
    jit_table_free(&jit->table);
    free(jit);
}

void jit_use_dump(struct jit *jit, const char *path)
{
    free(jit->dump.path);
    jit->dump = (struct jit_file){.path = xstrdup(path)};
}

static const char *refusal(const struct jit *jit, const struct stat *status)
{
    if (status->st_uid != jit->owner && status->st_uid != 0)
        return "its file of names belongs to another user";
    if (timespec_ns(status->st_mtim) + CLOCK_SLACK < jit->started)
        return "its file of names is older than the process";
    if (status->st_size > JIT_FILE_BYTES_LIMIT)
        return "its file of names is larger than 1 GiB";
    return NULL;
}

static uint64_t word_before(int fd, uint64_t position)
{
    uint64_t word = 0;
    return position >= 8 && pread(fd, &word, 8, (off_t)position - 8) == 8 ? word : 0;
}

static bool catch_up(struct jit *jit, struct jit_file *file, parser *parse)
{
    AUTO_CLOSE int fd = file->path && jit->root ? root_open_file(jit->root, file->path) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    jit->refusal = refusal(jit, &status);
    if (jit->refusal)
        return false;
    if (status.st_ino != file->inode ||
        (file->last_word && word_before(fd, file->position) != file->last_word))
        file->position = 0;
    file->inode = status.st_ino;

    AUTO_FREE uint8_t *chunk = xreallocarray(NULL, CHUNK_BYTES + 1, 1);
    uint64_t taken = 1;
    for (int i = 0; taken && i < CHUNKS_PER_TURN && file->position < JIT_FILE_BYTES_LIMIT; i++) {
        ssize_t size = pread(fd, chunk, CHUNK_BYTES, (off_t)file->position);
        chunk[size > 0 ? size : 0] = 0;
        taken = size > 0
                    ? parse(&jit->table, (struct bytes){chunk, (size_t)size, HOST_IS_BIG_ENDIAN},
                            file->position)
                    : 0;
        file->position += taken;
    }
    file->last_word = word_before(fd, file->position);
    return taken && file->position < JIT_FILE_BYTES_LIMIT;
}

bool jit_catch_up(struct jit *jit)
{
    jit->read_at = monotonic_ns();
    bool has_more = catch_up(jit, &jit->perf_map, parse_perf_map);
    jit->is_behind = catch_up(jit, &jit->dump, parse_jitdump) || has_more;
    return jit->is_behind;
}

const char *jit_name(struct jit *jit, uint64_t address, uint64_t time)
{
    if (time > jit->read_at)
        jit_catch_up(jit);
    return jit->is_behind ? NULL : jit_table_name(&jit->table, address);
}
