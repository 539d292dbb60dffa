/* Steps over the frames that have a shortcut, and sends only the registers that they saved. */
#pragma once

#include "bpf/maps.bpf.h"

#include "capture.bpf.h"

#define SEARCH_BYTES (16 << 10)
#define MOVES_PER_BATCH 96
#define MOVE_BATCHES ((SHORTCUT_STEPS + SEARCH_BYTES / 8) / MOVES_PER_BATCH)

enum step_result {
    STEP_UNKNOWN,
    STEP_TAKEN,
    STEP_ROOT,
};

static __always_inline bool find_shortcut(struct scratch *scratch, __u64 address,
                                          struct shortcut *found)
{
    __u64 key = shortcut_key(scratch->record.start_stack, address);
    __u32 index = shortcut_set_of(key);
    struct shortcut_set *set = bpf_map_lookup_elem(&shortcuts, &index);
    for (int way = 0; set && way < SHORTCUT_WAYS; way++) {
        *found = set->ways[way];
        if (found->seal != key + shortcut_mix(found))
            continue;
        struct stride *stride = &scratch->state.stride;
        if (found->witness_address != stride->witness_address) {
            stride->witness_address = found->witness_address;
            stride->witness = read_user_word(found->witness_address);
        }
        return found->witness == stride->witness;
    }
    return false;
}

static __always_inline __u64 call_before(__u64 return_address)
{
    return (return_address & ~settings.signature_mask) - 1;
}

static __always_inline __u64 word_in_area(const struct stack_span *span, __u8 offset)
{
    __u64 index = offset / 8;
    opaque(index);
    return index < SHORTCUT_AREA_BYTES / 8 ? ((const __u64 *)(span + 1))[index] : 0;
}

__noinline int take_step(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    struct shortcut shortcut;
    if (!scratch || !scratch->state.stride.steps_left ||
        !find_shortcut(scratch, scratch->state.stride.address, &shortcut))
        return STEP_UNKNOWN;
    if (shortcut.flags & SHORTCUT_ROOT)
        return STEP_ROOT;
    struct stride *stride = &scratch->state.stride;
    __u64 base = shortcut.flags & SHORTCUT_FROM_FRAME ? stride->frame : stride->sp;
    __u64 area = base + shortcut.area_at, size = shortcut.area_bytes;
    __u64 caller_sp = base + shortcut.caller_sp_at, top = scratch->record.stack_top;
    struct stack_span *span =
        scratch_room(scratch, scratch->state.used, sizeof(*span) + SHORTCUT_AREA_BYTES);
    if (!span || caller_sp < stride->sp || caller_sp > top ||
        (size && (area < stride->sp - ARCH_RED_ZONE || area >= top)))
        return STEP_UNKNOWN;
    opaque(size);
    if (size > SHORTCUT_AREA_BYTES || bpf_probe_read_user(span + 1, size, (void *)area))
        return STEP_UNKNOWN;
    *span = (struct stack_span){area, size};
    scratch->state.used += sizeof(*span) + size;
    scratch->state.span_end = 0;

    __u64 number = shortcut.return_address;
    opaque(number);
    if (!(shortcut.flags & SHORTCUT_IN_REGISTER))
        stride->address = call_before(word_in_area(span, shortcut.return_address));
    else if (number < RECORD_REGISTERS)
        stride->address = call_before(scratch->record.registers[number]);
    if (shortcut.frame_register != NOT_IN_AREA)
        stride->frame = word_in_area(span, shortcut.frame_register);
    stride->sp = caller_sp;
    stride->steps_left--;
    return STEP_TAKEN;
}

/* Takes the next word of the search for a return address. False if it is not a known one. */
static __always_inline bool try_word(struct scratch *scratch)
{
    struct stride *stride = &scratch->state.stride;
    __u64 slot = stride->search_at, word = 0;
    bool is_hole = bpf_probe_read_user(&word, sizeof(word), (void *)slot);
    stride->search_at = is_hole ? (slot | (COPY_UNIT - 1)) + 1 : slot + 8;
    struct shortcut shortcut;
    if (word < COPY_UNIT * 16 || !find_shortcut(scratch, call_before(word), &shortcut))
        return false;
    stride->address = call_before(word);
    stride->sp = slot + shortcut.sp_from_slot;
    stride->frame = 0;
    return true;
}

/* One step, or one word of a search. Returns whether there is more to do. */
__noinline int make_move(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    if (!scratch)
        return false;
    struct stride *stride = &scratch->state.stride;
    if (!stride->sp) {
        try_word(scratch);
        return stride->sp || stride->search_at < stride->search_end;
    }
    int result = take_step(slot);
    stride->is_at_root = result == STEP_ROOT;
    if (result != STEP_UNKNOWN || stride->sp >= stride->search_end)
        return result == STEP_TAKEN;
    /* Left over from an earlier call, or soon followed by an unknown frame: search on. */
    scratch->state.used = stride->used_before_search;
    stride->sp = 0;
    return stride->search_at < stride->search_end;
}

__noinline int make_moves(__u32 slot)
{
    for (int i = 0; i < MOVES_PER_BATCH; i++)
        if (!make_move(slot))
            return false;
    return true;
}

__noinline int walk_shortcuts(__u32 slot)
{
    for (int i = 0; i < MOVE_BATCHES; i++)
        if (!make_moves(slot))
            break;
    return 0;
}

/* Returns the sp of the first frame without a shortcut, or 0 if the whole stack had them. */
static __always_inline __u64 step_from_leaf(__u32 slot, struct scratch *scratch, __u64 sp)
{
    struct sample_record *record = &scratch->record;
    struct stride *stride = &scratch->state.stride;
    *stride = (struct stride){.address = record->pc,
                              .sp = sp,
                              .frame = record->registers[arch_chain_register(record)],
                              .steps_left = settings.shortcut_steps};
    walk_shortcuts(slot);
    record->frames_stepped = settings.shortcut_steps - stride->steps_left;
    return stride->is_at_root ? 0 : stride->sp;
}

/*
 * Picks up the walk from a known return address in the last bytes of a copy that was cut. If the
 * word is a stale one, the stack stays cut. Returns as above, and 0 too if nothing was found.
 */
static __always_inline __u64 step_past_copy(__u32 slot, struct scratch *scratch, __u64 copy_end)
{
    struct stride *stride = &scratch->state.stride;
    stride->sp = 0;
    stride->search_end = copy_end & ~7ULL;
    stride->search_at = stride->search_end - SEARCH_BYTES;
    stride->used_before_search = scratch->state.used;
    walk_shortcuts(slot);
    return stride->is_at_root ? 0 : stride->sp;
}
