/* The RV64GC instructions that move the stack or leave a function. */
#include "arch/decoders.h"

#define RA 1
#define SP 2
#define T1 6  /* tail calls go through it */
#define T3 28 /* and PLT entries through this */

static unsigned source(unsigned number)
{
    return number ? number : ZERO_REGISTER;
}

/* An immediate whose bits are scattered: `places` tells where each goes, from bit `top` down. */
static int64_t gather(uint32_t word, unsigned top, const int8_t *places, size_t count,
                      unsigned signed_bits)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        if (places[i] >= 0)
            value |= (uint64_t)(word >> (top - i) & 1) << places[i];
    return signed_bits ? sign_extend(value, signed_bits) : (int64_t)value;
}

#define COMPRESSED(word, signed_bits, ...)                                                         \
    gather(word, 12, (const int8_t[]){__VA_ARGS__}, sizeof((const int8_t[]){__VA_ARGS__}),         \
           signed_bits)

static void jump_through(struct instruction *to, unsigned link, unsigned through)
{
    if (link == RA)
        to->flow = FLOW_CALL;
    else
        to->flow = through == RA || through == T1 || (link == T1 && through == T3) ? FLOW_RETURN
                                                                                   : FLOW_UNKNOWN;
}

static void describe_full(uint32_t word, struct instruction *to)
{
    unsigned opcode = bit_field(word, 0, 7), function = bit_field(word, 12, 3);
    unsigned target = bit_field(word, 7, 5), first = bit_field(word, 15, 5);
    unsigned second = bit_field(word, 20, 5);
    int64_t sign = signed_field(word, 31, 1), immediate = signed_field(word, 20, 12);
    if (opcode == 0x6f)
        set_flow(to,
                 target == RA ? FLOW_CALL
                 : target     ? FLOW_UNKNOWN
                              : FLOW_JUMP,
                 sign * (1 << 20) + (word & 0xff000) + (bit_field(word, 20, 1) << 11) +
                     (bit_field(word, 21, 10) << 1));
    else if (opcode == 0x67)
        jump_through(to, target, first);
    else if (opcode == 0x63)
        set_flow(to, FLOW_BRANCH,
                 sign * 4096 + (bit_field(word, 7, 1) << 11) + (bit_field(word, 25, 6) << 5) +
                     (bit_field(word, 8, 4) << 1));
    else if (word == 0x00100073) /* ebreak */
        to->flow = FLOW_UNKNOWN;
    else if ((opcode == 0x13 || opcode == 0x1b) && function == 0)
        add_effect(to, EFFECT_ADD, target, source(first), immediate);
    else if (opcode == 0x37)
        add_effect(to, EFFECT_ADD, target, ZERO_REGISTER, signed_field(word, 12, 20) * 4096);
    else if (opcode == 0x33 && function == 0 && word >> 25 == 0)
        add_effect(to, EFFECT_ADD_REGISTER, target, source(first), source(second));
    else if (opcode == 0x03 && function == 3)
        add_effect(to, EFFECT_LOAD, target, source(first), immediate);
    else if (opcode == 0x23 && function == 3)
        add_effect(to, EFFECT_STORE, second, source(first),
                   signed_field(word, 25, 7) * 32 + target);
    else if (opcode == 0x03 || opcode == 0x17 || (opcode & 0x57) == 0x13)
        add_effect(to, EFFECT_CLOBBER, target, 0, 0);
}

static void describe_compressed(uint32_t word, struct instruction *to)
{
    unsigned target = bit_field(word, 7, 5), second = bit_field(word, 2, 5);
    unsigned short_target = 8 + second % 8;
    int64_t small = signed_field(word, 12, 1) * 32 + second;
    switch (bit_field(word, 0, 2) * 8 + bit_field(word, 13, 3)) {
    case 0: /* c.addi4spn */
        add_effect(to, EFFECT_ADD, short_target, SP, COMPRESSED(word, 0, 5, 4, 9, 8, 7, 6, 2, 3));
        break;
    case 2: /* c.lw */
    case 3: /* c.ld */
        add_effect(to, EFFECT_CLOBBER, short_target, 0, 0);
        break;
    case 8: /* c.addi */
    case 9: /* c.addiw */
        add_effect(to, EFFECT_ADD, target, source(target), small);
        break;
    case 10: /* c.li */
        add_effect(to, EFFECT_ADD, target, ZERO_REGISTER, small);
        break;
    case 11: /* c.addi16sp, c.lui */
        add_effect(to, EFFECT_ADD, target, target == SP ? SP : ZERO_REGISTER,
                   target == SP ? COMPRESSED(word, 10, 9, -1, -1, -1, -1, -1, 4, 6, 8, 7, 5)
                                : small * 4096);
        break;
    case 12: /* arithmetic */
        add_effect(to, EFFECT_CLOBBER, 8 + target % 8, 0, 0);
        break;
    case 13: /* c.j */
        set_flow(to, FLOW_JUMP, COMPRESSED(word, 12, 11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5));
        break;
    case 14: /* c.beqz */
    case 15: /* c.bnez */
        set_flow(to, FLOW_BRANCH, COMPRESSED(word, 9, 8, 4, 3, -1, -1, -1, 7, 6, 2, 1, 5));
        break;
    case 16: /* c.slli */
    case 18: /* c.lwsp */
        add_effect(to, EFFECT_CLOBBER, target, 0, 0);
        break;
    case 19: /* c.ldsp */
        add_effect(to, EFFECT_LOAD, target, SP,
                   COMPRESSED(word, 0, 5, -1, -1, -1, -1, -1, 4, 3, 8, 7, 6));
        break;
    case 20: /* c.mv, c.add, c.jr, c.jalr, c.ebreak */
        if (second)
            add_effect(to, EFFECT_ADD_REGISTER, target, second,
                       bit_field(word, 12, 1) ? target : ZERO_REGISTER);
        else
            jump_through(to, target ? bit_field(word, 12, 1) : 0, target);
        break;
    case 23: /* c.sdsp */
        add_effect(to, EFFECT_STORE, second, SP, COMPRESSED(word, 0, 5, 4, 3, 8, 7, 6));
        break;
    default:
        break;
    }
}

bool decode_riscv64(struct bytes code, size_t offset, struct instruction *instruction)
{
    uint32_t half = (uint32_t)bytes_uint(code, offset, 2);
    *instruction = (struct instruction){.size = half % 4 == 3 ? 4 : 2};
    if (offset % 2 || !half || bytes_from(code, offset).size < instruction->size)
        return false;
    if (instruction->size == 4)
        describe_full((uint32_t)bytes_uint(code, offset, 4), instruction);
    else
        describe_compressed(half, instruction);
    return true;
}
