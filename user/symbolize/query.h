/* The addresses to name in one file. They are sorted, so each table is read in one pass. */
#pragma once

#include "base/alloc.h"

#include <stdint.h>

#define INLINE_DEPTH_LIMIT 128

struct query {
    uint64_t address;
    uint32_t location;

    /* The best symbol so far. */
    const char *symbol;
    uint64_t symbol_start;
    bool is_plt;
    int symbol_rank;
};

typedef VEC(struct query) query_list;

/* The first at or after `address`. It may be the end of the list. */
static inline struct query *queries_from(const query_list *queries, uint64_t address)
{
    size_t low = 0, high = queries->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (queries->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return queries->items + low;
}

#define queries_within(query, queries, start, end)                                                 \
    for (struct query *query = queries_from(queries, start);                                       \
         query < (queries)->items + (queries)->count && query->address < (end); query++)
