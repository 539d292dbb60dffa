/* Hashing, and the two hash tables that everything else is built from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    __uint128_t product = (__uint128_t)(hash ^ value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *bytes, size_t size);

/*
 * An index over items that live in the caller's array, known by non-zero ids. All zeros is empty.
 *
 *     struct index_search search = index_search(&index, hash);
 *     for (uint32_t id; (id = index_next(&search));)
 *         if (items[id] is the one)
 *             return id;
 *     index_add(&index, hash, new_id);
 */
struct index {
    struct index_slot {
        uint32_t hash, id;
    } * slots;
    uint32_t mask, count;
};

struct index_search {
    const struct index *index;
    uint32_t hash, position;
};

static inline struct index_search index_search(const struct index *index, uint64_t hash)
{
    return (struct index_search){index, (uint32_t)hash, (uint32_t)hash};
}

static inline uint32_t index_next(struct index_search *search)
{
    const struct index *index = search->index;
    while (index->slots) {
        struct index_slot slot = index->slots[search->position++ & index->mask];
        if (!slot.id || slot.hash == search->hash)
            return slot.id;
    }
    return 0;
}

void index_add(struct index *index, uint64_t hash, uint32_t id);
void index_free(struct index *index);

/* A map from numbers to pointers that are not NULL. All zeros is empty. */
struct map {
    struct map_slot {
        uint64_t key;
        void *value;
    } * slots;
    size_t mask, count;
};

static inline void *map_get(const struct map *map, uint64_t key)
{
    if (!map->slots)
        return NULL;
    for (size_t position = hash_mix(0, key);; position++) {
        const struct map_slot *slot = &map->slots[position & map->mask];
        if (!slot->value || slot->key == key)
            return slot->value;
    }
}

void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);
/* Steps through the values, from *cursor = 0 until NULL. The map must not change meanwhile. */
void *map_next(const struct map *map, size_t *cursor);
void map_free(struct map *map);
