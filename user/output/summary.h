/* The one screen that ends a recording. */
#pragma once

#include "output/format.h"
#include "output/stats.h"

void summary_write_findings(const struct view *view, const struct run_stats *stats,
                            const struct recorder *recorder, bool was_named, FILE *stream);
void summary_write_cost(const struct run_stats *stats, FILE *stream);
void summary_write_files(const output_list *outputs, FILE *stream);
