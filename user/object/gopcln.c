/* The layouts are those of pcHeader, moduledata, _func and inlinedCall in Go's runtime package. */
#include "object/gopcln.h"

#include "base/units.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define SCAN_LIMIT (512 * MIB)
#define VALUE_STEP_LIMIT 200000

enum function_field {
    FUNCTION_NAME = 4,
    FUNCTION_FRAME_SIZES = 16,
    FUNCTION_FILES = 20,
    FUNCTION_LINES = 24,
    FUNCTION_VALUE_TABLES = 28,
    FUNCTION_UNIT = 32,
};
enum {
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_SP = 2
};
enum {
    INLINE_INDEX_TABLE = 2,
    INLINE_TREE_DATA = 3
};
enum {
    MODULE_NAMES = 1,
    MODULE_TEXT = 22,
    MODULE_FUNCTION_DATA_1_18 = 38
};

bool go_table_parse(struct go_table *table, struct bytes pclntab)
{
    uint64_t magic = bytes_uint(pclntab, 0, 4), word = bytes_uint(pclntab, 7, 1);
    unsigned quantum = (unsigned)bytes_uint(pclntab, 6, 1);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || bytes_uint(pclntab, 4, 2) ||
        (word != 4 && word != 8) || (quantum != 1 && quantum != 2 && quantum != 4))
        return false;
    *table = (struct go_table){
        .function_count = bytes_uint(pclntab, 8, word),
        .text = bytes_uint(pclntab, 8 + 2 * word, word),
        .names = bytes_from(pclntab, bytes_uint(pclntab, 8 + 3 * word, word)),
        .units = bytes_from(pclntab, bytes_uint(pclntab, 8 + 4 * word, word)),
        .files = bytes_from(pclntab, bytes_uint(pclntab, 8 + 5 * word, word)),
        .values = bytes_from(pclntab, bytes_uint(pclntab, 8 + 6 * word, word)),
        .functions = bytes_from(pclntab, bytes_uint(pclntab, 8 + 7 * word, word)),
        .quantum = quantum,
        .has_start_line = magic == MAGIC_1_20,
    };
    return table->function_count && table->function_count < table->functions.size / 8 &&
           table->values.size;
}

/* An external linker merges the table of a PIE into another section. */
static uint64_t locate_table(struct go_table *table, struct image *image)
{
    static const char *const homes[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < ARRAY_SIZE(homes); i++) {
        struct section section = image_section(image, homes[i]);
        struct bytes contents = image_section_bytes(image, section, SCAN_LIMIT);
        for (size_t at = 0; at < contents.size; at += 4)
            if (bytes_uint(contents, at, 4) >= MAGIC_1_18 &&
                go_table_parse(table, bytes_from(contents, at)))
                return section.header.sh_addr + at;
    }
    return 0;
}

/* The module's data starts with the table's address, then that of the function names. */
static void read_module(struct go_table *table, struct image *image, uint64_t table_address)
{
    static const char *const homes[] = {".go.module", ".noptrdata"};
    size_t word = image->arch->word_size;
    uint64_t names =
        table_address + bytes_uint(image_bytes_at(image, table_address), 8 + 3 * word, word);
    size_t function_data = MODULE_FUNCTION_DATA_1_18 + (table->has_start_line ? 2 : 0);
    for (size_t i = 0; i < ARRAY_SIZE(homes); i++) {
        struct bytes data = image_section_bytes(image, image_section(image, homes[i]), SCAN_LIMIT);
        for (size_t at = 0; at < data.size; at += word) {
            if (bytes_uint(data, at, word) != table_address ||
                bytes_uint(data, at + MODULE_NAMES * word, word) != names)
                continue;
            table->text = bytes_uint(data, at + MODULE_TEXT * word, word);
            table->inline_trees =
                image_bytes_at(image, bytes_uint(data, at + function_data * word, word));
            return;
        }
    }
}

bool go_table_find(struct go_table *table, struct image *image)
{
    if (!image->arch || !image_section(image, ".noptrdata").handle)
        return false;
    uint64_t address = locate_table(table, image);
    if (address)
        read_module(table, image, address);
    return address && table->text;
}

static size_t record_size(const struct go_table *table)
{
    return table->has_start_line ? 44 : 40;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
    uint64_t offset = address - table->text;
    size_t low = 0, high = table->function_count;
    if (offset < bytes_uint(table->functions, 0, 4) ||
        offset >= bytes_uint(table->functions, high * 8, 4))
        return false;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(bytes_uint(table->functions, middle * 8, 4) <= offset ? &low : &high) = middle;
    }
    struct bytes record =
        bytes_from(table->functions, bytes_uint(table->functions, low * 8 + 4, 4));
    uint64_t flags = bytes_uint(record, record_size(table) - 3, 1);
    *function = (struct go_function){
        .entry = table->text + bytes_uint(table->functions, low * 8, 4),
        .name = bytes_string(table->names, bytes_uint(record, FUNCTION_NAME, 4)),
        .is_top_frame = flags & FLAG_TOP_FRAME,
        .writes_sp = flags & FLAG_WRITES_SP,
        .record = record,
    };
    /* C code that the linker has placed among Go's is listed without frame sizes. */
    return function->name && bytes_uint(record, FUNCTION_FRAME_SIZES, 4);
}

/* Each table is a run of pairs: the value's change, zigzag coded, and how long it holds. */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
                        size_t field, uint64_t address)
{
    uint64_t start = bytes_uint(function->record, field, 4), pc = function->entry, change, length;
    struct bytes pairs = bytes_from(table->values, start);
    uint32_t value = UINT32_MAX;
    for (unsigned step = 0; start && step < VALUE_STEP_LIMIT; step++) {
        if (!bytes_take_varint(&pairs, &change) || (!change && step) ||
            !bytes_take_varint(&pairs, &length))
            break;
        value += (uint32_t)(change >> 1 ^ -(change & 1));
        pc += length * table->quantum;
        if (address < pc)
            return (int32_t)value;
    }
    return -1;
}

int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
                      uint64_t address)
{
    return value_at(table, function, FUNCTION_FRAME_SIZES, address);
}

static struct go_line line_at(const struct go_table *table, const struct go_function *function,
                              uint64_t address)
{
    int32_t file = value_at(table, function, FUNCTION_FILES, address);
    int32_t line = value_at(table, function, FUNCTION_LINES, address);
    if (file < 0 || line < 0)
        return (struct go_line){function->name, NULL, 0};
    uint64_t entry = bytes_uint(function->record, FUNCTION_UNIT, 4) + (uint64_t)file;
    return (struct go_line){function->name,
                            bytes_string(table->files, bytes_uint(table->units, entry * 4, 4)),
                            (uint32_t)line};
}

static struct bytes inline_tree(const struct go_table *table, const struct go_function *function)
{
    uint64_t value_tables = bytes_uint(function->record, FUNCTION_VALUE_TABLES, 4);
    if (value_tables <= INLINE_INDEX_TABLE ||
        bytes_uint(function->record, record_size(table) - 1, 1) <= INLINE_TREE_DATA)
        return (struct bytes){0};
    return bytes_from(table->inline_trees,
                      bytes_uint(function->record,
                                 record_size(table) + (value_tables + INLINE_TREE_DATA) * 4, 4));
}

size_t go_lines(const struct go_table *table, const struct go_function *function, uint64_t address,
                struct go_line *lines, size_t limit)
{
    struct bytes tree = inline_tree(table, function);
    size_t call_size = table->has_start_line ? 16 : 20, name_at = table->has_start_line ? 4 : 12;
    size_t index_table = record_size(table) + (size_t)INLINE_INDEX_TABLE * 4, count = 0;
    while (count + 1 < limit && tree.size) {
        int32_t index = value_at(table, function, index_table, address);
        struct bytes call = bytes_from(tree, (uint64_t)index * call_size);
        const char *name = bytes_string(table->names, bytes_uint(call, name_at, 4));
        if (index < 0 || !call.size || !name)
            break;
        lines[count] = line_at(table, function, address);
        lines[count++].function = name;
        address = function->entry + bytes_uint(call, name_at + 4, 4);
    }
    lines[count] = line_at(table, function, address);
    return count + 1;
}
