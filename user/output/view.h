/* What a writer is asked to show. */
#pragma once

#include "output/comparison.h"

#include <stdio.h>

struct view {
    struct profile *profile;
    size_t type;
    bool type_was_chosen; /* else folded stacks count samples where they can */
    const char *title;
    enum {
        TEXT_FUNCTIONS,
        TEXT_TREE,
        TEXT_LINES,
        TEXT_BRANCHES
    } text;
    size_t row_limit;                    /* 0 is none */
    const struct comparison *comparison; /* that `profile` belongs to; may be NULL */
};
