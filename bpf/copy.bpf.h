/*
 * Copies user memory into the record as spans.
 *
 * Loop bodies here and in chain.bpf.h are global functions with their state in the scratch buffer.
 * The verifier checks such a function once rather than once per pass, which keeps loading fast on
 * kernels without bpf_loop().
 */
#pragma once

#include "bpf/maps.bpf.h"

enum copy_result {
    COPY_DONE,
    COPY_MORE,
    COPY_HOLE,
};

/* Copies from state.next up to the next page boundary. */
__noinline int copy_unit(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    if (!scratch || scratch->state.next >= scratch->state.end)
        return COPY_DONE;
    struct scratch_state *state = &scratch->state;
    __u64 address = state->next, size = COPY_UNIT - address % COPY_UNIT;
    if (size > state->end - address)
        size = state->end - address;
    state->next = address + size;

    bool continues = address == state->span_end;
    __u32 header = continues ? state->open_span : state->used;
    __u32 offset = continues ? state->used : state->used + sizeof(struct stack_span);
    struct stack_span *span = scratch_room(scratch, header, sizeof(*span));
    void *bytes = scratch_room(scratch, offset, COPY_UNIT);
    opaque(size);
    if (!span || !bytes || size > COPY_UNIT)
        return COPY_DONE;
    if (bpf_probe_read_user(bytes, size, (void *)address))
        return COPY_HOLE;

    if (!continues)
        *span = (struct stack_span){.address = address};
    span->size += size;
    state->open_span = header;
    state->span_end = address + size;
    state->used = offset + size;
    return COPY_MORE;
}

/* In a known stack an unreadable page was never touched; elsewhere it is the end. */
__noinline int copy_range(__u32 slot, __u64 start, __u64 end, int skip_holes)
{
    struct scratch *scratch = scratch_at(slot);
    if (!scratch)
        return 0;
    scratch->state.next = start & ~7ULL;
    scratch->state.end = (end + 7) & ~7ULL;
    __u32 units = (settings.stack_size + SECOND_STACK_BYTES) / COPY_UNIT + 2;
    for (__u32 i = 0; i < units; i++) {
        int result = copy_unit(slot);
        if (result == COPY_DONE || (result == COPY_HOLE && !skip_holes))
            break;
    }
    return 0;
}

/* Copies the top of a stack whose pointer is not known, down to the first untouched page. */
__noinline int copy_below(__u32 slot, __u64 top)
{
    __u64 start = top;
    for (int i = 0; i < SECOND_STACK_BYTES / COPY_UNIT; i++) {
        __u64 lower = (start - 1) & ~(COPY_UNIT - 1ULL);
        __u8 byte;
        if (bpf_probe_read_user(&byte, 1, (void *)lower))
            break;
        start = lower;
    }
    return copy_range(slot, start, top, false);
}
