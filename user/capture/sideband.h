/* perf's records of what happens to address spaces, from one CPU. */
#pragma once

#include "base/alloc.h"
#include "object/object.h"

#include <linux/perf_event.h>

enum change_kind {
    CHANGE_MAP,
    CHANGE_FORK,
    CHANGE_EXEC,
    CHANGE_EXIT,        /* of the main thread */
    CHANGE_KERNEL_CODE, /* a BPF program or a trampoline was loaded */
    CHANGE_LOST,        /* `size` records were */
};

struct change {
    enum change_kind kind;
    uint64_t time, order;
    pid_t pid, parent;
    uint64_t start, size, offset;
    struct file_id file;
    char *name;
};

typedef VEC(struct change) change_list;

struct sideband {
    int fd;
    struct perf_event_mmap_page *header; /* NULL while closed */
    size_t size;
};

/* False, with errno, if the kernel refuses. */
bool sideband_open(struct sideband *sideband, int cpu, size_t size);
void sideband_close(struct sideband *sideband);
/* Appends the new records. The caller frees their names. */
void sideband_read(struct sideband *sideband, change_list *changes);
/* For how long it has been recording. */
uint64_t sideband_enabled_ns(const struct sideband *sideband);

int perf_event_open_on(struct perf_event_attr *attributes, int cpu);
