/* Folded stacks: "process;root;...;leaf COUNT". */
#pragma once

#include "output/view.h"

void folded_write(const struct view *view, FILE *stream);
