#include "symbolize/source.h"

#include "base/isolate.h"
#include "symbolize/dwarf_file.h"

#include <dwarf.h>

#define NESTING_LIMIT 512

/* A function or an inlined call that holds an address, and the one around it. */
struct scope {
    Dwarf_Die die;
    uint32_t outer;
};

struct search {
    struct object *object;
    struct image *image;
    query_list *queries;
    VEC(struct scope) scopes;
    VEC(size_t) in_unit;
    struct progress {
        uint32_t innermost;
        enum {
            WAITING,
            IN_UNIT,
            ANSWERED
        } state;
    } * progress;
};

#define each_range(die, start, end)                                                                \
    for (Dwarf_Addr base, start, end, next = 0;                                                    \
         (ptrdiff_t)(next = (Dwarf_Addr)dwarf_ranges(die, (ptrdiff_t)next, &base, &start, &end)) > \
         0;)

static struct progress *progress_of(const struct search *search, const struct query *query)
{
    return &search->progress[query - search->queries->items];
}

/* Returns whether `die` holds an address that is asked for. */
static bool enter_scope(struct search *search, Dwarf_Die *die, int tag)
{
    bool holds_any = false;
    each_range (die, start, end) {
        /* The linker leaves a function that it dropped at address 0. */
        queries_within (query, search->queries, start, start ? end : 0) {
            struct progress *progress = progress_of(search, query);
            if (progress->state != IN_UNIT)
                continue;
            holds_any = true;
            if (tag == DW_TAG_lexical_block)
                continue;
            vec_push(&search->scopes,
                     (struct scope){*die, tag == DW_TAG_subprogram ? 0 : progress->innermost});
            progress->innermost = (uint32_t)search->scopes.count - 1;
        }
    }
    return holds_any;
}

/* Only a thorough walk finds the functions that are defined inside a type or another function. */
static void walk(struct search *search, Dwarf_Die *parent, bool is_thorough, int depth)
{
    Dwarf_Die die;
    if (depth > NESTING_LIMIT || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                       tag == DW_TAG_lexical_block;
        bool is_bare_block = tag == DW_TAG_lexical_block && !dwarf_hasattr(&die, DW_AT_low_pc) &&
                             !dwarf_hasattr(&die, DW_AT_ranges);
        if ((is_code && enter_scope(search, &die, tag)) || is_thorough || is_bare_block ||
            tag == DW_TAG_namespace || tag == DW_TAG_module)
            walk(search, &die, is_thorough, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const char *name_of(Dwarf_Die *die)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        const char *name = dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));
        /* In C, a linkage name is an assembler alias, such as glibc's __GI_memcpy. */
        if (name &&
            (names[i] == DW_AT_name || (name[0] == '_' && name[1] != '_' && name[1] != 'I')))
            return name;
    }
    return "";
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
    return value;
}

/* Each frame is the line "QUERY LINE START_LINE", a NUL, then two strings. */
static void write_frame(FILE *output, size_t query, struct source_frame frame, const char *folder)
{
    bool is_relative = frame.file && frame.file[0] != '/' && folder && folder[0] == '/';
    fprintf(output, "%zu %u %u%c%s%c%s%s%s%c", query, frame.line, frame.start_line, 0,
            frame.function, 0, is_relative ? folder : "", is_relative ? "/" : "",
            frame.file ? frame.file : "", 0);
}

static void answer(struct search *search, size_t query, Dwarf_Die *unit, FILE *output)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    Dwarf_Line *row = dwarf_getsrc_die(unit, search->queries->items[query].address);
    Dwarf_Files *files = NULL;
    int line = 0;
    dwarf_lineno(row, &line);
    dwarf_getsrcfiles(unit, &files, NULL);
    struct source_frame frame = {"", dwarf_linesrc(row, NULL, NULL), (uint32_t)line};
    uint32_t id = search->progress[query].innermost;
    if (!id && row)
        write_frame(output, query, frame, folder);
    for (; id; id = search->scopes.items[id].outer) {
        Dwarf_Die *die = &search->scopes.items[id].die;
        frame.function = name_of(die);
        frame.start_line = (uint32_t)number_of(die, DW_AT_decl_line);
        write_frame(output, query, frame, folder);
        frame.file = dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL);
        frame.line = (uint32_t)number_of(die, DW_AT_call_line);
    }
}

static void search_unit(struct search *search, Dwarf_CU *handle, Dwarf_Die *unit, FILE *output)
{
    search->in_unit.count = 0;
    search->scopes.count = 1;
    each_range (unit, start, end) {
        queries_within (query, search->queries, start, start ? end : 0) {
            if (progress_of(search, query)->state == WAITING) {
                progress_of(search, query)->state = IN_UNIT;
                vec_push(&search->in_unit, (size_t)(query - search->queries->items));
            }
        }
    }
    Dwarf_Die functions;
    bool has_functions =
        search->in_unit.count && dwarf_file_unit(search->object, handle, &functions);
    for (int is_thorough = 0; has_functions && is_thorough <= 1; is_thorough++) {
        walk(search, &functions, is_thorough, 0);
        has_functions = false;
        vec_foreach (query, &search->in_unit) {
            struct progress *progress = &search->progress[*query];
            if (progress->state == IN_UNIT && (progress->innermost || is_thorough)) {
                answer(search, *query, unit, output);
                progress->state = ANSWERED;
            }
            has_functions |= progress->state == IN_UNIT;
        }
    }
}

static void search_file(void *context, FILE *output)
{
    struct search *search = context;
    Dwarf *dwarf = dwarf_file_open(search->object, search->image);
    search->progress = xcalloc(search->queries->count, sizeof(*search->progress));
    vec_reserve(&search->scopes, 1);
    Dwarf_Die unit;
    for (Dwarf_CU *handle = NULL;
         dwarf && dwarf_get_units(dwarf, handle, &handle, NULL, NULL, &unit, NULL) == 0;)
        search_unit(search, handle, &unit, output);
}

static const char *take_string(struct bytes *bytes)
{
    const char *string = bytes_string(*bytes, 0);
    *bytes = bytes_from(*bytes, string ? strlen(string) + 1 : bytes->size);
    return string;
}

bool source_find(struct object *object, struct image *image, query_list *queries,
                 source_reporter *report, void *context)
{
    struct isolated_result result =
        run_isolated(search_file, &(struct search){object, image, queries});
    struct bytes rest = {(const uint8_t *)result.output, result.output ? result.size : 0};
    struct source_frame frames[INLINE_DEPTH_LIMIT];
    size_t count = 0, current = 0;
    for (;;) {
        char *numbers = (char *)take_string(&rest);
        struct source_frame frame = {take_string(&rest)};
        frame.file = take_string(&rest);
        size_t query = frame.file ? strtoul(numbers, &numbers, 10) : SIZE_MAX;
        /* The frames of the last address may be cut short. */
        if (count && query != current && (frame.file || result.finished))
            report(context, &queries->items[current], frames, count);
        if (query >= queries->count)
            break;
        count = query == current ? count : 0;
        current = query;
        frame.line = (uint32_t)strtoul(numbers, &numbers, 10);
        frame.start_line = (uint32_t)strtoul(numbers, NULL, 10);
        count -= count == INLINE_DEPTH_LIMIT;
        frames[count++] = frame;
    }
    free(result.output);
    return result.finished;
}
