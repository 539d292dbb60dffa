#include "unwind/step.h"

#include "unwind/expression.h"

struct step {
    const struct rule *rule;
    const struct registers *callee;
    struct stack_memory *memory;
    uint64_t cfa;
    bool has_cfa;
};

static bool is_in_memory(struct place place)
{
    return place.kind == PLACE_MEMORY || place.kind == PLACE_EXPRESSION_MEMORY;
}

/* The value, or for a place in memory, its address. */
static inline enum fetch locate(const struct step *step, struct place place, uint64_t *result)
{
    enum fetch status = step->has_cfa ? FETCH_OK : FETCH_UNKNOWN;
    *result = step->cfa;
    if (place.kind == PLACE_UNKNOWN)
        return FETCH_UNKNOWN;
    if (place.kind >= PLACE_EXPRESSION_VALUE)
        return expression_evaluate(bytes_from(step->rule->expressions, (uint64_t)place.offset),
                                   step->callee, step->memory, step->has_cfa ? &step->cfa : NULL,
                                   result);
    if (place.base != CFA_REGISTER)
        status = register_get(step->callee, step->memory, place.base, result);
    *result += (uint64_t)place.offset;
    return status;
}

static inline enum fetch value_of(const struct step *step, struct place place, uint64_t *value)
{
    enum fetch status = locate(step, place, value);
    return status == FETCH_OK && is_in_memory(place) ? fetch_word(step->memory, *value, value)
                                                     : status;
}

/* After a step by an arm64 chain, sp is lost. A frame record's place in its frame gives it back. */
static enum fetch cfa_from_frame_record(struct step *step)
{
    const struct frame_chain *chain = &step->memory->arch->chain;
    const struct rule *rule = step->rule;
    for (const struct place *place = rule->saved; place < rule->saved + rule->count; place++) {
        if (place->subject != chain->frame_register || place->kind != PLACE_MEMORY ||
            place->base != rule->return_address.base ||
            (int64_t)rule->return_address.offset - place->offset !=
                chain->return_address_at - chain->caller_at)
            continue;
        int64_t above =
            (place->base == CFA_REGISTER ? 0 : rule->cfa.offset) - (int64_t)place->offset;
        return value_of(step, place_at(PLACE_VALUE, chain->frame_register, above), &step->cfa);
    }
    return FETCH_UNKNOWN;
}

/*
 * An s390x leaf may park its caller's frame pointer in a floating-point register. Without alloca
 * that pointer equals sp, and the sp that the caller has saved proves whether it does.
 */
static enum fetch cfa_from_saved_sp(struct step *step)
{
    const struct arch *arch = step->memory->arch;
    uint64_t saved = 0;
    step->cfa = step->callee->values[arch->sp] + (uint64_t)step->rule->cfa.offset;
    enum fetch status = fetch_word(step->memory, step->cfa + (uint64_t)arch->saved_sp_at, &saved);
    if (status == FETCH_OK && saved == step->cfa + (uint64_t)arch->cfa_to_sp)
        return FETCH_OK;
    return status == FETCH_OK ? FETCH_UNKNOWN : status;
}

static enum fetch find_cfa(struct step *step, bool *is_proven)
{
    const struct arch *arch = step->memory->arch;
    struct place cfa = step->rule->cfa;
    enum fetch status = value_of(step, cfa, &step->cfa);
    if (status == FETCH_UNKNOWN && cfa.kind == PLACE_VALUE && cfa.base == arch->sp) {
        status = cfa_from_frame_record(step);
        *is_proven = false;
    } else if (status == FETCH_UNKNOWN && cfa.kind == PLACE_VALUE && arch->saved_sp_at) {
        status = cfa_from_saved_sp(step);
    }
    step->has_cfa = status == FETCH_OK;
    return cfa.kind == PLACE_UNKNOWN ? FETCH_OK : status;
}

enum fetch step_by_rule(const struct rule *rule, struct registers *registers,
                        struct stack_memory *memory, bool *is_proven)
{
    const struct arch *arch = memory->arch;
    struct step step = {.rule = rule, .callee = registers, .memory = memory};
    struct registers with_sp;
    bool had_sp = registers->known & REGISTER_BIT(arch->sp);
    uint64_t pc = 0, values[ARCH_REGISTERS], found = 0;
    enum fetch status = find_cfa(&step, is_proven);
    if (step.has_cfa && !had_sp && rule->cfa.base == arch->sp) {
        with_sp = *registers;
        register_set(&with_sp, arch->sp, step.cfa - (uint64_t)rule->cfa.offset, false);
        step.callee = &with_sp;
    }
    if (status == FETCH_OK)
        status = value_of(&step, rule->return_address, &pc);
    if (status != FETCH_OK)
        return status;

    uint64_t sp = step.cfa + (uint64_t)arch->cfa_to_sp;
    for (unsigned i = 0; i < rule->count; i++) {
        if (rule->saved[i].subject == arch->sp && rule->saved[i].kind != PLACE_UNKNOWN)
            status = value_of(&step, rule->saved[i], &sp);
        else if (locate(&step, rule->saved[i], &values[i]) == FETCH_OK)
            found |= REGISTER_BIT(i);
    }
    if (status != FETCH_OK)
        return status;

    /* An inferred rule may be that of a stub, which passes on more than the ABI promises. */
    registers->known &=
        rule->flags & RULE_INFERRED ? ~REGISTER_BIT(arch->link_register) : arch->preserved;
    for (unsigned i = 0; i < rule->count; i++) {
        registers->known &= ~REGISTER_BIT(rule->saved[i].subject);
        if (found & REGISTER_BIT(i))
            register_set(registers, rule->saved[i].subject, values[i],
                         is_in_memory(rule->saved[i]));
    }
    register_set(registers, arch->sp, sp, false);
    if (!step.has_cfa)
        registers->known &= ~REGISTER_BIT(arch->sp);
    registers->pc = pc;
    return FETCH_OK;
}

enum fetch step_by_chain(struct registers *registers, struct stack_memory *memory)
{
    const struct arch *arch = memory->arch;
    const struct frame_chain *chain = &arch->chain;
    uint64_t frame = 0, caller = 0, pc = 0;
    enum fetch status = register_get(registers, memory, chain->frame_register, &frame);
    bool is_sp = chain->frame_register == arch->sp;
    if (status != FETCH_OK)
        return status;
    if (!frame || (frame + (uint64_t)arch->stack_bias) % arch->word_size)
        return FETCH_UNKNOWN;
    status = fetch_word(memory, frame + (uint64_t)chain->caller_at, &caller);
    if (status == FETCH_OK && !caller && is_sp && !chain->is_mandatory)
        return FETCH_UNKNOWN;
    if (status == FETCH_OK && (caller || !is_sp))
        status = fetch_word(memory,
                            (chain->return_address_in_caller ? caller : frame) +
                                (uint64_t)chain->return_address_at,
                            &pc);
    if (status != FETCH_OK)
        return status;
    if (!pc && !chain->is_mandatory)
        return FETCH_UNKNOWN;

    registers->known = 0;
    register_set(registers, chain->frame_register, caller, false);
    if (chain->tells_sp)
        register_set(registers, arch->sp, frame + (uint64_t)chain->sp_at, false);
    registers->pc = pc;
    return FETCH_OK;
}
