/* Names of kernel addresses. */
#pragma once

#include "capture/program.h"
#include "object/jit_table.h"
#include "symbolize/query.h"

/* `loaded` holds the code that came during the recording. The caller frees each `symbol`. */
void kernel_match(const struct program *program, const struct jit_table *loaded,
                  query_list *queries);
