/* The DWARF expressions that CFI may hold: PLT entries, signal frames, realigned stacks. */
#pragma once

#include "unwind/registers.h"

/* `block` starts with the expression's length. `cfa`, unless NULL, is pushed first. */
enum fetch expression_evaluate(struct bytes block, const struct registers *registers,
                               struct stack_memory *memory, const uint64_t *cfa, uint64_t *result);
