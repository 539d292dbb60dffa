#include "symbolize/symbols.h"

#include "base/units.h"

#define TABLE_BYTES_LIMIT GIB
#define NAME_LIMIT 8192
/* A real address lies in a few symbols, a crafted one in all. */
#define VISITS_PER_QUERY_LIMIT 4096

struct symbol_table {
    struct bytes entries, names;
    size_t entry_size, count;
};

struct symbol {
    uint64_t start, size;
    uint32_t name;
    uint8_t info;
    uint16_t section;
};

static struct section section_numbered(const struct image *image, size_t number)
{
    struct section section = {elf_getscn(image->elf, number)};
    return gelf_getshdr(section.handle, &section.header) && section.header.sh_type != SHT_NOBITS
               ? section
               : (struct section){0};
}

static struct symbol_table open_table(struct image *image, struct section section)
{
    struct symbol_table table = {
        .entries = image_section_bytes(image, section, TABLE_BYTES_LIMIT),
        .names = image_section_bytes(image, section_numbered(image, section.header.sh_link),
                                     TABLE_BYTES_LIMIT),
        .entry_size =
            gelf_getclass(image->elf) == ELFCLASS64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym),
    };
    table.count = table.entries.size / table.entry_size;
    return table;
}

static struct symbol symbol_at(const struct symbol_table *table, size_t position)
{
    struct bytes entry = bytes_from(table->entries, position * table->entry_size);
    bool is_64 = table->entry_size == sizeof(Elf64_Sym);
    size_t word = is_64 ? 8 : 4;
    return (struct symbol){
        .name = (uint32_t)bytes_uint(entry, 0, 4),
        .start = bytes_uint(entry, word, word),
        .size = bytes_uint(entry, 2 * word, word),
        .info = (uint8_t)bytes_uint(entry, is_64 ? 4 : 12, 1),
        .section = (uint16_t)bytes_uint(entry, is_64 ? 6 : 14, 2),
    };
}

static const char *name_at(const struct symbol_table *table, uint32_t offset)
{
    struct bytes name = bytes_from(table->names, offset);
    name.size = name.size < NAME_LIMIT ? name.size : NAME_LIMIT;
    return name.size && name.data[0] ? bytes_string(name, 0) : NULL;
}

/* Higher for the alias that a programmer would have called: malloc, not __GI___libc_malloc. */
static int rank_of(struct symbol symbol, const char *name)
{
    size_t underscores = strspn(name, "_"), length = strcspn(name, "@");
    bool is_obsolete = name[length] == '@' && name[length + 1] != '@';
    return (GELF_ST_BIND(symbol.info) != STB_LOCAL) << 24 | (underscores == 0) << 23 |
           !is_obsolete << 22 | (underscores < 2) << 21 | (NAME_LIMIT - (int)length);
}

/* A symbol without a size covers its FDE. Without that, it covers code up to the next one. */
static uint64_t end_of_label(struct object *object, uint64_t start, uint64_t address)
{
    struct fde fde;
    if (object_find_fde(object, address, &fde))
        return fde.start == start ? fde.end : 0;
    bool is_past_other = fde_find_nearest(&object->eh_frame, address, &fde) && fde.end > start;
    return is_past_other ? 0 : address + 1;
}

static void offer(struct query *query, struct symbol symbol, const char *name)
{
    int rank = rank_of(symbol, name);
    if (query->symbol && (symbol.start != query->symbol_start ? symbol.start < query->symbol_start
                                                              : rank <= query->symbol_rank))
        return;
    query->symbol = name;
    query->symbol_start = symbol.start;
    query->symbol_rank = rank;
}

static bool is_code(struct symbol symbol)
{
    unsigned type = GELF_ST_TYPE(symbol.info);
    return symbol.section != SHN_UNDEF && symbol.section < SHN_LORESERVE &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

static void match_sized(const struct symbol_table *table, query_list *queries)
{
    uint64_t visits = queries->count * VISITS_PER_QUERY_LIMIT;
    for (size_t i = 1; i < table->count; i++) {
        struct symbol symbol = symbol_at(table, i);
        if (!symbol.size || !is_code(symbol))
            continue;
        queries_within (query, queries, symbol.start, symbol.start + symbol.size) {
            const char *name = name_at(table, symbol.name);
            if (!visits--)
                return;
            if (name)
                offer(query, symbol, name);
        }
    }
}

static bool section_holds(const struct image *image, uint16_t number, uint64_t address)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_getscn(image->elf, number), &header) &&
           header.sh_flags & SHF_EXECINSTR && address - header.sh_addr < header.sh_size;
}

/* Assembly often leaves out sizes. Only a full table shows that no other function lies between. */
static void match_labels(struct object *object, const struct image *image,
                         const struct symbol_table *table, query_list *queries)
{
    AUTO_FREE struct symbol *nearest = xcalloc(queries->count + 1, sizeof(*nearest));
    for (size_t i = 1; i < table->count; i++) {
        struct symbol symbol = symbol_at(table, i);
        const char *name = is_code(symbol) && !symbol.size ? name_at(table, symbol.name) : "";
        /* $x and .L mark kinds of code and jump targets, not functions. */
        if (!is_code(symbol) || !name || *name == '$' || *name == '.')
            continue;
        struct symbol *slot = &nearest[queries_from(queries, symbol.start) - queries->items];
        if (symbol.start > slot->start ||
            (symbol.start == slot->start && !slot->size &&
             (symbol.size || !name_at(table, slot->name) ||
              rank_of(symbol, name) > rank_of(*slot, name_at(table, slot->name)))))
            *slot = symbol;
    }
    struct symbol label = {0};
    for (size_t i = 0; i < queries->count; i++) {
        struct query *query = &queries->items[i];
        label = nearest[i].start ? nearest[i] : label;
        if (!query->symbol && label.start && !label.size &&
            section_holds(image, label.section, query->address) &&
            query->address < end_of_label(object, label.start, query->address))
            offer(query, label, name_at(table, label.name));
    }
}

static bool has_nameless(const query_list *queries)
{
    vec_foreach (query, queries)
        if (!query->symbol)
            return true;
    return false;
}

void symbols_match(struct object *object, struct image *image, query_list *queries)
{
    if (!image)
        return;
    struct symbol_table dynamic = open_table(image, image_section(image, ".dynsym"));
    struct symbol_table full = open_table(image, image_section(image, ".symtab"));
    match_sized(&dynamic, queries);
    match_sized(&full, queries);
    if (full.count && has_nameless(queries))
        match_labels(object, image, &full, queries);
}

void symbols_match_plt(struct object *object, query_list *queries)
{
    struct image *image = object->image;
    const struct arch *arch = image->arch;
    struct section second = image_section(image, ".plt.sec");
    struct section plt = second.handle ? second : image_section(image, ".plt");
    struct section relocations = image_section(image, ".rela.plt");
    size_t word = arch->word_size, size = 3 * word;
    if (!relocations.handle) {
        relocations = image_section(image, ".rel.plt");
        size = 2 * word;
    }
    struct bytes entries = image_section_bytes(image, relocations, TABLE_BYTES_LIMIT);
    uint64_t first = plt.header.sh_addr + (second.handle ? 0 : arch->plt_header_size);
    uint64_t end = first + entries.size / size * arch->plt_entry_size;
    /* Any other size means another layout, in which a position tells nothing. */
    if (!plt.handle || end != plt.header.sh_addr + plt.header.sh_size)
        return;

    /* Entries are in the order of their slots. Relocations for ifuncs are listed last. */
    uint64_t first_slot = UINT64_MAX, last_slot = 0;
    for (size_t at = 0; at + size <= entries.size; at += size) {
        uint64_t slot = bytes_uint(entries, at, word);
        first_slot = slot < first_slot ? slot : first_slot;
        last_slot = slot > last_slot ? slot : last_slot;
    }
    uint64_t stride =
        entries.size > size ? (last_slot - first_slot) / (entries.size / size - 1) : word;
    struct symbol_table table =
        open_table(image, section_numbered(image, relocations.header.sh_link));
    for (size_t at = 0; stride && at + size <= entries.size; at += size) {
        uint64_t start =
            first + (bytes_uint(entries, at, word) - first_slot) / stride * arch->plt_entry_size;
        uint64_t symbol = bytes_uint(entries, at + word, word) >> (word == 8 ? 32 : 8);
        queries_within (query, queries, start, start + arch->plt_entry_size) {
            query->symbol = name_at(&table, symbol_at(&table, symbol).name);
            query->is_plt = true;
        }
    }
}
