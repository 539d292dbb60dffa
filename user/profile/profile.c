#include "profile/profile.h"

#include "base/text.h"
#include "object/object.h"

#include <inttypes.h>
#include <stdio.h>

#define STRING_LIMIT 16384

/* Returns from the calling function if `table` has an entry `id` for which `is_same` holds. */
#define return_if_found(table, hash, is_same)                                                      \
    do {                                                                                           \
        struct index_search search = index_search(&(table)->index, hash);                          \
        for (uint32_t id; (id = index_next(&search));)                                             \
            if (is_same)                                                                           \
                return id;                                                                         \
    } while (0)

#define return_added(table, hash, ...)                                                             \
    do {                                                                                           \
        index_add(&(table)->index, hash, (uint32_t)(table)->count);                                \
        vec_push(table, __VA_ARGS__);                                                              \
        return (uint32_t)(table)->count - 1;                                                       \
    } while (0)

#define table_free(table)                                                                          \
    do {                                                                                           \
        index_free(&(table)->index);                                                               \
        vec_free(table);                                                                           \
    } while (0)

struct profile *profile_create(void)
{
    struct profile *profile = xcalloc(1, sizeof(*profile));
    vec_push(&profile->strings, xstrdup(""));
    vec_push(&profile->mappings, (struct profile_mapping){0});
    vec_push(&profile->functions, (struct function){0});
    vec_push(&profile->locations, (struct location){0});
    vec_push(&profile->stacks, (struct stack){0});
    vec_push(&profile->label_sets, (struct label_set){0});
    vec_push(&profile->samples, (struct sample){0});
    vec_reserve(&profile->lines, 1);
    vec_reserve(&profile->labels, 1);
    return profile;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    vec_foreach (string, &profile->strings)
        free(*string);
    vec_foreach (mapping, &profile->mappings)
        object_release(mapping->object);
    table_free(&profile->strings);
    table_free(&profile->mappings);
    table_free(&profile->functions);
    table_free(&profile->locations);
    table_free(&profile->stacks);
    table_free(&profile->label_sets);
    table_free(&profile->samples);
    vec_free(&profile->lines);
    vec_free(&profile->labels);
    vec_free(&profile->values);
    vec_free(&profile->comments);
    free(profile);
}

static uint32_t intern_printable(struct profile *profile, const char *text, size_t length)
{
    uint64_t hash = hash_bytes(text, length);
    char **strings = profile->strings.items;
    return_if_found(&profile->strings, hash,
                    strncmp(strings[id], text, length) == 0 && !strings[id][length]);
    return_added(&profile->strings, hash, xstrndup(text, length));
}

uint32_t profile_bytes(struct profile *profile, const char *text, size_t length)
{
    length = length ? strnlen(text, length < STRING_LIMIT ? length : STRING_LIMIT) : 0;
    if (!length)
        return 0;
    if (text_is_printable(text, length))
        return intern_printable(profile, text, length);
    AUTO_FREE char *printable = text_printable(text, length);
    return intern_printable(profile, printable, strlen(printable));
}

uint32_t profile_string(struct profile *profile, const char *text)
{
    return text ? profile_bytes(profile, text, strnlen(text, STRING_LIMIT)) : 0;
}

void profile_add_type(struct profile *profile, const char *type, const char *unit)
{
    profile->types[profile->type_count++] =
        (struct value_type){profile_string(profile, type), profile_string(profile, unit)};
}

static bool is_same_mapping(const struct profile_mapping *a, const struct profile_mapping *b)
{
    return a->object == b->object && a->file == b->file && a->build_id == b->build_id &&
           a->start == b->start && a->offset == b->offset;
}

uint32_t profile_mapping(struct profile *profile, struct profile_mapping mapping)
{
    uint64_t hash = hash_mix(hash_mix((uintptr_t)mapping.object, mapping.start),
                             (uint64_t)mapping.file << 32 | mapping.build_id);
    return_if_found(&profile->mappings, hash,
                    is_same_mapping(&profile->mappings.items[id], &mapping));
    object_hold(mapping.object);
    return_added(&profile->mappings, hash, mapping);
}

uint32_t profile_function(struct profile *profile, struct function function)
{
    uint64_t hash = hash_bytes(&function, sizeof(function));
    return_if_found(&profile->functions, hash,
                    memcmp(&profile->functions.items[id], &function, sizeof(function)) == 0);
    return_added(&profile->functions, hash, function);
}

static bool is_at(const struct location *location, uint32_t mapping, uint64_t address)
{
    return location->mapping == mapping && location->address == address;
}

uint32_t profile_address(struct profile *profile, uint32_t mapping, uint64_t address)
{
    uint64_t hash = hash_mix(hash_mix(0, mapping), address);
    return_if_found(&profile->locations, hash,
                    is_at(&profile->locations.items[id], mapping, address));
    return_added(&profile->locations, hash, (struct location){address, mapping});
}

static uint32_t store_lines(struct profile *profile, const struct line *lines, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vec_push(&profile->lines, lines[i]);
    return (uint32_t)(profile->lines.count - count);
}

void profile_set_lines(struct profile *profile, uint32_t location, const struct line *lines,
                       size_t count)
{
    profile->locations.items[location].first_line = store_lines(profile, lines, count);
    profile->locations.items[location].line_count = (uint32_t)count;
}

uint32_t profile_location(struct profile *profile, uint32_t mapping, uint64_t address,
                          const struct line *lines, size_t count)
{
    if (!count)
        return profile_address(profile, mapping, address);
    size_t size = count * sizeof(*lines);
    uint64_t hash = hash_mix(hash_mix(hash_bytes(lines, size), mapping), address);
    const struct location *known = profile->locations.items;
    return_if_found(&profile->locations, hash,
                    is_at(&known[id], mapping, address) && known[id].line_count == count &&
                        memcmp(&profile->lines.items[known[id].first_line], lines, size) == 0);
    uint32_t first = store_lines(profile, lines, count);
    return_added(&profile->locations, hash,
                 (struct location){address, mapping, first, (uint32_t)count});
}

uint32_t profile_named_location(struct profile *profile, uint32_t mapping, uint64_t address,
                                const char *name)
{
    /* Without a system name, pprof leaves the name as it is. */
    struct line line = {
        profile_function(profile, (struct function){profile_string(profile, name)})};
    return profile_location(profile, mapping, address, &line, 1);
}

uint32_t profile_stack(struct profile *profile, uint32_t callers, uint32_t location)
{
    uint64_t hash = hash_mix(0, (uint64_t)callers << 32 | location);
    const struct stack *known = profile->stacks.items;
    return_if_found(&profile->stacks, hash,
                    known[id].callers == callers && known[id].location == location);
    return_added(&profile->stacks, hash, (struct stack){callers, location});
}

uint32_t profile_labels(struct profile *profile, const struct label *labels, size_t count)
{
    if (!count)
        return 0;
    size_t size = count * sizeof(*labels);
    uint64_t hash = hash_bytes(labels, size);
    const struct label_set *known = profile->label_sets.items;
    return_if_found(&profile->label_sets, hash,
                    known[id].count == count &&
                        memcmp(&profile->labels.items[known[id].first], labels, size) == 0);
    for (size_t i = 0; i < count; i++)
        vec_push(&profile->labels, labels[i]);
    return_added(&profile->label_sets, hash,
                 (struct label_set){(uint32_t)(profile->labels.count - count), (uint32_t)count});
}

uint32_t profile_copy_labels(struct profile *to, const struct profile *from, uint32_t labels)
{
    struct label copies[LABELS_PER_SAMPLE_LIMIT];
    struct label_set set = from->label_sets.items[labels];
    for (uint32_t i = 0; i < set.count; i++) {
        struct label label = from->labels.items[set.first + i];
        copies[i] = (struct label){profile_string(to, profile_text(from, label.key)),
                                   profile_string(to, profile_text(from, label.text)), label.number,
                                   profile_string(to, profile_text(from, label.unit))};
    }
    return profile_labels(to, copies, set.count);
}

static uint32_t intern_sample(struct profile *profile, uint32_t stack, uint32_t labels)
{
    uint64_t hash = hash_mix(0, (uint64_t)stack << 32 | labels);
    const struct sample *known = profile->samples.items;
    return_if_found(&profile->samples, hash,
                    known[id].stack == stack && known[id].labels == labels);
    for (size_t i = 0; i < profile->type_count; i++)
        vec_push(&profile->values, 0);
    return_added(&profile->samples, hash, (struct sample){stack, labels});
}

int64_t *profile_sample(struct profile *profile, uint32_t stack, uint32_t labels)
{
    return profile_values(profile, intern_sample(profile, stack, labels));
}

const struct label *profile_find_label(const struct profile *profile, uint32_t labels,
                                       const char *key)
{
    struct label_set set = profile->label_sets.items[labels];
    for (uint32_t i = set.first; i < set.first + set.count; i++)
        if (strcmp(profile_text(profile, profile->labels.items[i].key), key) == 0)
            return &profile->labels.items[i];
    return NULL;
}

const char *profile_label_text(const struct profile *profile, const struct label *label,
                               char buffer[24])
{
    if (label->text)
        return profile_text(profile, label->text);
    snprintf(buffer, 24, "%" PRId64, label->number);
    return buffer;
}

int profile_find_type(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->type_count; i++)
        if (strcmp(profile_text(profile, profile->types[i].type), name) == 0)
            return (int)i;
    return -1;
}
