/* Works out the unwind rule for an address, once. */
#pragma once

#include "object/object.h"

enum pc_kind {
    PC_EXACT,           /* the instruction that was interrupted */
    PC_RETURN,          /* a return address that CFI led to */
    PC_UNPROVEN_RETURN, /* one from a weaker method, believed only if a call stands before it */
};

struct site *site_create(struct object *object, const struct arch *arch, uint64_t pc,
                         bool is_return);
bool site_follows_call(struct site *site, const struct arch *arch, uint64_t pc);

/* `pc` is in the file's own addresses. NULL for an unproven address that is no return address. */
static inline struct site *site_at(struct object *object, const struct arch *arch, uint64_t pc,
                                   enum pc_kind kind)
{
    struct site *site = map_get(&object->sites, pc << 1 | (kind != PC_EXACT));
    if (!site)
        site = site_create(object, arch, pc, kind != PC_EXACT);
    return kind != PC_UNPROVEN_RETURN || site_follows_call(site, arch, pc) ? site : NULL;
}
