/* Finds the frame description entry (FDE) for an address, in .eh_frame or .debug_frame. */
#pragma once

#include "base/alloc.h"
#include "base/bytes.h"

struct fde_start {
    uint64_t address, offset;
};

struct fde_table {
    struct bytes entries; /* the section */
    uint64_t address;     /* of the section, in the file's own addresses */
    unsigned word_size;
    bool is_eh_frame;
    struct bytes search_table; /* from .eh_frame_hdr */
    uint64_t search_base;
    bool is_indexed; /* without that table, we make our own on first use */
    VEC(struct fde_start) starts;
};

struct fde {
    uint64_t start, end;
    struct bytes section, initial_instructions, instructions;
    uint64_t code_factor, return_column;
    int64_t data_factor;
    bool is_signal_frame;
};

/* Takes the search table from an .eh_frame_hdr at `address`. Returns .eh_frame's address, or 0. */
uint64_t fde_table_use_header(struct fde_table *table, struct bytes header, uint64_t address);
void fde_table_free(struct fde_table *table);

/* The FDE that starts last at or before `address`. It may end before `address`. */
bool fde_find_nearest(struct fde_table *table, uint64_t address, struct fde *fde);

static inline bool fde_find(struct fde_table *table, uint64_t address, struct fde *fde)
{
    return fde_find_nearest(table, address, fde) && address >= fde->start && address < fde->end;
}
