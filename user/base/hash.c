#include "base/hash.h"

#include "base/alloc.h"

#include <string.h>

#define FIRST_SIZE 16

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *next = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
        memcpy(&word, next, sizeof(word));
        hash = hash_mix(hash, word);
    }
    word = 0;
    if (size)
        memcpy(&word, next, size);
    return hash_mix(hash, word);
}

static bool crowded(size_t count, size_t mask)
{
    return count * 3 >= mask * 2;
}

static void index_place(struct index *index, struct index_slot slot)
{
    uint32_t position = slot.hash;
    while (index->slots[position & index->mask].id)
        position++;
    index->slots[position & index->mask] = slot;
}

void index_add(struct index *index, uint64_t hash, uint32_t id)
{
    if (!index->slots || crowded(index->count, index->mask)) {
        struct index old = *index;
        index->mask = old.slots ? old.mask * 2 + 1 : FIRST_SIZE - 1;
        index->slots = xcalloc((size_t)index->mask + 1, sizeof(*index->slots));
        for (size_t i = 0; old.slots && i <= old.mask; i++)
            if (old.slots[i].id)
                index_place(index, old.slots[i]);
        free(old.slots);
    }
    index_place(index, (struct index_slot){(uint32_t)hash, id});
    index->count++;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}

/* The slot that holds `key`, or the free one where it belongs. */
static struct map_slot *map_slot(const struct map *map, uint64_t key)
{
    for (size_t position = hash_mix(0, key);; position++) {
        struct map_slot *slot = &map->slots[position & map->mask];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

void map_put(struct map *map, uint64_t key, void *value)
{
    if (!map->slots || crowded(map->count, map->mask)) {
        struct map old = *map;
        map->mask = old.slots ? old.mask * 2 + 1 : FIRST_SIZE - 1;
        map->slots = xcalloc(map->mask + 1, sizeof(*map->slots));
        for (size_t i = 0; old.slots && i <= old.mask; i++)
            if (old.slots[i].value)
                *map_slot(map, old.slots[i].key) = old.slots[i];
        free(old.slots);
    }
    struct map_slot *slot = map_slot(map, key);
    map->count += !slot->value;
    *slot = (struct map_slot){key, value};
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;
    struct map_slot *slot = map_slot(map, key);
    slot->value = NULL;
    map->count--;
    /* The slots after the gap may have probed past it: place them again. */
    for (size_t position = (size_t)(slot - map->slots) + 1;; position++) {
        struct map_slot moved = map->slots[position & map->mask];
        if (!moved.value)
            return;
        map->slots[position & map->mask].value = NULL;
        *map_slot(map, moved.key) = moved;
    }
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (map->slots && *cursor <= map->mask) {
        void *value = map->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
