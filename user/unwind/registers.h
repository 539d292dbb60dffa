/* One frame's registers. A saved register is read from the stack only if it is needed. */
#pragma once

#include "unwind/memory.h"

struct registers {
    uint64_t pc;
    uint64_t known;     /* a bit for each register */
    uint64_t in_memory; /* for these, `values` holds the address */
    uint64_t values[ARCH_REGISTERS];
};

enum fetch {
    FETCH_OK,
    FETCH_UNKNOWN,    /* a register was lost on the way here, or the rule makes no sense */
    FETCH_NOT_COPIED, /* the value lies in memory that the sample lacks */
};

static inline void register_set(struct registers *registers, unsigned number, uint64_t value,
                                bool is_address)
{
    if (number >= ARCH_REGISTERS)
        return;
    uint64_t bit = REGISTER_BIT(number);
    registers->values[number] = value;
    registers->known |= bit;
    registers->in_memory = is_address ? registers->in_memory | bit : registers->in_memory & ~bit;
}

static inline enum fetch fetch_word(struct stack_memory *memory, uint64_t address, uint64_t *value)
{
    return stack_memory_read(memory, address, memory->arch->word_size, value) ? FETCH_OK
                                                                              : FETCH_NOT_COPIED;
}

static inline enum fetch register_get(const struct registers *registers,
                                      struct stack_memory *memory, unsigned number, uint64_t *value)
{
    const struct arch *arch = memory->arch;
    if (number >= ARCH_REGISTERS)
        return FETCH_UNKNOWN;
    if (arch->window_registers & REGISTER_BIT(number)) {
        uint64_t slot = number - (unsigned)__builtin_ctzll(arch->window_registers);
        return fetch_word(
            memory, registers->values[arch->sp] + (uint64_t)arch->stack_bias + slot * 8, value);
    }
    if (!(registers->known & REGISTER_BIT(number)))
        return FETCH_UNKNOWN;
    *value = registers->values[number];
    return registers->in_memory & REGISTER_BIT(number) ? fetch_word(memory, *value, value)
                                                       : FETCH_OK;
}
