/*
 * Rules for code without CFI, read from its instructions: musl, PLT entries, assembly, and most of
 * the C library on sparc64 and riscv64.
 */
#pragma once

#include "object/rule.h"

/*
 * Follows the code from `offset` to a return, noting what happens to the stack on the way. With
 * `after_call`, `offset` is where a call returns to. False if no path shows the caller.
 */
bool infer_rule(const struct arch *arch, struct bytes code, size_t offset, bool after_call,
                struct rule *rule);

/* The rule for a signal trampoline, if `offset` is in one. */
bool infer_signal_rule(const struct arch *arch, struct bytes code, size_t offset,
                       struct rule *rule);

/* Whether a call ends at `offset`. */
bool follows_call(const struct arch *arch, struct bytes code, size_t offset);
