#include "object/site.h"

#include "object/cfi.h"
#include "object/go_rule.h"
#include "object/infer.h"

#include <dwarf.h>

#define ENTRY_CODE_BYTES 96

struct code {
    struct bytes segment;
    size_t offset;
};

static struct code code_at(const struct image *image, uint64_t address)
{
    const GElf_Phdr *segment = image_segment_at(image, address - 1);
    if (!segment || image_segment_at(image, address))
        segment = image_segment_at(image, address);
    if (!segment)
        return (struct code){0};
    return (struct code){image_bytes_at(image, segment->p_vaddr), address - segment->p_vaddr};
}

/* Few rules differ, so each is stored once. */
static const struct rule *intern(struct object *object, const struct rule *rule)
{
    size_t size = rule_size(rule);
    for (uint64_t key = hash_bytes(rule, size);; key++) {
        struct rule *stored = map_get(&object->rules, key);
        if (!stored) {
            stored = memcpy(xcalloc(1, size), rule, size);
            map_put(&object->rules, key, stored);
        }
        if (stored->count == rule->count && memcmp(stored, rule, size) == 0)
            return stored;
    }
}

/* A library's entry point is often just its first function. */
static bool is_program(const struct image *image)
{
    return image->header.e_type == ET_EXEC || image_segment_of_type(image, PT_INTERP);
}

/* The entry point has no caller, but the dynamic loader's and musl's have no CFI that says so. */
static bool is_entry_code(struct object *object, uint64_t address)
{
    uint64_t entry = object->image->header.e_entry;
    struct fde fde;
    bool follows_other_function =
        fde_find_nearest(&object->eh_frame, address, &fde) && fde.start > entry;
    return entry && address - entry < ENTRY_CODE_BYTES && !follows_other_function;
}

/* makecontext() makes a coroutine "return" to the start of a function that nothing calls. */
static bool is_planted(struct object *object, uint64_t resume, struct code code)
{
    struct fde fde;
    return object_find_fde(object, resume, &fde) && fde.start == resume &&
           !follows_call(object->image->arch, code.segment, code.offset);
}

static bool has_no_instructions(const struct fde *fde)
{
    size_t padding = 0;
    while (padding < fde->instructions.size && fde->instructions.data[padding] == DW_CFA_nop)
        padding++;
    return padding == fde->instructions.size;
}

/* Assembly may have an empty FDE and yet make a frame, as riscv64's lazy binder does. */
static void correct_empty_cfi(const struct arch *arch, struct code code, bool is_return,
                              struct rule *rule)
{
    struct rule seen;
    memset(&seen, 0, sizeof(seen));
    if (rule->kind == RULE_STEP && infer_rule(arch, code.segment, code.offset, is_return, &seen) &&
        seen.cfa.kind == PLACE_VALUE && seen.cfa.base == arch->sp && rule->cfa.base == arch->sp &&
        seen.cfa.offset > rule->cfa.offset)
        memcpy(rule, &seen, rule_size(&seen));
}

/* Only the lazy binder finds its return address above its CFA as soon as it begins. */
static bool is_lazy_binder(const struct arch *arch, const struct fde *fde)
{
    struct rule early;
    memset(&early, 0, offsetof(struct rule, saved));
    return cfi_rule(arch, fde, fde->start + 4, &early) && early.cfa.base == arch->sp &&
           early.return_address.kind == PLACE_MEMORY &&
           (uint32_t)early.return_address.offset < arch->plt_header_frame;
}

static bool is_plt_header(const struct image *image, uint64_t address)
{
    struct section plt = image_section(image, ".plt");
    /* A static program has entries, but no header. */
    return plt.handle && image_segment_of_type(image, PT_DYNAMIC) &&
           address - plt.header.sh_addr < image->arch->plt_header_size;
}

static void raise_cfa(struct rule *rule, int bytes)
{
    if (rule->cfa.kind != PLACE_VALUE)
        return;
    rule->cfa = place_at(PLACE_VALUE, rule->cfa.base, (int64_t)rule->cfa.offset + bytes);
    for (unsigned i = 0; i <= rule->count; i++) {
        struct place *place = i < rule->count ? &rule->saved[i] : &rule->return_address;
        if (place->base == CFA_REGISTER &&
            __builtin_sub_overflow(place->offset, bytes, &place->offset))
            place->kind = PLACE_UNKNOWN;
    }
}

/* Returns the address that stands for the frame. */
static uint64_t find_rule(struct object *object, uint64_t pc, bool is_return, struct rule *rule)
{
    const struct arch *arch = object->image->arch;
    uint64_t address = is_return ? arch_call_address(arch, pc) : pc;
    uint64_t resume = is_return ? pc + arch->resumes_after : pc;
    if (object->is_go && go_rule(arch, &object->go, address, rule))
        return address;

    struct fde fde;
    bool has_fde = object_find_fde(object, address, &fde);
    struct code code = code_at(object->image, resume);
    /* Code is read only where it can matter: each page touched counts as our memory. */
    if (!has_fde || resume >= fde.end || fde.is_signal_frame || object->image->fd < 0) {
        if (infer_signal_rule(arch, code.segment, code.offset, rule))
            return resume;
        if (is_return && !(has_fde && fde.is_signal_frame) && is_planted(object, resume, code)) {
            rule->kind = RULE_ROOT;
            return resume;
        }
    }
    bool is_entry =
        has_fde && fde.start == object->image->header.e_entry && is_program(object->image);
    if (!is_entry && has_fde && cfi_rule(arch, &fde, address, rule)) {
        if (has_no_instructions(&fde) && !fde.is_signal_frame)
            correct_empty_cfi(arch, code, is_return, rule);
        else if (arch->plt_header_frame && !fde.is_signal_frame && is_lazy_binder(arch, &fde))
            raise_cfa(rule, arch->plt_header_frame);
        return fde.is_signal_frame ? resume : address;
    }
    if (is_entry || (!infer_rule(arch, code.segment, code.offset, is_return, rule) &&
                     is_entry_code(object, address)))
        rule->kind = RULE_ROOT;
    else if (arch->plt_header_frame && rule->kind == RULE_STEP &&
             is_plt_header(object->image, address))
        raise_cfa(rule, arch->plt_header_frame); /* it jumps on with its frame in place */
    return address;
}

struct site *site_create(struct object *object, const struct arch *arch, uint64_t pc,
                         bool is_return)
{
    struct rule rule;
    memset(&rule, 0, offsetof(struct rule, saved));
    struct site *site = xcalloc(1, sizeof(*site));
    site->object = object;
    site->address = is_return ? arch_call_address(arch, pc) : pc;
    if (object->image && object->image->arch == arch)
        site->address = find_rule(object, pc, is_return, &rule);
    site->rule = intern(object, &rule);
    map_put(&object->sites, pc << 1 | is_return, site);
    return site;
}

bool site_follows_call(struct site *site, const struct arch *arch, uint64_t pc)
{
    if (site->call == CALL_UNCHECKED) {
        const struct image *image = site->object->image;
        struct code code = image ? code_at(image, pc + arch->resumes_after) : (struct code){0};
        bool needs_none = site->rule->kind == RULE_ROOT || site->rule->flags & RULE_INTERRUPTED;
        site->call = !image || needs_none || follows_call(arch, code.segment, code.offset)
                         ? CALL_FOUND
                         : CALL_ABSENT;
    }
    return site->call == CALL_FOUND;
}
