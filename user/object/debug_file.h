/* Finds the separate file that holds a program's symbols and DWARF. */
#pragma once

#include "object/image.h"
#include "object/root.h"

/* Searches by build id, then by debug link, in the process's root and in ours. */
struct image *debug_file_find(struct image *program, const char *path, const struct root *root);
struct image *debug_file_by_build_id(const char *build_id, const struct root *root);
/* The file at `path` if it has that build id. */
struct image *debug_file_at(const char *path, const char *build_id, const struct root *root);

/* MiniDebugInfo: a small ELF file of symbols, packed into the program's .gnu_debugdata. */
struct image *debug_file_embedded(struct image *program);
