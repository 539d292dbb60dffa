/* Opens a file's DWARF for libdw. Only for an isolated child: nothing here is ever freed. */
#pragma once

#include "object/object.h"

#include <elfutils/libdw.h>

/* Also finds the file that dwz has moved shared entries to. NULL if there is no usable DWARF. */
Dwarf *dwarf_file_open(struct object *object, struct image *image);

/* The DIE that holds a unit's functions: its own, or that of its split (.dwo) unit. */
bool dwarf_file_unit(const struct object *object, Dwarf_CU *unit, Dwarf_Die *functions);
