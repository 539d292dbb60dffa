#include "unwind/shortcuts.h"

/* A step costs BPF about as much as copying this many bytes. */
#define BYTES_PER_STEP 400
/* Of stacks that fit the copy. Their common frames are soon known, and rare ones save little. */
#define TEACH_ONE_IN 4

/* A place's offset from the register that the CFA is counted from, if it is a plain one. */
static bool offset_of(const struct rule *rule, struct place place, int64_t *offset)
{
    *offset = (int64_t)place.offset + (place.base == CFA_REGISTER ? rule->cfa.offset : 0);
    return place.kind == PLACE_MEMORY &&
           (place.base == CFA_REGISTER || place.base == rule->cfa.base);
}

/* The area holds every word that the unwinder may read for this frame. */
static bool find_area(const struct rule *rule, struct shortcut *shortcut)
{
    int64_t low = INT64_MAX, high = INT64_MIN, offset;
    for (unsigned i = 0; i <= rule->count; i++) {
        struct place place = i < rule->count ? rule->saved[i] : rule->return_address;
        if (place.kind == PLACE_UNKNOWN || place.kind == PLACE_VALUE)
            continue;
        if (!offset_of(rule, place, &offset) || offset % 8 || offset != (int32_t)offset)
            return false;
        low = offset < low ? offset : low;
        high = offset + 8 > high ? offset + 8 : high;
    }
    if (low > high)
        return true;
    shortcut->area_at = (int32_t)low;
    shortcut->area_bytes = (uint8_t)(high - low);
    return high - low <= SHORTCUT_AREA_BYTES;
}

static bool condense(const struct arch *arch, const struct rule *rule, bool is_leaf,
                     struct shortcut *shortcut)
{
    if (rule->kind == RULE_ROOT) {
        shortcut->flags = SHORTCUT_ROOT;
        return true;
    }
    unsigned frame_register = arch->chain.frame_register;
    if (rule->kind != RULE_STEP || rule->flags & RULE_INTERRUPTED ||
        rule->cfa.kind != PLACE_VALUE ||
        (rule->cfa.base != arch->sp && rule->cfa.base != frame_register) ||
        __builtin_add_overflow(rule->cfa.offset, arch->cfa_to_sp, &shortcut->caller_sp_at) ||
        !find_area(rule, shortcut))
        return false;
    shortcut->flags = rule->cfa.base == arch->sp ? 0 : SHORTCUT_FROM_FRAME;

    int64_t offset;
    shortcut->frame_register = NOT_IN_AREA;
    for (const struct place *place = rule->saved; place < rule->saved + rule->count; place++) {
        if (place->subject != frame_register || frame_register == arch->sp)
            continue;
        if (offset_of(rule, *place, &offset))
            shortcut->frame_register = (uint8_t)(offset - shortcut->area_at);
        else if (place->kind != PLACE_VALUE || place->base != frame_register || place->offset)
            return false;
    }
    if (offset_of(rule, rule->return_address, &offset)) {
        shortcut->return_address = (uint8_t)(offset - shortcut->area_at);
        return true;
    }
    shortcut->flags |= SHORTCUT_IN_REGISTER;
    shortcut->return_address = rule->return_address.base;
    return is_leaf && rule->return_address.kind == PLACE_VALUE && !rule->return_address.offset &&
           rule->return_address.base < ARCH_REGISTERS;
}

static void store(struct shortcut_set *table, uint64_t key, struct shortcut shortcut)
{
    static unsigned evictions;
    struct shortcut *ways = table[shortcut_set_of(key)].ways, *way = ways;
    while (way < ways + SHORTCUT_WAYS && way->seal && way->seal != key + shortcut_mix(way))
        way++;
    if (way == ways + SHORTCUT_WAYS)
        way = ways + evictions++ % SHORTCUT_WAYS;
    shortcut.seal = key + shortcut_mix(&shortcut);
    if (way->seal != shortcut.seal)
        *way = shortcut;
}

static bool is_worth_teaching(const struct arch *arch, const struct sample_record *record,
                              const struct unwound *unwound)
{
    static unsigned chances;
    uint64_t bytes = record->stack_top - record->registers[arch->sp];
    return record->stack_top && bytes > SHORTCUT_STACK_BYTES &&
           (unwound->stop == STOP_STACK_SIZE ||
            (bytes / BYTES_PER_STEP > unwound->count && chances++ % TEACH_ONE_IN == 0));
}

void shortcuts_teach(struct shortcut_set *table, const struct arch *arch,
                     const struct sample_record *record, const struct unwound *unwound)
{
    if (!is_worth_teaching(arch, record, unwound))
        return;
    /* A shortcut that cut the stack short is among those that were followed. */
    size_t first = unwound->stop == STOP_WHOLE ? record->frames_stepped : 0;
    for (size_t i = first; i < unwound->count; i++) {
        const struct frame *frame = &unwound->frames[i];
        const struct image *image = frame->site->object->image;
        struct shortcut shortcut = {0};
        if (!image || !image->witness_address ||
            !condense(arch, frame->site->rule, i == 0, &shortcut))
            continue;
        shortcut.witness_address = frame->address - frame->site->address + image->witness_address;
        shortcut.witness = image->witness;
        const struct rule *callee = i ? frame[-1].site->rule : NULL;
        int64_t slot;
        if (callee && offset_of(callee, callee->return_address, &slot))
            shortcut.sp_from_slot = (int32_t)((int64_t)callee->cfa.offset + arch->cfa_to_sp - slot);
        store(table, shortcut_key(record->start_stack, frame->address), shortcut);
    }
}
