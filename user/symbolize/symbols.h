/* Names from ELF symbol tables and the procedure linkage table. */
#pragma once

#include "object/object.h"
#include "symbolize/query.h"

/*
 * Improves each query's symbol from the tables of `image`, which is the object's file or one of
 * its debug files. The names point into that image.
 */
void symbols_match(struct object *object, struct image *image, query_list *queries);
/* Names the entries through which the object calls other files. */
void symbols_match_plt(struct object *object, query_list *queries);
