/*
 * dwarf_cfi_addrframe() would do this, but it allocates for as many registers as a file names (up
 * to 2 GiB a call), and keeps every entry that it has seen. This allocates nothing.
 */
#include "object/cfi.h"

#include <dwarf.h>

#define REMEMBERED_ROWS 8
#define RETURN_SLOT ARCH_REGISTERS /* for a return column that is no register we follow */
#define SLOTS (ARCH_REGISTERS + 1)

struct row {
    struct place cfa;
    uint64_t stated; /* the slots that the instructions have spoken of */
    struct place slots[SLOTS];
};

struct replay {
    const struct arch *arch;
    const struct fde *fde;
    struct bytes rest;
    bool is_damaged;
    uint64_t location;
    struct row row, initial, remembered[REMEMBERED_ROWS];
    unsigned depth;
};

static uint64_t take_unsigned(struct replay *replay)
{
    uint64_t value;
    replay->is_damaged |= !bytes_take_varint(&replay->rest, &value);
    return value;
}

static uint64_t take_signed(struct replay *replay)
{
    int64_t value;
    replay->is_damaged |= !bytes_take_signed_varint(&replay->rest, &value);
    return (uint64_t)value;
}

static void advance(struct replay *replay, size_t size)
{
    replay->is_damaged |= replay->rest.size < size;
    replay->location += bytes_uint(replay->rest, 0, size) * replay->fde->code_factor;
    replay->rest = bytes_from(replay->rest, size);
}

static int64_t scaled(const struct replay *replay, uint64_t factor)
{
    return (int64_t)(factor * (uint64_t)replay->fde->data_factor);
}

static struct place take_expression(struct replay *replay, enum place_kind kind)
{
    int64_t offset = (int64_t)((uintptr_t)replay->rest.data - (uintptr_t)replay->fde->section.data);
    uint64_t size = take_unsigned(replay);
    replay->is_damaged |= size > replay->rest.size;
    replay->rest = bytes_from(replay->rest, size);
    return place_at(kind, 0, offset);
}

static unsigned slot_of(const struct replay *replay, uint64_t column)
{
    unsigned number = register_of_column(replay->arch, column);
    return number == NO_REGISTER && column == replay->fde->return_column ? RETURN_SLOT : number;
}

static void state(struct replay *replay, uint64_t column, struct place place)
{
    unsigned slot = slot_of(replay, column);
    if (slot >= SLOTS)
        return;
    replay->row.slots[slot] = place;
    replay->row.stated |= REGISTER_BIT(slot);
}

static void restore(struct replay *replay, uint64_t column)
{
    unsigned slot = slot_of(replay, column);
    if (slot >= SLOTS)
        return;
    replay->row.slots[slot] = replay->initial.slots[slot];
    replay->row.stated &= ~REGISTER_BIT(slot);
    replay->row.stated |= replay->initial.stated & REGISTER_BIT(slot);
}

static struct place in_column(const struct replay *replay, uint64_t column, int64_t offset)
{
    return place_at(PLACE_VALUE, register_of_column(replay->arch, column), offset);
}

/* The instructions whose first operand is a column. */
static void run_for_column(struct replay *replay, unsigned opcode)
{
    uint64_t column = take_unsigned(replay);
    bool is_signed = opcode == DW_CFA_offset_extended_sf || opcode == DW_CFA_val_offset_sf;
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        state(replay, column,
              place_at(opcode >= DW_CFA_val_offset ? PLACE_VALUE : PLACE_MEMORY, CFA_REGISTER,
                       scaled(replay, is_signed ? take_signed(replay) : take_unsigned(replay))));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        state(replay, column,
              place_at(PLACE_MEMORY, CFA_REGISTER, scaled(replay, -take_unsigned(replay))));
        break;
    case DW_CFA_restore_extended:
        restore(replay, column);
        break;
    case DW_CFA_undefined:
        state(replay, column, (struct place){PLACE_UNKNOWN});
        break;
    case DW_CFA_same_value:
        state(replay, column, in_column(replay, column, 0));
        break;
    case DW_CFA_register:
        state(replay, column, in_column(replay, take_unsigned(replay), 0));
        break;
    case DW_CFA_expression:
        state(replay, column, take_expression(replay, PLACE_EXPRESSION_MEMORY));
        break;
    case DW_CFA_val_expression:
        state(replay, column, take_expression(replay, PLACE_EXPRESSION_VALUE));
        break;
    case DW_CFA_def_cfa:
        replay->row.cfa = in_column(replay, column, (int64_t)take_unsigned(replay));
        break;
    case DW_CFA_def_cfa_sf:
        replay->row.cfa = in_column(replay, column, scaled(replay, take_signed(replay)));
        break;
    case DW_CFA_def_cfa_register:
        replay->is_damaged |= replay->row.cfa.kind == PLACE_EXPRESSION_VALUE;
        replay->row.cfa = in_column(replay, column, replay->row.cfa.offset);
        break;
    default:
        replay->is_damaged = true;
    }
}

static void run_extended(struct replay *replay, unsigned opcode)
{
    struct place *cfa = &replay->row.cfa;
    switch (opcode) {
    case DW_CFA_nop:
    /* The descriptor places SPARC's window registers. On arm64 this marks a signed address. */
    case DW_CFA_GNU_window_save:
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(replay, 1U << (opcode - DW_CFA_advance_loc1));
        break;
    case DW_CFA_remember_state:
        replay->is_damaged |= replay->depth == REMEMBERED_ROWS;
        if (!replay->is_damaged)
            replay->remembered[replay->depth++] = replay->row;
        break;
    case DW_CFA_restore_state:
        replay->is_damaged |= replay->depth == 0;
        if (!replay->is_damaged)
            replay->row = replay->remembered[--replay->depth];
        break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        replay->is_damaged |= cfa->kind != PLACE_VALUE;
        *cfa = place_at(PLACE_VALUE, cfa->base,
                        opcode == DW_CFA_def_cfa_offset ? (int64_t)take_unsigned(replay)
                                                        : scaled(replay, take_signed(replay)));
        break;
    case DW_CFA_def_cfa_expression:
        *cfa = take_expression(replay, PLACE_EXPRESSION_VALUE);
        break;
    case DW_CFA_GNU_args_size:
        take_unsigned(replay);
        break;
    default:
        run_for_column(replay, opcode);
    }
}

static void run(struct replay *replay, struct bytes instructions, uint64_t address)
{
    replay->rest = instructions;
    while (replay->rest.size && !replay->is_damaged && replay->location <= address) {
        unsigned opcode = *replay->rest.data++, operand = opcode & 0x3f;
        replay->rest.size--;
        if (opcode >= DW_CFA_restore)
            restore(replay, operand);
        else if (opcode >= DW_CFA_offset)
            state(replay, operand,
                  place_at(PLACE_MEMORY, CFA_REGISTER, scaled(replay, take_unsigned(replay))));
        else if (opcode >= DW_CFA_advance_loc)
            replay->location += operand * replay->fde->code_factor;
        else
            run_extended(replay, opcode);
    }
}

bool cfi_rule(const struct arch *arch, const struct fde *fde, uint64_t address, struct rule *rule)
{
    struct replay replay;
    memset(&replay, 0, offsetof(struct replay, remembered));
    replay.arch = arch;
    replay.fde = fde;
    replay.depth = 0;
    run(&replay, fde->initial_instructions, UINT64_MAX);
    replay.initial = replay.row;
    replay.location = fde->start;
    run(&replay, fde->instructions, address);

    const struct row *row = &replay.row;
    unsigned return_slot = slot_of(&replay, fde->return_column);
    if (replay.is_damaged || row->cfa.kind == PLACE_UNKNOWN || return_slot >= SLOTS)
        return false;
    rule->expressions = fde->section;
    rule->cfa = row->cfa;
    rule->return_address = row->stated & REGISTER_BIT(return_slot)
                               ? row->slots[return_slot]
                               : place_at(PLACE_VALUE, return_slot, 0);
    rule->kind = rule->return_address.kind == PLACE_UNKNOWN ? RULE_ROOT : RULE_STEP;
    rule->flags = fde->is_signal_frame ? RULE_INTERRUPTED : 0;
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        if (row->stated & REGISTER_BIT(number) &&
            (fde->is_signal_frame || arch->preserved & REGISTER_BIT(number)))
            rule_save(rule, number, row->slots[number]);
    return true;
}
