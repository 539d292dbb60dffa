/*
 * Reads the BPF ring buffer. libbpf's reader maps it twice and drains without limit; this one
 * stops where the ring ended when the caller looked, which the merge by time needs.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
    uint64_t *consumer;
    const uint64_t *producer;
    const uint8_t *data;
    size_t size, mapped;
};

bool ring_open(struct ring *ring, int map_fd, size_t size, size_t largest_record);
void ring_close(struct ring *ring);

uint64_t ring_end(const struct ring *ring);
/* The oldest record before `end`, or NULL. It stays valid until ring_pop(). */
const void *ring_peek(const struct ring *ring, uint64_t end, size_t *size);
void ring_pop(struct ring *ring, size_t size);
