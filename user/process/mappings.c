#include "process/mappings.h"

/* Twice the kernel's default limit. Past it, the entries are mostly of code that is long gone. */
#define MAPPING_LIMIT (1 << 17)

static size_t first_ending_after(const struct mappings *mappings, uint64_t address)
{
    size_t low = 0, high = mappings->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (mappings->list.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void mappings_add(struct mappings *mappings, struct mapping mapping)
{
    if (mapping.end <= mapping.start || mappings->list.count >= MAPPING_LIMIT)
        return;
    vec_reserve(&mappings->list, mappings->list.count + 2);
    struct mapping *items = mappings->list.items, pieces[3];
    size_t first = first_ending_after(mappings, mapping.start), last = first, count = 0;
    while (last < mappings->list.count && items[last].start < mapping.end)
        last++;

    if (first < last && items[first].start < mapping.start) {
        pieces[count] = items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < last && items[last - 1].end > mapping.end) {
        pieces[count] = items[last - 1];
        pieces[count].offset += mapping.end - pieces[count].start;
        pieces[count++].start = mapping.end;
    }
    for (size_t i = 0; i < count; i++)
        object_hold(pieces[i].object);
    for (size_t i = first; i < last; i++)
        object_release(items[i].object);
    memmove(items + first + count, items + last, (mappings->list.count - last) * sizeof(*items));
    memcpy(items + first, pieces, count * sizeof(*items));
    mappings->list.count += count - (last - first);
}

void mappings_copy(struct mappings *to, const struct mappings *from)
{
    vec_reserve(&to->list, from->list.count);
    vec_foreach (mapping, &from->list) {
        vec_push(&to->list, *mapping);
        object_hold(mapping->object);
    }
}

void mappings_clear(struct mappings *mappings)
{
    vec_foreach (mapping, &mappings->list)
        object_release(mapping->object);
    vec_free(&mappings->list);
}

struct mapping *mappings_search(struct mappings *mappings, uint64_t address)
{
    size_t position = first_ending_after(mappings, address);
    if (position == mappings->list.count || mappings->list.items[position].start > address)
        return NULL;
    mappings->recent = position;
    return &mappings->list.items[position];
}
