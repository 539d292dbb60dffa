/*
 * Branch records in a profile. A branch is a stack of two locations, from and then to, labelled
 * with its type. A range that ran in a straight line is one of its first and last instruction.
 */
#pragma once

#include "process/process.h"
#include "profile/builder.h"

#define BRANCH_TYPE_LABEL "branch_type"

/* The positions of the value types, after the samples and their event. */
enum {
    VALUE_BRANCHES = 2,
    VALUE_MISPREDICTS,
    VALUE_RANGES
};

void branches_add_types(struct profile *profile);
bool has_branches(const struct profile *profile);
/* `entries` are one sample's, taken with `filter`. */
void branches_count(struct builder *builder, struct process_view *view, struct bytes entries,
                    uint64_t filter);
