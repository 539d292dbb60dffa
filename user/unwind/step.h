/* The two ways from a frame's registers to its caller's. Neither changes them when it fails. */
#pragma once

#include "object/rule.h"
#include "unwind/registers.h"

/* `*is_proven` turns false if the step had to take the frame register for a frame pointer. */
enum fetch step_by_rule(const struct rule *rule, struct registers *registers,
                        struct stack_memory *memory, bool *is_proven);

/* At the chain's end, the pc becomes 0. */
enum fetch step_by_chain(struct registers *registers, struct stack_memory *memory);
