/* The Power instructions that move the stack or leave a function. */
#include "arch/decoders.h"

#define LINK EXTRA_REGISTER
#define NEVER_FALLS_THROUGH 0x14

static void describe_flow(uint32_t word, struct instruction *to)
{
    unsigned opcode = word >> 26, extension = bit_field(word, 1, 10);
    bool always = (bit_field(word, 21, 5) & NEVER_FALLS_THROUGH) == NEVER_FALLS_THROUGH;
    if (opcode == 19 && extension != 16 && extension != 528)
        return;
    if (word & 1)
        to->flow = FLOW_CALL;
    else if (opcode == 18)
        set_flow(to, FLOW_JUMP, signed_field(word, 2, 24) * 4);
    else if (opcode == 16)
        set_flow(to, always ? FLOW_JUMP : FLOW_BRANCH, signed_field(word, 2, 14) * 4);
    else if (extension == 16)
        to->flow = FLOW_RETURN;
    else if (always)
        to->flow = FLOW_UNKNOWN;
}

static void describe_data(uint32_t word, struct instruction *to)
{
    unsigned opcode = word >> 26, extension = bit_field(word, 1, 10);
    unsigned first = bit_field(word, 21, 5), second = bit_field(word, 16, 5);
    unsigned base = second ? second : NO_REGISTER;
    if (opcode == 14) {
        add_effect(to, EFFECT_ADD, first, base, signed_field(word, 0, 16));
    } else if ((opcode == 58 || opcode == 62) && !(word & 2)) { /* ld, ldu, std, stdu */
        int64_t offset = signed_field(word, 2, 14) * 4;
        add_effect(to, opcode == 58 ? EFFECT_LOAD : EFFECT_STORE, first, base, offset);
        if (word & 1)
            add_effect(to, EFFECT_ADD, base, base, offset);
    } else if ((word & 0xfc1fffff) == 0x7c0802a6) { /* mflr */
        add_effect(to, EFFECT_ADD, first, LINK, 0);
    } else if ((word & 0xfc1fffff) == 0x7c0803a6) { /* mtlr */
        add_effect(to, EFFECT_ADD, LINK, first, 0);
    } else if (opcode == 31 && extension == 444 && first == bit_field(word, 11, 5)) { /* mr */
        add_effect(to, EFFECT_ADD, second, first, 0);
    } else if (opcode == 31 && (extension == 181 || extension == 266)) { /* stdux, add */
        add_effect(to, EFFECT_CLOBBER, extension == 181 ? second : first, 0, 0);
    }
}

bool decode_ppc64le(struct bytes code, size_t offset, struct instruction *instruction)
{
    uint32_t word = (uint32_t)bytes_uint(code, offset, 4), opcode = word >> 26;
    *instruction = (struct instruction){.size = opcode == 1 ? 8 : 4}; /* 1 is a prefix */
    if (opcode == 16 || opcode == 18 || opcode == 19)
        describe_flow(word, instruction);
    else
        describe_data(word, instruction);
    /* A traceback table, which follows a function, starts with a zero. */
    return offset % 4 == 0 && word != 0;
}
