#include "capture/sideband.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>

#define RECORD_BYTES_LIMIT 8192 /* more than a path and its numbers */

/* The records of uapi/linux/perf_event.h. Each ends with its time. */
union perf_record {
    struct perf_event_header header;
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t start, size, offset;
        uint32_t major, minor;
        uint64_t inode, generation;
        uint32_t protection, flags;
        char path[];
    } map;
    struct {
        struct perf_event_header header;
        uint32_t pid, parent, tid, parent_tid;
    } task;
    struct {
        struct perf_event_header header;
        uint64_t start;
        uint32_t size;
        uint16_t type, flags;
        char name[];
    } symbol;
    struct {
        struct perf_event_header header;
        uint64_t id, count;
    } lost;
    uint64_t words[RECORD_BYTES_LIMIT / 8];
};

int perf_event_open_on(struct perf_event_attr *attributes, int cpu)
{
    attributes->size = sizeof(*attributes);
    return (int)syscall(SYS_perf_event_open, attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool sideband_open(struct sideband *sideband, int cpu, size_t size)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
        .sample_id_all = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .ksymbol = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)size / 4,
    };
    AUTO_CLOSE int fd = perf_event_open_on(&attributes, cpu);
    if (fd < 0)
        return false;
    void *memory =
        mmap(NULL, size + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    *sideband = (struct sideband){take_fd(&fd), memory, size};
    return true;
}

void sideband_close(struct sideband *sideband)
{
    if (!sideband->header)
        return;
    munmap(sideband->header, sideband->size + (size_t)getpagesize());
    close(sideband->fd);
    sideband->header = NULL;
}

uint64_t sideband_enabled_ns(const struct sideband *sideband)
{
    uint64_t count_and_time[2];
    return read(sideband->fd, count_and_time, sizeof(count_and_time)) > 0 ? count_and_time[1] : 0;
}

/* A task that our PID namespace cannot see has the id 0. */
static bool translate(const union perf_record *record, struct change *change)
{
    switch (record->header.type) {
    case PERF_RECORD_MMAP2:
        *change = (struct change){
            .kind = CHANGE_MAP,
            .pid = (pid_t)record->map.pid,
            .start = record->map.start,
            .size = record->map.size,
            .offset = record->map.offset,
            .file = {makedev(record->map.major, record->map.minor), record->map.inode,
                     record->map.generation},
            .name = record->map.pid ? xstrdup(record->map.path) : NULL,
        };
        return change->pid;
    case PERF_RECORD_COMM:
        *change = (struct change){.kind = CHANGE_EXEC, .pid = (pid_t)record->task.pid};
        return change->pid && record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        *change = (struct change){
            .kind = record->header.type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT,
            .pid = (pid_t)record->task.pid,
            .parent = (pid_t)record->task.parent,
        };
        return change->pid > 0 && record->task.pid == record->task.tid;
    case PERF_RECORD_KSYMBOL:
        if (record->symbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
            return false;
        *change = (struct change){.kind = CHANGE_KERNEL_CODE,
                                  .start = record->symbol.start,
                                  .size = record->symbol.size,
                                  .name = xstrdup(record->symbol.name)};
        return true;
    case PERF_RECORD_LOST:
        *change = (struct change){.kind = CHANGE_LOST, .size = record->lost.count};
        return true;
    default:
        return false;
    }
}

static void copy_out(const struct sideband *sideband, uint64_t position, void *to, size_t size)
{
    const uint8_t *data = (const uint8_t *)sideband->header + getpagesize();
    size_t offset = position & (sideband->size - 1);
    size_t first = size < sideband->size - offset ? size : sideband->size - offset;
    memcpy(mempcpy(to, data + offset, first), data, size - first);
}

void sideband_read(struct sideband *sideband, change_list *changes)
{
    if (!sideband->header)
        return;
    uint64_t head = __atomic_load_n(&sideband->header->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = sideband->header->data_tail, last_time = 0;
    union perf_record record;
    for (uint64_t at = tail; at < head; at += record.header.size) {
        copy_out(sideband, at, &record, sizeof(record.header));
        if (record.header.size > sizeof(record))
            continue;
        copy_out(sideband, at, &record, record.header.size);
        last_time = record.words[record.header.size / 8 - 1];
        struct change change;
        if (translate(&record, &change)) {
            change.time = last_time;
            change.order = at;
            vec_push(changes, change);
        }
    }
    /* The kernel tells of a loss only with this CPU's next record, which may never come. */
    if (sideband->size - (head - tail) < RECORD_BYTES_LIMIT)
        vec_push(changes,
                 (struct change){.kind = CHANGE_LOST, .time = last_time, .order = head, .size = 1});
    __atomic_store_n(&sideband->header->data_tail, head, __ATOMIC_RELEASE);
}
