/* Go's own table of functions, lines and frame sizes (Go 1.18 and later). Stripping keeps it. */
#pragma once

#include "object/image.h"

struct go_table {
    struct bytes names, units, files, values, functions;
    struct bytes inline_trees; /* empty if the module's data was not found */
    uint64_t text, function_count;
    unsigned quantum;
    bool has_start_line; /* from Go 1.20 */
};

struct go_function {
    uint64_t entry;
    const char *name;
    bool is_top_frame, writes_sp;
    struct bytes record;
};

struct go_line {
    const char *function, *file;
    uint32_t line;
};

/* Reads the table's header. The caller sets `text` if the header leaves it 0. */
bool go_table_parse(struct go_table *table, struct bytes pclntab);
bool go_table_find(struct go_table *table, struct image *image);

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);
/* How far sp has moved since the function's entry. Negative if the table does not tell. */
int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
                      uint64_t address);
/* The calls at `address`, the innermost inlined one first. Returns their number. */
size_t go_lines(const struct go_table *table, const struct go_function *function, uint64_t address,
                struct go_line *lines, size_t limit);
