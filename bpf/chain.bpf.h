/* Walks the frame chain. User space treats the links as stack words that it would not else have. */
#pragma once

#include "bpf/maps.bpf.h"

#include "capture.bpf.h"

#define LINKS_PER_BATCH 64

/* Appends the link at state.next. Returns whether the walk goes on. */
__noinline int follow_link(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    if (!scratch)
        return false;
    struct chain_link *link = scratch_room(scratch, scratch->state.used, sizeof(*link));
    __u64 frame = scratch->state.next, caller = 0, return_address = 0;
    /* A register that is no frame pointer often holds a small number: spare the page fault. */
    if (!link || frame < COPY_UNIT * 16 ||
        !arch_read_link(&scratch->record, frame, &caller, &return_address))
        return false;
    *link = (struct chain_link){frame, return_address};
    scratch->state.used += sizeof(*link);
    scratch->state.next = caller;
    scratch->record.chain_links++;
    /* A chain descends only where it moves to another stack; state.end bounds that to end loops. */
    if (caller <= frame) {
        if (!scratch->state.end || caller == frame)
            return false;
        scratch->state.end--;
    }
    return true;
}

__noinline int follow_links(__u32 slot)
{
    for (int i = 0; i < LINKS_PER_BATCH; i++)
        if (!follow_link(slot))
            return false;
    return true;
}

static __always_inline void walk_chain(__u32 slot, struct scratch *scratch)
{
    scratch->state.next = scratch->record.registers[arch_chain_register(&scratch->record)];
    scratch->state.end = 3;
    for (int i = 0; i < RECORD_CHAIN_LINKS / LINKS_PER_BATCH; i++)
        if (!follow_links(slot))
            break;
    scratch->record.chain_end = scratch->state.next;
}
