#include "capture/ring.h"

#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_open(struct ring *ring, int map_fd, size_t size, size_t largest_record)
{
    size_t page = (size_t)getpagesize();
    /* The kernel repeats the data after its end, so a record that wraps reads as one piece. */
    size_t mapped = page + size + (largest_record + page) / page * page;
    void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);
    if (consumer == MAP_FAILED)
        return false;
    void *producer = mmap(NULL, mapped, PROT_READ, MAP_SHARED, map_fd, (off_t)page);
    if (producer == MAP_FAILED) {
        munmap(consumer, page);
        return false;
    }
    /* A helper process has no use for stack bytes. */
    madvise(producer, mapped, MADV_DONTFORK);
    *ring = (struct ring){consumer, producer, (uint8_t *)producer + page, size, mapped};
    return true;
}

void ring_close(struct ring *ring)
{
    if (!ring->consumer)
        return;
    munmap(ring->consumer, (size_t)getpagesize());
    munmap((void *)ring->producer, ring->mapped);
}

uint64_t ring_end(const struct ring *ring)
{
    return __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
}

const void *ring_peek(const struct ring *ring, uint64_t end, size_t *size)
{
    if (*ring->consumer >= end)
        return NULL;
    const uint8_t *header = ring->data + (*ring->consumer & (ring->size - 1));
    *size = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
    return *size & BPF_RINGBUF_BUSY_BIT ? NULL : header + BPF_RINGBUF_HDR_SZ;
}

void ring_pop(struct ring *ring, size_t size)
{
    uint64_t next = *ring->consumer + (BPF_RINGBUF_HDR_SZ + size + 7) / 8 * 8;
    __atomic_store_n(ring->consumer, next, __ATOMIC_RELEASE);
}
