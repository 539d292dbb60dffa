/* How to get from a frame to its caller, whatever format told it. */
#pragma once

#include "arch/arch.h"

#define CFA_REGISTER 0xfd

enum place_kind {
    PLACE_UNKNOWN,
    PLACE_VALUE,  /* base + offset */
    PLACE_MEMORY, /* the word at base + offset */
    PLACE_EXPRESSION_VALUE,
    PLACE_EXPRESSION_MEMORY,
};

/* Where a value of the caller is. An expression lies at `offset` in the rule's `expressions`. */
struct place {
    uint8_t kind, base;
    uint16_t subject; /* the caller's register */
    int32_t offset;
};

enum rule_kind {
    RULE_NONE, /* nothing is known: only the frame chain can lead on */
    RULE_STEP,
    RULE_ROOT, /* the outermost frame */
    /* Go functions that change stacks. The places hold for the stack that they were called on. */
    RULE_GO_TO_SYSTEM_STACK,
    RULE_GO_MORESTACK,
    RULE_GO_CALLBACK,
};

enum rule_flag {
    RULE_INTERRUPTED = 1 << 0,  /* the caller did not call: its pc is exact */
    RULE_INFERRED = 1 << 1,     /* read from the instructions, for want of CFI */
    RULE_GO_SCHEDULER = 1 << 2, /* from here on the thread's goroutine may be another one */
};

struct rule {
    struct bytes expressions;
    uint8_t kind, flags;
    uint16_t count;
    struct place cfa, return_address;
    struct place saved[ARCH_REGISTERS]; /* a stored rule has room for only `count` */
};

static inline size_t rule_size(const struct rule *rule)
{
    return offsetof(struct rule, saved) + rule->count * sizeof(struct place);
}

static inline struct place place_at(enum place_kind kind, unsigned base, int64_t offset)
{
    if (offset != (int32_t)offset)
        return (struct place){PLACE_UNKNOWN};
    return (struct place){(uint8_t)kind, (uint8_t)base, 0, (int32_t)offset};
}

static inline void rule_save(struct rule *rule, unsigned subject, struct place place)
{
    place.subject = (uint16_t)subject;
    rule->saved[rule->count++] = place;
}

/* The register that DWARF calls `column`, or NO_REGISTER if we do not follow it. */
static inline unsigned register_of_column(const struct arch *arch, uint64_t column)
{
    if (column == arch->link_column)
        return arch->link_register;
    return column < EXTRA_REGISTER ? (unsigned)column : NO_REGISTER;
}
