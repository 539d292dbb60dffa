/* A still flame graph. */
#pragma once

#include "output/view.h"

void svg_write(const struct view *view, FILE *stream);
