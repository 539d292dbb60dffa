/* The parts of a thread's stack that a sample brought along. */
#pragma once

#include "arch/arch.h"

#include <linux/types.h>

#include "bpf/record.h"

struct stack_memory {
    const struct arch *arch;
    const uint8_t *spans; /* each a struct stack_span and its bytes */
    size_t span_bytes;
    const struct chain_link *links;
    size_t link_count;
    uint64_t chain_end;

    /* Where the last read was found: the next is usually close by. */
    const uint8_t *recent_bytes;
    uint64_t recent_address, recent_size;
    size_t recent_span, recent_link;
};

bool stack_memory_search(struct stack_memory *memory, uint64_t address, size_t size,
                         uint64_t *value);

/* `size` is 1, 2, 4 or 8. */
static inline bool stack_memory_read(struct stack_memory *memory, uint64_t address, size_t size,
                                     uint64_t *value)
{
    uint64_t offset = address - memory->recent_address;
    if (offset >= memory->recent_size || size > memory->recent_size - offset)
        return stack_memory_search(memory, address, size, value);
    *value = load_uint(memory->recent_bytes + offset, size, memory->arch->big_endian);
    return true;
}
