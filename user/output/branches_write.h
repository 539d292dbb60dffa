/* Branch records as a table, and for profile-guided optimisation of the main program. */
#pragma once

#include "output/view.h"

void branches_write_table(const struct view *view, FILE *stream);
/* For `llvm-profgen --unsymbolized-profile`. */
void branches_write_profgen(const struct view *view, FILE *stream);
/* For `perf2bolt -pa`. */
void branches_write_bolt(const struct view *view, FILE *stream);
