/* The z/Architecture instructions that move the stack or leave a function. */
#include "arch/decoders.h"

#define ALWAYS 15
#define LINK 14
#define SP 15

static void branch(struct instruction *to, unsigned condition, int64_t halfwords)
{
    if (condition)
        set_flow(to, condition == ALWAYS ? FLOW_JUMP : FLOW_BRANCH, halfwords * 2);
}

/* lmg and stmg. Of the range, only the frame pointer, the link register and sp matter. */
static void transfer_range(struct instruction *to, enum effect_kind kind, unsigned first,
                           unsigned last, unsigned base, int64_t offset)
{
    static const uint8_t followed[] = {11, LINK, SP};
    add_effect(to, EFFECT_ADD, EXTRA_REGISTER, base, offset); /* the base may be in the range */
    for (size_t i = 0; i < sizeof(followed); i++)
        if (followed[i] >= first && followed[i] <= last)
            add_effect(to, kind, followed[i], EXTRA_REGISTER, (int64_t)(followed[i] - first) * 8);
    /* The saved sp is the one at entry, which lies 120 bytes below the word that holds it. */
    if (kind == EFFECT_LOAD && last == SP)
        add_effect(to, EFFECT_ADD, SP, EXTRA_REGISTER, (int64_t)(SP - first) * 8 - 120);
}

/* `word` holds the instruction in its upper bits, as if each had six bytes. */
static void describe(uint64_t word, struct instruction *to)
{
    unsigned opcode = bit_field(word, 40, 8), first = bit_field(word, 36, 4);
    unsigned second = bit_field(word, 32, 4), base = bit_field(word, 28, 4);
    unsigned extension = bit_field(word, 0, 8);
    int64_t offset = signed_field(word, 8, 8) * 4096 + bit_field(word, 16, 12);
    if (opcode == 0x07 && second == LINK && first)
        to->flow = FLOW_RETURN;
    else if (opcode == 0x00 || (opcode == 0x07 && second && first == ALWAYS))
        to->flow = FLOW_UNKNOWN;
    else if (first == LINK &&
             ((opcode == 0x0d && second) || ((opcode == 0xa7 || opcode == 0xc0) && second == 5)))
        to->flow = FLOW_CALL;
    else if (opcode == 0xa7 && second == 4)
        branch(to, first, signed_field(word, 16, 16));
    else if (opcode == 0xc0 && second == 4)
        branch(to, first, signed_field(word, 0, 32));
    else if (opcode == 0xa7 && second == 0xb)
        add_effect(to, EFFECT_ADD, first, first, signed_field(word, 16, 16));
    else if (opcode == 0x41 || (opcode == 0xe3 && extension == 0x71))
        add_effect(to, EFFECT_ADD, first, second ? NO_REGISTER : base,
                   opcode == 0x41 ? bit_field(word, 16, 12) : offset);
    else if (opcode == 0xe3 && (extension == 0x04 || extension == 0x24))
        add_effect(to, extension == 0x04 ? EFFECT_LOAD : EFFECT_STORE, first,
                   second ? NO_REGISTER : base, offset);
    else if (opcode == 0xeb && (extension == 0x04 || extension == 0x24))
        transfer_range(to, extension == 0x04 ? EFFECT_LOAD : EFFECT_STORE, first, second, base,
                       offset);
    else if (word >> 32 == 0xb904) /* lgr */
        add_effect(to, EFFECT_ADD, bit_field(word, 20, 4), bit_field(word, 16, 4), 0);
    else if (word >> 32 == 0xb3cd || word >> 33 == 0xb908 >> 1) /* lgdr, agr, sgr */
        add_effect(to, EFFECT_CLOBBER, bit_field(word, 20, 4), 0, 0);
}

/* larl %r1,SLOT; lg %r1,0(%r1); br %r1 */
static bool ends_plt_entry(struct bytes code, size_t offset)
{
    return bytes_uint(code, offset - 12, 2) == 0xc010 &&
           bytes_uint(code, offset - 6, 8) == 0xe3101000000407f1;
}

bool decode_s390x(struct bytes code, size_t offset, struct instruction *instruction)
{
    static const uint8_t sizes[] = {2, 4, 4, 6};
    uint8_t size = sizes[bytes_uint(code, offset, 1) >> 6];
    if (offset % 2 || bytes_from(code, offset).size < size)
        return false;
    uint64_t word = 0;
    for (unsigned at = 0; at < size && at < 6; at += 2)
        word |= bytes_uint(code, offset + at, 2) << (32 - at * 8);
    *instruction = (struct instruction){.size = size};
    describe(word, instruction);
    if (ends_plt_entry(code, offset))
        instruction->flow = FLOW_RETURN;
    return true;
}
