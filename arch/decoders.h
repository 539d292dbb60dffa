/* Each architecture's `decode`, for its descriptor. */
#pragma once

#include "arch/arch.h"

typedef bool decoder(struct bytes code, size_t offset, struct instruction *instruction);

decoder decode_x86_64, decode_i386, decode_arm64, decode_s390x, decode_sparc64, decode_ppc64le,
    decode_riscv64;

static inline uint32_t bit_field(uint64_t word, unsigned lowest, unsigned count)
{
    return (uint32_t)(word >> lowest & ((UINT64_C(1) << count) - 1));
}

static inline int64_t signed_field(uint64_t word, unsigned lowest, unsigned count)
{
    return sign_extend(word >> lowest, count);
}

static inline void set_flow(struct instruction *instruction, enum flow flow, int64_t target)
{
    instruction->flow = flow;
    instruction->target = target;
}
