#include "object/fde.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define FDE_COUNT_LIMIT (4 << 20)
#define INSTRUCTION_BYTES_LIMIT (1 << 20)

/* Takes a pointer in one of the DW_EH_PE encodings off `from`, which lies at `address`. */
static bool take_pointer(struct bytes *from, unsigned encoding, unsigned word_size,
                         uint64_t address, uint64_t *value)
{
    static const uint8_t sizes[8] = {[DW_EH_PE_udata2] = 2, 4, 8};
    unsigned format = encoding & 7, size = format == DW_EH_PE_absptr ? word_size : sizes[format];
    if (!size || from->size < size)
        return false;
    *value = bytes_uint(*from, 0, size);
    if (encoding & DW_EH_PE_signed)
        *value = (uint64_t)sign_extend(*value, size * 8);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        *value += address;
    *from = bytes_from(*from, size);
    return true;
}

uint64_t fde_table_use_header(struct fde_table *table, struct bytes header, uint64_t address)
{
    struct bytes rest = bytes_from(header, 4);
    uint64_t section = 0, count = 0;
    if (bytes_uint(header, 0, 1) != 1 ||
        !take_pointer(&rest, bytes_uint(header, 1, 1), table->word_size, address + 4, &section))
        return 0;
    if (take_pointer(&rest, bytes_uint(header, 2, 1), table->word_size, 0, &count) &&
        bytes_uint(header, 3, 1) == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
        count <= rest.size / 8) {
        table->search_table = (struct bytes){rest.data, count * 8, rest.big_endian};
        table->search_base = address;
    }
    return section;
}

void fde_table_free(struct fde_table *table)
{
    vec_free(&table->starts);
}

static bool read_entry(const struct fde_table *table, uint64_t offset, Dwarf_Off *next,
                       Dwarf_CFI_Entry *entry)
{
    const unsigned char identity[EI_NIDENT] = {
        [EI_CLASS] = table->word_size == 8 ? ELFCLASS64 : ELFCLASS32,
        [EI_DATA] = table->entries.big_endian ? ELFDATA2MSB : ELFDATA2LSB,
    };
    Elf_Data data = {.d_buf = (void *)table->entries.data, .d_size = table->entries.size};
    return offset < table->entries.size &&
           dwarf_next_cfi(identity, &data, table->is_eh_frame, offset, next, entry) == 0;
}

/* Empty unless it lies in the section, whatever the entry claims. */
static struct bytes span(const struct fde_table *table, const uint8_t *start, const uint8_t *end)
{
    struct bytes part =
        bytes_from(table->entries, (uintptr_t)start - (uintptr_t)table->entries.data);
    size_t size = (uintptr_t)end - (uintptr_t)start;
    part.size = size <= part.size && size <= INSTRUCTION_BYTES_LIMIT ? size : 0;
    return part;
}

/* Returns how the CIE's FDEs encode their addresses. */
static unsigned read_augmentation(const struct fde_table *table, const Dwarf_CIE *cie,
                                  struct fde *fde)
{
    struct bytes data =
        span(table, cie->augmentation_data, cie->augmentation_data + cie->augmentation_data_size);
    unsigned encoding = DW_EH_PE_absptr;
    for (const char *letter = cie->augmentation; *letter && letter < cie->augmentation + 8;
         letter++) {
        unsigned byte = (unsigned)bytes_uint(data, 0, 1);
        uint64_t personality;
        if (*letter == 'R' || *letter == 'L' || *letter == 'P')
            data = bytes_from(data, 1);
        if (*letter == 'R')
            encoding = byte;
        else if (*letter == 'P')
            take_pointer(&data, byte, table->word_size, 0, &personality);
        else if (*letter == 'S')
            fde->is_signal_frame = true;
    }
    return encoding;
}

static bool read_fde(const struct fde_table *table, const Dwarf_CFI_Entry *entry, struct fde *fde)
{
    Dwarf_CFI_Entry common;
    Dwarf_Off next;
    if (dwarf_cfi_cie_p(entry) || !read_entry(table, entry->fde.CIE_pointer, &next, &common) ||
        !dwarf_cfi_cie_p(&common))
        return false;
    const Dwarf_CIE *cie = &common.cie;
    *fde = (struct fde){
        .section = table->entries,
        .initial_instructions =
            span(table, cie->initial_instructions, cie->initial_instructions_end),
        .code_factor = cie->code_alignment_factor,
        .data_factor = cie->data_alignment_factor,
        .return_column = cie->return_address_register,
    };
    unsigned encoding = read_augmentation(table, cie, fde);
    struct bytes rest = span(table, entry->fde.start, entry->fde.end);
    uint64_t here = table->address + (uint64_t)(entry->fde.start - table->entries.data);
    uint64_t size, skipped = 0;
    if (!take_pointer(&rest, encoding, table->word_size, here, &fde->start) ||
        !take_pointer(&rest, encoding & 0xf, table->word_size, 0, &size) ||
        (cie->augmentation[0] == 'z' && !bytes_take_varint(&rest, &skipped)))
        return false;
    fde->end = fde->start + size;
    fde->instructions = bytes_from(rest, skipped);
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct fde_start *)a)->address, ((const struct fde_start *)b)->address);
}

static void build_index(struct fde_table *table)
{
    table->is_indexed = true;
    Dwarf_CFI_Entry entry;
    Dwarf_Off offset = 0, next;
    for (size_t seen = 0; seen < FDE_COUNT_LIMIT && read_entry(table, offset, &next, &entry);
         seen++) {
        struct fde fde;
        /* The linker leaves the entry of a function that it dropped at address 0. */
        if (read_fde(table, &entry, &fde) && fde.start && fde.end > fde.start)
            vec_push(&table->starts, (struct fde_start){fde.start, offset});
        offset = next;
    }
    vec_sort(&table->starts, compare_starts);
}

static struct fde_start start_at(const struct fde_table *table, size_t position)
{
    if (table->is_indexed)
        return table->starts.items[position];
    int64_t address = sign_extend(bytes_uint(table->search_table, position * 8, 4), 32);
    int64_t entry = sign_extend(bytes_uint(table->search_table, position * 8 + 4, 4), 32);
    return (struct fde_start){table->search_base + (uint64_t)address,
                              table->search_base + (uint64_t)entry - table->address};
}

bool fde_find_nearest(struct fde_table *table, uint64_t address, struct fde *fde)
{
    if (!table->search_table.size && !table->is_indexed)
        build_index(table);
    size_t low = 0, high = table->is_indexed ? table->starts.count : table->search_table.size / 8;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (start_at(table, middle).address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    return low && read_entry(table, start_at(table, low - 1).offset, &next, &entry) &&
           read_fde(table, &entry, fde);
}
