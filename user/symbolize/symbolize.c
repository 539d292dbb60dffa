#include "symbolize/symbolize.h"

#include "base/text.h"
#include "object/debug_file.h"
#include "symbolize/debuginfod.h"
#include "symbolize/demangle.h"
#include "symbolize/kernel.h"
#include "symbolize/source.h"
#include "symbolize/symbols.h"

#include <inttypes.h>

struct naming {
    struct profile *profile;
    const struct symbolizer *symbolizer;
    struct debuginfod debuginfod;
    struct map demangled; /* string ids */
};

static uint32_t function_named(struct naming *naming, const char *raw, const char *suffix,
                               const char *file, uint32_t start_line)
{
    struct profile *profile = naming->profile;
    /* A symbol's version, as in memcpy@GLIBC_2.2.5, is no part of its name. */
    uint32_t system_name = profile_bytes(profile, raw, 1 + strcspn(raw + 1, "@"));
    uintptr_t name = (uintptr_t)map_get(&naming->demangled, system_name);
    if (!name) {
        AUTO_FREE char *demangled = demangle(profile_text(profile, system_name));
        name = demangled && *demangled ? profile_string(profile, demangled) : system_name;
        map_put(&naming->demangled, system_name, (void *)name);
    }
    if (suffix) {
        AUTO_FREE char *suffixed = xasprintf("%s%s", profile_text(profile, (uint32_t)name), suffix);
        name = profile_string(profile, suffixed);
    }
    return profile_function(profile, (struct function){(uint32_t)name, system_name,
                                                       profile_string(profile, file), start_line});
}

static bool is_named(const struct naming *naming, const struct query *query)
{
    return naming->profile->locations.items[query->location].line_count;
}

static void name_plainly(struct naming *naming, const struct query *query, const char *name)
{
    struct profile *profile = naming->profile;
    struct line line = {
        profile_function(profile, (struct function){profile_string(profile, name)})};
    profile_set_lines(profile, query->location, &line, 1);
}

static void name_from_source(void *context, struct query *query, const struct source_frame *frames,
                             size_t count)
{
    struct naming *naming = context;
    struct line lines[INLINE_DEPTH_LIMIT];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        /* The symbol table knows the public name of the function that all were inlined into. */
        const char *name = i + 1 == count && query->symbol ? query->symbol : frames[i].function;
        if (*name)
            lines[kept++] = (struct line){
                function_named(naming, name, NULL, frames[i].file, frames[i].start_line),
                frames[i].line};
        else if (i + 1 == count)
            return;
    }
    if (!is_named(naming, query) && !query->is_plt)
        profile_set_lines(naming->profile, query->location, lines, kept);
}

static void name_from_go_table(struct naming *naming, const struct go_table *table,
                               const struct query *query)
{
    struct profile *profile = naming->profile;
    struct go_function function;
    struct go_line calls[INLINE_DEPTH_LIMIT];
    struct line lines[INLINE_DEPTH_LIMIT];
    if (!go_function_at(table, query->address, &function))
        return;
    size_t count = naming->symbolizer->level == SYMBOLS_LINES
                       ? go_lines(table, &function, query->address, calls, ARRAY_SIZE(calls))
                       : 0;
    if (!count)
        calls[count++] = (struct go_line){function.name};
    for (size_t i = 0; i < count; i++) {
        uint32_t name = profile_string(profile, calls[i].function);
        struct function entry = {name, name, profile_string(profile, calls[i].file)};
        lines[i] = (struct line){profile_function(profile, entry), calls[i].line};
    }
    profile_set_lines(profile, query->location, lines, count);
}

/* Nameless code is grouped by the function that CFI tells. */
static void name_by_address(struct naming *naming, struct object *object, const struct query *query)
{
    struct fde fde;
    uint64_t start = object_find_fde(object, query->address, &fde) ? fde.start : query->address;
    AUTO_FREE char *name = xasprintf("%s+0x%" PRIx64, path_basename(object->path), start);
    name_plainly(naming, query, name);
}

static void drop_named(const struct naming *naming, query_list *queries)
{
    size_t kept = 0;
    vec_foreach (query, queries)
        if (!is_named(naming, query))
            queries->items[kept++] = *query;
    queries->count = kept;
}

static bool has_dwarf(const struct image *image)
{
    return image_section(image, ".debug_info").handle;
}

static void name_from_tables(struct naming *naming, struct object *object, query_list *queries)
{
    struct image *image = object->image, *debug = NULL;
    bool wants_lines = naming->symbolizer->level == SYMBOLS_LINES;
    if (wants_lines ? !has_dwarf(image) : !image_section(image, ".symtab").handle) {
        if (!object_debug_image(object) && naming->symbolizer->may_download)
            object->debug_image = debuginfod_fetch(&naming->debuginfod, image->build_id);
        debug = object->debug_image;
    }
    struct image *embedded = debug ? NULL : debug_file_embedded(image);
    symbols_match(object, image, queries);
    symbols_match(object, debug, queries);
    symbols_match(object, embedded, queries);
    symbols_match_plt(object, queries);

    struct image *with_dwarf = has_dwarf(image) ? image : has_dwarf(debug) ? debug : NULL;
    if (wants_lines && with_dwarf &&
        !source_find(object, with_dwarf, queries, name_from_source, naming))
        log_line("the DWARF of %s is damaged or too large, so it lacks some lines; rebuild it, or "
                 "pass --symbols names",
                 object->path);
    vec_foreach (query, queries) {
        if (query->symbol && !is_named(naming, query)) {
            struct line line = {
                function_named(naming, query->symbol, query->is_plt ? "@plt" : NULL, NULL, 0)};
            profile_set_lines(naming->profile, query->location, &line, 1);
        }
    }
    image_close(embedded);
}

static void name_in_file(struct naming *naming, struct object *object, query_list *queries)
{
    /* What a file holds after it was written to says nothing about the code that ran. */
    bool is_usable = object_image(object) && !object_has_changed(object);
    if (is_usable && object->is_go) {
        vec_foreach (query, queries)
            name_from_go_table(naming, &object->go, query);
        drop_named(naming, queries);
    }
    if (is_usable && queries->count)
        name_from_tables(naming, object, queries);
    vec_foreach (query, queries)
        if (!is_named(naming, query))
            name_by_address(naming, object, query);
}

static void name_generated(struct naming *naming, struct jit *jit, const query_list *queries)
{
    while (jit_catch_up(jit))
        ;
    vec_foreach (query, queries) {
        const char *name = jit_name(jit, query->address, 0);
        name_plainly(naming, query, name ? name : JIT_NAME);
    }
}

static void name_in_kernel(struct naming *naming, const struct recorder *recorder,
                           query_list *queries)
{
    kernel_match(&recorder->capture->program, &recorder->kernel_code, queries);
    vec_foreach (query, queries) {
        name_plainly(naming, query, query->symbol ? query->symbol : "[kernel]");
        free((char *)query->symbol);
    }
}

static int compare_queries(const void *a, const void *b)
{
    return COMPARE(((const struct query *)a)->address, ((const struct query *)b)->address);
}

static void name_mapping(struct naming *naming, struct profile_mapping *mapping,
                         query_list *queries)
{
    const struct symbolizer *symbolizer = naming->symbolizer;
    bool is_kernel = strcmp(profile_text(naming->profile, mapping->file), KERNEL_FILE) == 0;
    bool is_generated = mapping->object && mapping->object->jit;
    /* Names of the kernel and of generated code cannot be found later, so they are always taken. */
    if (is_kernel ? !symbolizer->recorder
                  : !mapping->object || (symbolizer->level == SYMBOLS_NONE && !is_generated))
        return;
    mapping->has_functions = true;
    mapping->has_lines = symbolizer->level == SYMBOLS_LINES;
    if (!queries->count)
        return;
    vec_sort(queries, compare_queries);
    if (is_kernel)
        name_in_kernel(naming, symbolizer->recorder, queries);
    else if (is_generated)
        name_generated(naming, mapping->object->jit, queries);
    else
        name_in_file(naming, mapping->object, queries);
}

void symbolize(struct profile *profile, const struct symbolizer *symbolizer)
{
    struct naming naming = {profile, symbolizer};
    AUTO_FREE query_list *by_mapping = xcalloc(profile->mappings.count, sizeof(*by_mapping));
    for (uint32_t id = 1; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (location->mapping && !location->line_count)
            vec_push(&by_mapping[location->mapping],
                     (struct query){
                         location->address - profile->mappings.items[location->mapping].bias, id});
    }
    for (size_t id = 1; id < profile->mappings.count; id++) {
        name_mapping(&naming, &profile->mappings.items[id], &by_mapping[id]);
        vec_free(&by_mapping[id]);
    }
    map_free(&naming.demangled);
}

bool location_is_nameless(const struct profile *profile, const struct location *location)
{
    if (!location->mapping || location->line_count != 1)
        return location->mapping && !location->line_count;
    const struct function *function =
        &profile->functions.items[profile->lines.items[location->first_line].function];
    const char *name = profile_text(profile, function->name);
    const char *file =
        path_basename(profile_text(profile, profile->mappings.items[location->mapping].file));
    return !function->system_name && starts_with(name, file) &&
           (!name[strlen(file)] || starts_with(name + strlen(file), "+0x"));
}
