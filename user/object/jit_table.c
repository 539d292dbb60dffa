#include "object/jit_table.h"

#include "base/alloc.h"

#include <ctype.h>
#include <search.h>

#define ENTRY_OVERHEAD 80
#define LINE_LIMIT 32768

/* From the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#define JITDUMP_MAGIC 0x4a695444
enum {
    HEADER_SIZE_AT = 8,
    RECORD_SIZE_AT = 4,
    RECORD_HEAD = 16
};
enum {
    CODE_LOAD,
    CODE_MOVE
};
enum {
    LOAD_ADDRESS = 32,
    LOAD_SIZE = 40,
    LOAD_NAME = 56
};
enum {
    MOVE_FROM = 32,
    MOVE_TO = 40,
    MOVE_SIZE = 48
};

struct named_code {
    uint64_t start, end;
    char name[];
};

static int compare_ranges(const void *a, const void *b)
{
    const struct named_code *first = a, *second = b;
    return (first->start >= second->end) - (first->end <= second->start);
}

static struct named_code *overlapping(const struct jit_table *table, uint64_t start, uint64_t end)
{
    struct named_code **found =
        tfind(&(struct named_code){start, end}, &table->tree, compare_ranges);
    return found ? *found : NULL;
}

static void remove_range(struct jit_table *table, uint64_t start, uint64_t end)
{
    for (struct named_code *old; (old = overlapping(table, start, end));) {
        tdelete(old, &table->tree, compare_ranges);
        table->bytes -= ENTRY_OVERHEAD + strlen(old->name);
        free(old);
    }
}

void jit_table_add(struct jit_table *table, uint64_t start, uint64_t size, const char *name,
                   size_t name_length)
{
    if (start + size <= start)
        return;
    remove_range(table, start, start + size);
    name_length = strnlen(name, name_length < JIT_NAME_LIMIT ? name_length : JIT_NAME_LIMIT);
    if (!name_length || table->bytes > JIT_TABLE_BYTES_LIMIT)
        return;
    struct named_code *entry = xcalloc(1, sizeof(*entry) + name_length + 1);
    *entry = (struct named_code){start, start + size};
    memcpy(entry->name, name, name_length);
    tsearch(entry, &table->tree, compare_ranges);
    table->bytes += ENTRY_OVERHEAD + name_length;
}

const char *jit_table_name(const struct jit_table *table, uint64_t address)
{
    const struct named_code *entry = overlapping(table, address, address + 1);
    return entry ? entry->name : NULL;
}

void jit_table_free(struct jit_table *table)
{
    tdestroy(table->tree, free);
    *table = (struct jit_table){0};
}

/* The line ends in a newline, which stops each scan. */
static bool take_hex_field(const char **line, uint64_t *value)
{
    const char *start = *line + strspn(*line, " \t");
    char *end = NULL;
    if (!isxdigit((unsigned char)*start))
        return false;
    *value = strtoull(start, &end, 16);
    *line = end + strspn(end, " \t");
    return *line != end;
}

uint64_t parse_perf_map(struct jit_table *table, struct bytes text, uint64_t position)
{
    (void)position;
    const char *first = (const char *)text.data, *line = first, *newline;
    while ((newline = memchr(line, '\n', text.size - (size_t)(line - first)))) {
        uint64_t start, size;
        if (take_hex_field(&line, &start) && take_hex_field(&line, &size))
            jit_table_add(table, start, size, line,
                          (size_t)(newline - line) - (newline[-1] == '\r'));
        line = newline + 1;
    }
    size_t taken = (size_t)(line - first);
    return text.size - taken > LINE_LIMIT ? text.size : taken;
}

static void apply_record(struct jit_table *table, struct bytes record)
{
    uint64_t kind = bytes_uint(record, 0, 4);
    if (kind == CODE_LOAD && record.size > LOAD_NAME) {
        jit_table_add(table, bytes_uint(record, LOAD_ADDRESS, 8), bytes_uint(record, LOAD_SIZE, 8),
                      (const char *)record.data + LOAD_NAME, record.size - LOAD_NAME);
    } else if (kind == CODE_MOVE) {
        uint64_t from = bytes_uint(record, MOVE_FROM, 8);
        const char *old_name = jit_table_name(table, from);
        AUTO_FREE char *name = xstrdup(old_name ? old_name : "");
        remove_range(table, from, from + 1);
        jit_table_add(table, bytes_uint(record, MOVE_TO, 8), bytes_uint(record, MOVE_SIZE, 8), name,
                      strlen(name));
    }
}

uint64_t parse_jitdump(struct jit_table *table, struct bytes records, uint64_t position)
{
    if (position == 0)
        return bytes_uint(records, 0, 4) == JITDUMP_MAGIC ? bytes_uint(records, HEADER_SIZE_AT, 4)
                                                          : 0;
    for (uint64_t taken = 0;;) {
        struct bytes record = bytes_from(records, taken);
        uint64_t size = bytes_uint(record, RECORD_SIZE_AT, 4);
        /* The code that follows a name is not needed, so it need not have arrived. */
        if (size < RECORD_HEAD || (record.size < size && record.size < LOAD_NAME + JIT_NAME_LIMIT))
            return taken;
        record.size = record.size < size ? record.size : size;
        apply_record(table, record);
        taken += size;
    }
}
