/* Tables for people: top functions, the call tree, hot source lines. */
#pragma once

#include "output/view.h"

void text_write(const struct view *view, FILE *stream);
