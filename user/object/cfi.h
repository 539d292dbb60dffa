/* Replays an FDE's instructions up to one address. */
#pragma once

#include "object/fde.h"
#include "object/rule.h"

/* False if the instructions are damaged or give no CFA. */
bool cfi_rule(const struct arch *arch, const struct fde *fde, uint64_t address, struct rule *rule);
