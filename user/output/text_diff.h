/* The table of what changed between two profiles. */
#pragma once

#include "output/view.h"

void text_diff_write(const struct view *view, FILE *stream);

/* The largest real growth of a function, in percent of the whole before. Gives its name. */
double largest_growth(const struct comparison *comparison, const char **name);
