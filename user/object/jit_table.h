/* Names of generated code. Newer code replaces whatever it overlaps. */
#pragma once

#include "base/bytes.h"

#define JIT_NAME_LIMIT 512
#define JIT_TABLE_BYTES_LIMIT (64 << 20)

struct jit_table {
    void *tree;
    size_t bytes;
};

void jit_table_add(struct jit_table *table, uint64_t start, uint64_t size, const char *name,
                   size_t name_length);
const char *jit_table_name(const struct jit_table *table, uint64_t address);
void jit_table_free(struct jit_table *table);

/*
 * The two formats that runtimes write. Each takes the file's next bytes, which start at `position`,
 * and returns how far to move on: it leaves a cut-off entry for next time, and may skip past the
 * end.
 */
uint64_t parse_perf_map(struct jit_table *table, struct bytes text, uint64_t position);
uint64_t parse_jitdump(struct jit_table *table, struct bytes records, uint64_t position);
