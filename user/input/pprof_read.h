/* Merges a pprof message into a profile. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "input/selection.h"

/* The error gives the cause and the cure, and leaves the file's name to the caller. */
bool pprof_read(struct profile *into, struct bytes message, const struct selection *selection,
                struct error *error);
