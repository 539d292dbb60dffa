#include "unwind/unwind.h"

#include "object/infer.h"
#include "unwind/step.h"

/* A frame this close to the top of its stack is the C library's start-up code. */
#define START_UP_BYTES 512
#define PREFETCH_BYTES 32768
#define CACHE_LINE 64

struct walk {
    const struct unwinder *unwinder;
    const struct arch *arch;
    const struct sample_record *record;
    struct stack_memory memory;
    struct registers registers;
    enum pc_kind kind;
    struct go_state go;
    bool go_has_scheduled;
};

static bool sp_of(const struct walk *walk, uint64_t *sp)
{
    *sp = walk->registers.values[walk->arch->sp];
    return walk->registers.known & REGISTER_BIT(walk->arch->sp);
}

static enum fetch by_rule(struct walk *walk, const struct rule *rule)
{
    bool is_proven = !(rule->flags & RULE_INFERRED);
    enum fetch status = step_by_rule(rule, &walk->registers, &walk->memory, &is_proven);
    if (status == FETCH_OK)
        walk->kind = rule->flags & RULE_INTERRUPTED ? PC_EXACT
                     : is_proven                    ? PC_RETURN
                                                    : PC_UNPROVEN_RETURN;
    return status;
}

static enum fetch by_chain(struct walk *walk)
{
    enum fetch status = step_by_chain(&walk->registers, &walk->memory);
    if (status == FETCH_OK)
        walk->kind = PC_UNPROVEN_RETURN;
    return status;
}

static bool is_on_goroutine(const struct walk *walk)
{
    uint64_t sp;
    return sp_of(walk, &sp) && sp >= walk->go.stack_low && sp < walk->go.stack_high;
}

/* Go's system stack and its goroutines hold no links to each other: the runtime's records do. */
static enum fetch leave_system_stack(struct walk *walk, const struct rule *rule)
{
    if (is_on_goroutine(walk))
        return by_rule(walk, rule);
    if (walk->arch->calls_push && rule->count)
        return by_chain(walk); /* from Go 1.21 these functions keep a frame */
    if (!walk->go.saved_sp)
        return FETCH_UNKNOWN;
    register_set(&walk->registers, walk->arch->sp, walk->go.saved_sp, false);
    walk->go.saved_sp = 0;
    enum fetch status = by_rule(walk, rule);
    walk->kind = PC_UNPROVEN_RETURN;
    return status;
}

static enum fetch leave_morestack(struct walk *walk, const struct rule *rule)
{
    if (is_on_goroutine(walk))
        return by_rule(walk, rule);
    /* Once the goroutine is put aside, the thread works for the scheduler and has no caller. */
    walk->registers.pc = walk->go_has_scheduled || !walk->go.saved_sp ? 0 : walk->go.saved_pc;
    walk->registers.known = 0;
    register_set(&walk->registers, walk->arch->sp, walk->go.saved_sp, false);
    walk->kind = PC_UNPROVEN_RETURN;
    return FETCH_OK;
}

/* The callback runs on the goroutine that called C, right below that call's frames. */
static enum fetch leave_callback(struct walk *walk, const struct rule *rule)
{
    const struct arch *arch = walk->arch;
    if (is_on_goroutine(walk)) {
        uint64_t system_sp = walk->go.system_sp;
        walk->go.saved_sp = walk->registers.values[arch->sp] + (uint64_t)rule->cfa.offset +
                            (uint64_t)arch->cfa_to_sp;
        register_set(&walk->registers, arch->sp, system_sp, false);
        fetch_word(&walk->memory, system_sp + arch->go_system_sp_at, &system_sp);
        walk->go.system_sp = system_sp;
    }
    enum fetch status = by_rule(walk, rule);
    walk->kind = PC_UNPROVEN_RETURN;
    return status;
}

static enum fetch without_rule(struct walk *walk, const struct site *site, bool is_leaf)
{
    const struct arch *arch = walk->arch;
    if (walk->unwinder->mode == UNWIND_DWARF && !arch->chain.is_mandatory)
        return FETCH_UNKNOWN;
    /* Generated code is in no file, but the sample holds enough to tell a prologue or epilogue. */
    struct rule rule = {.kind = RULE_NONE};
    struct bytes code = {walk->record->code, walk->record->code_bytes, arch->big_endian};
    if (is_leaf && site->object->jit && infer_rule(arch, code, 0, false, &rule))
        return by_rule(walk, &rule);
    /* In a file that we cannot read, nothing shows whether the frame register is one. */
    if (!site->object->jit && !site->object->image && !arch->chain.is_mandatory)
        return FETCH_UNKNOWN;
    return by_chain(walk);
}

static enum fetch step(struct walk *walk, const struct site *site, bool is_leaf)
{
    const struct rule *rule = site->rule;
    walk->go_has_scheduled |= (rule->flags & RULE_GO_SCHEDULER) != 0;
    switch (rule->kind) {
    case RULE_STEP:
        return by_rule(walk, rule);
    case RULE_GO_TO_SYSTEM_STACK:
        return leave_system_stack(walk, rule);
    case RULE_GO_MORESTACK:
        return leave_morestack(walk, rule);
    case RULE_GO_CALLBACK:
        return leave_callback(walk, rule);
    default:
        return without_rule(walk, site, is_leaf);
    }
}

/* Names the cause when the walk cannot leave `site`, whose frame lies at `sp` (0 if unknown). */
static enum stop_reason diagnose(const struct walk *walk, const struct site *site, uint64_t sp,
                                 enum fetch status)
{
    const struct sample_record *record = walk->record;
    bool has_rule = site->rule->kind != RULE_NONE;
    if (site->object->jit)
        return STOP_JIT;
    if (!site->object->image)
        return STOP_FILE_UNREADABLE;
    uint64_t frame = sp + (uint64_t)walk->arch->stack_bias;
    if (!has_rule && sp &&
        (record->stack_top - frame <= START_UP_BYTES ||
         record->start_stack - frame <= START_UP_BYTES))
        return STOP_WHOLE;
    if (walk->unwinder->mode == UNWIND_FP && status == FETCH_NOT_COPIED)
        return STOP_NO_CHAIN;
    if (has_rule && status == FETCH_NOT_COPIED)
        return record->flags & SAMPLE_STACK_CUT ? STOP_STACK_SIZE : STOP_STACK_UNREADABLE;
    return status == FETCH_OK && walk->kind != PC_UNPROVEN_RETURN ? STOP_UNKNOWN_CODE
                                                                  : STOP_NO_UNWIND_INFO;
}

static enum stop_reason walk_frames(struct walk *walk, struct unwound *result)
{
    const struct unwinder *unwinder = walk->unwinder;
    struct registers *registers = &walk->registers;
    struct site *site = unwinder->find_site(unwinder->context, walk->arch, registers->pc, PC_EXACT);
    if (!site)
        return STOP_UNKNOWN_CODE;
    while (result->count < FRAME_LIMIT) {
        uint64_t pc = registers->pc, sp, caller_sp;
        bool is_exact = walk->kind == PC_EXACT, has_sp = sp_of(walk, &sp);
        result->frames[result->count++] =
            (struct frame){site, is_exact ? pc : arch_call_address(walk->arch, pc)};
        if (walk->record->flags & SAMPLE_USER_UNREADABLE)
            return STOP_USER_UNREADABLE;
        if (site->rule->kind == RULE_ROOT)
            return STOP_WHOLE;

        enum fetch status = step(walk, site, result->count == 1);
        registers->pc &= ~unwinder->signature_mask;
        if (status == FETCH_OK && !registers->pc && !(site->rule->flags & RULE_INFERRED))
            return STOP_WHOLE;
        bool is_stuck = registers->pc == pc && sp_of(walk, &caller_sp) && caller_sp == sp;
        struct site *caller =
            status == FETCH_OK && !is_stuck
                ? unwinder->find_site(unwinder->context, walk->arch, registers->pc, walk->kind)
                : NULL;
        if (!caller)
            return diagnose(walk, site, has_sp ? sp : 0, status);
        site = caller;
    }
    return STOP_TOO_DEEP;
}

void unwind(const struct unwinder *unwinder, const struct arch *arch,
            const struct sample_record *record, struct unwound *result)
{
    const struct chain_link *links =
        (const void *)((const __u64 *)(record + 1) + record->kernel_frames);
    struct walk walk = {
        .unwinder = unwinder,
        .arch = arch,
        .record = record,
        .memory = {.arch = arch,
                   .links = links,
                   .link_count = record->chain_links,
                   .chain_end = record->chain_end,
                   .spans = (const uint8_t *)(links + record->chain_links),
                   .span_bytes = record->span_bytes},
        .registers = {.pc = record->pc, .known = REGISTER_RANGE(0, ARCH_REGISTERS - 1)},
        .kind = PC_EXACT,
        .go = record->go,
    };
    /* Another CPU wrote these long ago, and each frame would wait for its own cache miss. */
    for (size_t at = 0; at < record->span_bytes && at < PREFETCH_BYTES; at += CACHE_LINE)
        __builtin_prefetch(walk.memory.spans + at);
    memcpy(walk.registers.values, record->registers, sizeof(walk.registers.values));
    if (record->flags & SAMPLE_ONLY_SP)
        walk.registers.known = REGISTER_BIT(arch->sp);
    result->count = 0;
    result->stop = walk_frames(&walk, result);
}
