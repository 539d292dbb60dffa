/* Unwind rules from Go's table, which is right in prologues and present without DWARF. */
#pragma once

#include "object/gopcln.h"
#include "object/rule.h"

/* False if `address` is not in Go code. True with RULE_NONE leaves the step to the frame chain. */
bool go_rule(const struct arch *arch, const struct go_table *table, uint64_t address,
             struct rule *rule);
