/* What a writer is asked to show. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

struct view {
    struct profile *profile;
    size_t type;
    bool type_was_chosen; /* else folded stacks count samples where they can */
    const char *title;
    enum { TEXT_FUNCTIONS, TEXT_TREE, TEXT_LINES, TEXT_BRANCHES } text;
    size_t row_limit;         /* 0 is none */
    struct profile *baseline; /* to compare with; may be NULL */
    size_t baseline_type;
};
