/* Hardware branch records, as perf's ABI has them. */
#pragma once

#include "base/bytes.h"
#include "base/units.h"

#define BRANCH_ENTRY_BYTES 24

struct branch {
    uint64_t from, to;
    bool is_mispredicted;
    unsigned type, new_type;
};

/* The entry at `position`, of a machine with the byte order of `entries`. The newest is first. */
struct branch branch_at(struct bytes entries, size_t position);
/* Its name, or its number if a newer kernel has sent one that we do not know. */
struct short_text branch_type_name(unsigned type, unsigned new_type);
/* Whether the code before and after it may not have run in a straight line. */
bool branch_may_interrupt(struct branch branch);

/* Reads a list of perf's names, such as "any_call,u", into PERF_SAMPLE_BRANCH_ bits. */
bool branch_filter_parse(const char *text, uint64_t *filter);
