#include "input/pprof_read.h"

#include "base/units.h"
#include "profile.pb-c.h"

#define ARENA_BLOCK_BYTES (256 * KIB)
#define ARENA_LIMIT (2 * GIB)
#define LINES_PER_LOCATION_LIMIT 1024
#define COMMENT_LIMIT 64

/* A message has millions of small parts, and all go at once. */
struct arena {
    VEC(char *) blocks;
    size_t left, total;
    char *next;
};

static void *arena_allocate(void *context, size_t size)
{
    struct arena *arena = context;
    size = (size + 7) / 8 * 8;
    if (size > arena->left || !arena->next) {
        arena->left = size > ARENA_BLOCK_BYTES ? size : ARENA_BLOCK_BYTES;
        if ((arena->total += arena->left) > ARENA_LIMIT) {
            arena->left = 0;
            return NULL;
        }
        arena->next = xreallocarray(NULL, arena->left, 1);
        vec_push(&arena->blocks, arena->next);
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

static void arena_ignore(void *context, void *memory)
{
    (void)context, (void)memory;
}

/* From the file's ids to ours. Most files number their entries from 1. */
struct id_map {
    VEC(uint32_t) in_order;
    struct map others;
};

struct reader {
    struct profile *into;
    const Pprof__Profile *from;
    uint32_t *strings;
    struct id_map mappings, functions, locations;
    const char *damage;
};

static void id_add(struct id_map *map, uint64_t theirs, uint32_t ours)
{
    if (theirs == map->in_order.count + 1)
        vec_push(&map->in_order, ours);
    else
        map_put(&map->others, theirs, (void *)(uintptr_t)ours);
}

static uint32_t id_of(struct reader *reader, const struct id_map *map, uint64_t theirs,
                      const char *damage)
{
    if (theirs - 1 < map->in_order.count)
        return map->in_order.items[theirs - 1];
    uint32_t ours = (uint32_t)(uintptr_t)map_get(&map->others, theirs);
    if (!ours)
        reader->damage = damage;
    return ours;
}

static void id_map_free(struct id_map *map)
{
    vec_free(&map->in_order);
    map_free(&map->others);
}

static uint32_t string_of(struct reader *reader, int64_t theirs)
{
    if ((uint64_t)theirs >= reader->from->n_strings) {
        reader->damage = "it refers to a string that it lacks";
        return 0;
    }
    ProtobufCBinaryData text = reader->from->strings[theirs];
    if (!reader->strings[theirs])
        reader->strings[theirs] = profile_bytes(reader->into, (const char *)text.data, text.len);
    return reader->strings[theirs];
}

static struct value_type type_of(struct reader *reader, const Pprof__ValueType *type)
{
    return (struct value_type){string_of(reader, type->type), string_of(reader, type->unit)};
}

static bool read_types(struct reader *reader, struct error *error)
{
    struct profile *into = reader->into;
    const Pprof__Profile *from = reader->from;
    bool is_first = !into->type_count, is_same = is_first || into->type_count == from->n_types;
    for (size_t i = 0; is_same && i < from->n_types; i++) {
        struct value_type type = type_of(reader, from->types[i]);
        if (is_first)
            into->types[into->type_count++] = type;
        is_same = memcmp(&into->types[i], &type, sizeof(type)) == 0;
    }
    if (is_first && from->period_type)
        into->period_type = type_of(reader, from->period_type);
    if (is_first)
        into->default_type = string_of(reader, from->default_type);
    into->period = from->period > into->period ? from->period : into->period;
    return is_same || fail(error, "it measures other things than the files before it; merge only "
                                  "profiles of one kind");
}

static void read_functions(struct reader *reader)
{
    const Pprof__Profile *from = reader->from;
    for (size_t i = 0; i < from->n_mappings; i++) {
        const Pprof__Mapping *entry = from->mappings[i];
        struct profile_mapping mapping = {string_of(reader, entry->file),
                                          string_of(reader, entry->build_id),
                                          entry->start,
                                          entry->limit,
                                          entry->offset,
                                          entry->has_functions,
                                          entry->has_lines};
        id_add(&reader->mappings, entry->id, profile_mapping(reader->into, mapping));
        if (!reader->into->main_mapping)
            reader->into->main_mapping = 1;
    }
    for (size_t i = 0; i < from->n_functions; i++) {
        const Pprof__Function *entry = from->functions[i];
        struct function function = {string_of(reader, entry->name),
                                    string_of(reader, entry->system_name),
                                    string_of(reader, entry->file), (uint32_t)entry->start_line};
        function.name = function.name ? function.name : function.system_name;
        id_add(&reader->functions, entry->id, profile_function(reader->into, function));
    }
}

static void read_locations(struct reader *reader)
{
    struct line lines[LINES_PER_LOCATION_LIMIT];
    for (size_t i = 0; i < reader->from->n_locations && !reader->damage; i++) {
        const Pprof__Location *entry = reader->from->locations[i];
        if (entry->n_lines > ARRAY_SIZE(lines)) {
            reader->damage = "a location has more than 1,024 inlined calls";
            return;
        }
        for (size_t line = 0; line < entry->n_lines; line++)
            lines[line] =
                (struct line){id_of(reader, &reader->functions, entry->lines[line]->function,
                                    "it refers to a function that it lacks"),
                              (uint32_t)entry->lines[line]->number};
        uint32_t mapping = entry->mapping ? id_of(reader, &reader->mappings, entry->mapping,
                                                  "it refers to a mapping that it lacks")
                                          : 0;
        id_add(&reader->locations, entry->id,
               profile_location(reader->into, mapping, entry->address, lines, entry->n_lines));
    }
}

static bool is_id(const char *key)
{
    return !strcmp(key, "pid") || !strcmp(key, "tid") || !strcmp(key, "container_id") ||
           !strcmp(key, "pod_uid");
}

static void read_sample(struct reader *reader, const Pprof__Sample *entry,
                        const struct selection *selection)
{
    struct profile *into = reader->into;
    struct label labels[LABELS_PER_SAMPLE_LIMIT];
    if (entry->n_values != into->type_count || entry->n_labels > ARRAY_SIZE(labels)) {
        reader->damage = entry->n_values != into->type_count
                             ? "a sample has the wrong number of values"
                             : "a sample has more than 64 labels";
        return;
    }
    for (size_t i = 0; i < entry->n_labels; i++) {
        const Pprof__Label *label = entry->labels[i];
        labels[i] = (struct label){string_of(reader, label->key), string_of(reader, label->text),
                                   label->number, string_of(reader, label->unit)};
    }
    if (!selection_takes_labels(selection, into, labels, entry->n_labels))
        return;
    uint32_t stack = 0;
    for (size_t i = entry->n_locations; i--;)
        stack = profile_stack(into, stack,
                              id_of(reader, &reader->locations, entry->locations[i],
                                    "it refers to a location that it lacks"));
    size_t kept = 0;
    for (size_t i = 0; i < entry->n_labels && !selection->drops_labels; i++)
        if (!selection->drops_ids || !is_id(profile_text(into, labels[i].key)))
            labels[kept++] = labels[i];
    int64_t *values = profile_sample(into, stack, profile_labels(into, labels, kept));
    for (size_t i = 0; i < into->type_count; i++)
        values[i] = add_values(values[i], entry->values[i]);
}

static bool merge(struct reader *reader, const struct selection *selection, struct error *error)
{
    struct profile *into = reader->into;
    const Pprof__Profile *from = reader->from;
    if (from->n_types > VALUE_TYPE_LIMIT)
        return fail(error, "it has more than %d sample types; split it with `go tool pprof`",
                    VALUE_TYPE_LIMIT);
    if (!read_types(reader, error))
        return false;
    uint64_t start = (uint64_t)from->start;
    if (start && (start + (uint64_t)from->duration <= selection->since ||
                  (selection->until && start >= selection->until)))
        return true;
    if (start && (!into->start || start < into->start))
        into->start = start;
    into->duration += from->duration > 0 ? (uint64_t)from->duration : 0;
    for (size_t i = 0; i < from->n_comments && into->comments.count < COMMENT_LIMIT; i++)
        vec_push(&into->comments, string_of(reader, from->comments[i]));
    read_functions(reader);
    read_locations(reader);
    for (size_t i = 0; i < from->n_samples && !reader->damage; i++)
        read_sample(reader, from->samples[i], selection);
    return !reader->damage || fail(error, "%s; record or copy it again", reader->damage);
}

bool pprof_read(struct profile *into, struct bytes message, const struct selection *selection,
                struct error *error)
{
    struct arena arena = {0};
    ProtobufCAllocator allocator = {arena_allocate, arena_ignore, &arena};
    struct reader reader = {into, pprof__profile__unpack(&allocator, message.size, message.data)};
    bool is_read;
    if (arena.total > ARENA_LIMIT) {
        is_read = fail(error, "it needs more than 2 GiB of memory; record for a shorter time");
    } else if (!reader.from || !reader.from->n_types || !reader.from->n_strings) {
        is_read = fail(error, "it is cut off, or no profile; give a whole pprof or folded file");
    } else {
        reader.strings = xcalloc(reader.from->n_strings, sizeof(*reader.strings));
        is_read = merge(&reader, selection, error);
    }
    free(reader.strings);
    id_map_free(&reader.mappings);
    id_map_free(&reader.functions);
    id_map_free(&reader.locations);
    vec_foreach (block, &arena.blocks)
        free(*block);
    vec_free(&arena.blocks);
    return is_read;
}
