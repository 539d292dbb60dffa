/* The executable parts of one address space. */
#pragma once

#include "object/object.h"

struct mapping {
    uint64_t start, end, offset;
    struct object *object; /* NULL for code that is in no file */
    uint64_t made_at;      /* by the monotonic clock */
    uint64_t bias;         /* address - bias is the file's own address */
    bool is_ready;         /* its file was sought, and `bias` is set */
};

struct mappings {
    VEC(struct mapping) list; /* sorted, and never overlapping */
    size_t recent;
};

/* Replaces what it overlaps, since perf has no record for munmap. Holds the object. */
void mappings_add(struct mappings *mappings, struct mapping mapping);
void mappings_copy(struct mappings *to, const struct mappings *from);
void mappings_clear(struct mappings *mappings);
struct mapping *mappings_search(struct mappings *mappings, uint64_t address);

static inline struct mapping *mappings_find(struct mappings *mappings, uint64_t address)
{
    if (mappings->recent < mappings->list.count) {
        struct mapping *recent = &mappings->list.items[mappings->recent];
        if (address >= recent->start && address < recent->end)
            return recent;
    }
    return mappings_search(mappings, address);
}
