/* Merges folded stacks into a profile. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "input/selection.h"

/* Whether the first line that is not blank or a comment could be a stack and its count. */
bool folded_is_likely(struct bytes text);
bool folded_read(struct profile *into, struct bytes text, const struct selection *selection,
                 struct error *error);
