#include "profile/extract.h"

#include "unwind/stop.h"

#define ENTRY_BYTES 48
#define ID_BYTES 3

static uint32_t copy_string(struct extract *extract, uint32_t string)
{
    const char *text = profile_text(extract->whole, string);
    size_t known = extract->part->strings.count;
    uint32_t copy = profile_string(extract->part, text);
    extract->bytes += copy == known ? strlen(text) + ID_BYTES : 0;
    return copy;
}

void extract_begin(struct extract *extract, const struct profile *whole)
{
    struct profile *part = profile_create();
    *extract = (struct extract){whole, part};
    for (size_t i = 0; i < whole->type_count; i++)
        profile_add_type(part, profile_text(whole, whole->types[i].type),
                         profile_text(whole, whole->types[i].unit));
    part->period_type = (struct value_type){copy_string(extract, whole->period_type.type),
                                            copy_string(extract, whole->period_type.unit)};
    part->period = whole->period;
    part->start = whole->start;
    part->duration = whole->duration;
}

static uint32_t copy_location(struct extract *extract, uint32_t id)
{
    uintptr_t copy = (uintptr_t)map_get(&extract->locations, id);
    if (copy)
        return (uint32_t)copy;
    const struct profile *whole = extract->whole;
    struct location location = whole->locations.items[id];
    struct profile_mapping mapping = whole->mappings.items[location.mapping];
    mapping.file = copy_string(extract, mapping.file);
    mapping.build_id = copy_string(extract, mapping.build_id);
    AUTO_FREE struct line *lines = xcalloc(location.line_count + 1, sizeof(*lines));
    for (uint32_t i = 0; i < location.line_count; i++) {
        struct line line = whole->lines.items[location.first_line + i];
        struct function function = whole->functions.items[line.function];
        function.name = copy_string(extract, function.name);
        function.system_name = copy_string(extract, function.system_name);
        function.file = copy_string(extract, function.file);
        lines[i] = (struct line){profile_function(extract->part, function), line.number};
    }
    extract->bytes += (location.line_count + (size_t)1) * ENTRY_BYTES;
    copy = profile_location(extract->part,
                            location.mapping ? profile_mapping(extract->part, mapping) : 0,
                            location.address, lines, location.line_count);
    map_put(&extract->locations, id, (void *)copy);
    return (uint32_t)copy;
}

void extract_sample(struct extract *extract, uint32_t sample, size_t depth_limit)
{
    const struct profile *whole = extract->whole;
    struct profile *part = extract->part;
    VEC(uint32_t) path = {0};
    uint32_t at = whole->samples.items[sample].stack, stack = 0;
    for (; at && path.count < depth_limit; at = whole->stacks.items[at].callers)
        vec_push(&path, whole->stacks.items[at].location);
    extract->bytes += path.count * ID_BYTES + ENTRY_BYTES;
    if (at && path.count) {
        AUTO_FREE char *mark =
            xasprintf(INCOMPLETE_PREFIX "%s]", stop_descriptions[STOP_TOO_DEEP].text);
        stack = profile_stack(part, 0, profile_named_location(part, 0, 0, mark));
        path.count--;
    }
    while (path.count)
        stack = profile_stack(part, stack, copy_location(extract, path.items[--path.count]));
    vec_free(&path);
    int64_t *values =
        profile_sample(part, stack,
                       extract->keeps_labels
                           ? profile_copy_labels(part, whole, whole->samples.items[sample].labels)
                           : 0);
    for (size_t type = 0; type < whole->type_count; type++)
        values[type] += profile_values(whole, sample)[type];
}

void extract_end(struct extract *extract)
{
    profile_destroy(extract->part);
    map_free(&extract->locations);
}

struct profile *extract_counted(const struct profile *whole)
{
    struct extract extract;
    extract_begin(&extract, whole);
    extract.keeps_labels = true;
    for (uint32_t id = 1; id < whole->samples.count; id++)
        if (profile_values(whole, id)[0] || profile_values(whole, id)[1])
            extract_sample(&extract, id, SIZE_MAX);
    map_free(&extract.locations);
    return extract.part;
}
