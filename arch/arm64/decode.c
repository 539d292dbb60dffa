/* The A64 instructions that move the stack or leave a function. */
#include "arch/decoders.h"

#define SP 31

/* Where an instruction moves data, number 31 is the zero register and not sp. */
static unsigned data_register(uint32_t word, unsigned lowest)
{
    unsigned number = bit_field(word, lowest, 5);
    return number == SP ? NO_REGISTER : number;
}

static bool describe_flow(uint32_t word, struct instruction *to)
{
    unsigned through = bit_field(word, 5, 5), operation = bit_field(word, 21, 3);
    if ((word & 0x7c000000) == 0x14000000)
        set_flow(to, word >> 31 ? FLOW_CALL : FLOW_JUMP, signed_field(word, 0, 26) * 4);
    else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000)
        set_flow(to, FLOW_BRANCH, signed_field(word, 5, 19) * 4);
    else if ((word & 0x7e000000) == 0x36000000)
        set_flow(to, FLOW_BRANCH, signed_field(word, 5, 14) * 4);
    else if (word >> 25 == 0x6b && operation == 1)
        to->flow = FLOW_CALL;
    /* x16 and x17 are for PLT entries and tail calls; 31 stands in retaa and retab. */
    else if (word >> 25 == 0x6b && (operation == 2 ? through >= 30 : through / 2 == 8))
        to->flow = FLOW_RETURN;
    else if (word >> 25 == 0x6b || word >> 21 == 0x6a1 || word >> 16 == 0)
        to->flow = FLOW_UNKNOWN; /* br, brk, udf */
    return to->flow != FLOW_NEXT;
}

/* `indexing`: 1 moves the base afterwards, 3 before. */
static void transfer(uint32_t word, struct instruction *to, bool is_pair, bool moves_words,
                     unsigned indexing, int64_t offset)
{
    unsigned base = bit_field(word, 5, 5);
    enum effect_kind kind = bit_field(word, 22, 1) ? EFFECT_LOAD : EFFECT_STORE;
    int64_t at = indexing == 1 ? 0 : offset;
    if (moves_words)
        add_effect(to, kind, data_register(word, 0), base, at);
    if (moves_words && is_pair)
        add_effect(to, kind, data_register(word, 10), base, at + 8);
    if (indexing & 1)
        add_effect(to, EFFECT_ADD, base, base, offset);
}

static void describe_data(uint32_t word, struct instruction *to)
{
    bool is_vector = bit_field(word, 26, 1);
    unsigned target = bit_field(word, 0, 5), size = word >> 30;
    if ((word & 0xbf800000) == 0x91000000) {
        int64_t amount = (int64_t)bit_field(word, 10, 12) << (bit_field(word, 22, 1) ? 12 : 0);
        add_effect(to, EFFECT_ADD, target, bit_field(word, 5, 5), size & 1 ? -amount : amount);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) {
        add_effect(to, EFFECT_ADD, data_register(word, 0), data_register(word, 16), 0);
    } else if ((word & 0x3a000000) == 0x28000000) {
        unsigned scale = is_vector ? 4U << size : size == 2 ? 8 : 4;
        transfer(word, to, true, !is_vector && size == 2, bit_field(word, 23, 2),
                 signed_field(word, 15, 7) * scale);
    } else if ((word & 0xff800000) == 0xf9000000) {
        transfer(word, to, false, true, 0, (int64_t)bit_field(word, 10, 12) * 8);
    } else if ((word & 0x3b200000) == 0x38000000) {
        transfer(word, to, false, (word & 0xff800000) == 0xf8000000, bit_field(word, 10, 2),
                 signed_field(word, 12, 9));
    } else if ((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000 ||
               (word & 0xffa0f800) == 0x04205000) {
        add_effect(to, EFFECT_CLOBBER, target, 0, 0); /* add or sub of a register, and, addvl */
    }
}

bool decode_arm64(struct bytes code, size_t offset, struct instruction *instruction)
{
    if (offset % 4 || bytes_from(code, offset).size < 4)
        return false;
    uint32_t word = (uint32_t)bytes_uint(code, offset, 4);
    *instruction = (struct instruction){.size = 4};
    if (!describe_flow(word, instruction))
        describe_data(word, instruction);
    return true;
}
