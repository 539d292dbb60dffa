/* This process's capabilities. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>

#define CAPABILITY_BIT(number) (UINT64_C(1) << (number))

bool has_capability(unsigned number);
/* Gives up every other one, for good, and for the programs that it runs too. */
bool keep_only_capabilities(uint64_t kept);
