/*
 * The SPARC V9 instructions that move the register window or leave a function. A transfer of
 * control and its delay slot count as one instruction.
 */
#include "arch/decoders.h"

#define SP 14
#define O7 15
#define FP 30
#define I7 31

enum operation {
    ADD = 0,
    OR = 2,
    SUB = 4,
    JMPL = 0x38,
    RETURN = 0x39,
    SAVE = 0x3c,
    RESTORE
};

static bool is(uint32_t word, enum operation operation)
{
    return word >> 30 == 2 && bit_field(word, 19, 6) == operation;
}

static void restore_window(struct instruction *to)
{
    add_effect(to, EFFECT_ADD, SP, FP, 0);
    add_effect(to, EFFECT_ADD, O7, I7, 0);
    add_effect(to, EFFECT_CLOBBER, FP, 0, 0);
    add_effect(to, EFFECT_CLOBBER, I7, 0, 0);
}

static void describe_data(uint32_t word, struct instruction *to)
{
    unsigned target = bit_field(word, 25, 5), source = bit_field(word, 14, 5);
    bool has_immediate = bit_field(word, 13, 1);
    int64_t immediate = signed_field(word, 0, 13);
    if (is(word, SAVE)) {
        add_effect(to, EFFECT_ADD, FP, SP, 0);
        add_effect(to, EFFECT_ADD, I7, O7, 0);
        add_effect(to, EFFECT_CLOBBER, SP, 0, 0);
        add_effect(to, EFFECT_CLOBBER, O7, 0, 0);
    } else if (is(word, RESTORE)) {
        restore_window(to);
    } else if (is(word, OR) && !has_immediate && source == 0) {
        add_effect(to, EFFECT_ADD, target, bit_field(word, 0, 5), 0);
    } else if (is(word, ADD) || is(word, SUB)) {
        add_effect(to, has_immediate ? EFFECT_ADD : EFFECT_CLOBBER, target, source,
                   is(word, SUB) ? -immediate : immediate);
    }
}

static void describe_branch(uint32_t word, uint32_t delayed, struct instruction *to)
{
    unsigned format = bit_field(word, 22, 3);
    bool always = format != 3 && bit_field(word, 25, 4) == 8, annuls = bit_field(word, 29, 1);
    int64_t words = format == 3       ? signed_field(word, 20, 2) * 16384 + bit_field(word, 0, 14)
                    : format % 4 == 1 ? signed_field(word, 0, 19)
                                      : signed_field(word, 0, 22);
    set_flow(to, always ? FLOW_JUMP : FLOW_BRANCH, words * 4);
    if (!annuls)
        describe_data(delayed, to);
    else if (!always && (is(delayed, RESTORE) || is(delayed, SAVE)))
        set_flow(to, FLOW_NEXT, 0); /* the two ways differ in their window: follow only one */
}

static void describe_transfer(uint32_t word, uint32_t delayed, struct instruction *to)
{
    bool is_call = word >> 30 == 1 || (is(word, JMPL) && bit_field(word, 25, 5) == O7);
    bool restores_o7 = is(delayed, OR) && bit_field(delayed, 25, 5) == O7;
    unsigned through = bit_field(word, 14, 5);
    if (is(word, RETURN)) {
        restore_window(to);
        to->flow = FLOW_RETURN;
        return;
    }
    describe_data(delayed, to);
    /* A PLT entry jumps through %g1 or %g5 before a nop, as a switch may: follow neither. */
    if (is(delayed, RESTORE) || (is_call ? restores_o7 : through == O7))
        to->flow = FLOW_RETURN;
    else
        to->flow = is_call ? FLOW_CALL : FLOW_UNKNOWN;
}

bool decode_sparc64(struct bytes code, size_t offset, struct instruction *instruction)
{
    if (offset % 4 || bytes_from(code, offset).size < 4)
        return false;
    uint32_t word = (uint32_t)bytes_uint(code, offset, 4);
    uint32_t delayed = (uint32_t)bytes_uint(code, offset + 4, 4);
    unsigned format = bit_field(word, 22, 3);
    *instruction = (struct instruction){.size = 4};
    if (is((uint32_t)bytes_uint(code, offset - 4, 4), RETURN)) {
        instruction->flow = FLOW_RETURN; /* a sample in its delay slot: the window has moved */
    } else if (word >> 30 == 0 && format % 4 != 0) {
        instruction->size = 8;
        describe_branch(word, delayed, instruction);
    } else if (word >> 30 == 1 || is(word, JMPL) || is(word, RETURN)) {
        instruction->size = 8;
        describe_transfer(word, delayed, instruction);
    } else {
        describe_data(word, instruction);
    }
    return word >> 22 != 0 && bytes_from(code, offset).size >= instruction->size;
}
