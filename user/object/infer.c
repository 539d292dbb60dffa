#include "object/infer.h"

#define STEP_LIMIT 4096
#define PENDING_PATHS 32
#define STORED_WORDS 24
#define VISITED_BITS 65536
#define LONGEST_CALL 8

/*
 * A path holds each register in terms of the registers and memory at the starting point, so at a
 * return it is the rule.
 */
struct path {
    size_t offset;
    struct place registers[ARCH_REGISTERS];
    struct stored_word {
        struct place address, value;
    } stored[STORED_WORDS];
    unsigned stored_count;
    struct place sp_at_call;
    bool has_called;
};

struct search {
    const struct arch *arch;
    struct bytes code;
    struct path pending[PENDING_PATHS];
    unsigned pending_count, steps;
    uint8_t visited[VISITED_BITS / 8];
};

static const struct place unknown = {PLACE_UNKNOWN};

static bool same_place(struct place a, struct place b)
{
    return a.kind != PLACE_UNKNOWN && a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static struct place sum(const struct path *path, unsigned base, int64_t offset)
{
    if (base == ZERO_REGISTER)
        return place_at(PLACE_VALUE, ZERO_REGISTER, offset);
    if (base >= ARCH_REGISTERS)
        return unknown;
    struct place value = path->registers[base];
    if (value.kind == PLACE_VALUE)
        return place_at(PLACE_VALUE, value.base, value.offset + offset);
    return offset ? unknown : value;
}

static struct place load(const struct path *path, struct place address)
{
    if (address.kind != PLACE_VALUE || address.base == ZERO_REGISTER)
        return unknown;
    for (unsigned i = 0; i < path->stored_count; i++)
        if (same_place(path->stored[i].address, address))
            return path->stored[i].value;
    return place_at(PLACE_MEMORY, address.base, address.offset);
}

/* A prologue's stores come first, so those are the ones kept when there are too many. */
static void store(struct path *path, struct place address, struct place value)
{
    unsigned slot = 0;
    while (slot < path->stored_count && !same_place(path->stored[slot].address, address))
        slot++;
    if (address.kind != PLACE_VALUE || slot == STORED_WORDS)
        return;
    path->stored[slot] = (struct stored_word){address, value};
    path->stored_count += slot == path->stored_count;
}

static struct place add_registers(const struct path *path, unsigned a, unsigned b)
{
    struct place first = sum(path, a, 0), second = sum(path, b, 0);
    if (second.kind == PLACE_VALUE && second.base == ZERO_REGISTER)
        return sum(path, a, second.offset);
    if (first.kind == PLACE_VALUE && first.base == ZERO_REGISTER)
        return sum(path, b, first.offset);
    return unknown;
}

static void apply(struct path *path, const struct effect *effect)
{
    struct place value = unknown;
    if (effect->kind == EFFECT_STORE) {
        store(path, sum(path, effect->base, effect->offset), sum(path, effect->subject, 0));
        return;
    }
    if (effect->kind == EFFECT_ADD)
        value = sum(path, effect->base, effect->offset);
    else if (effect->kind == EFFECT_ADD_REGISTER)
        value = add_registers(path, effect->base, (unsigned)effect->offset);
    else if (effect->kind == EFFECT_LOAD)
        value = load(path, sum(path, effect->base, effect->offset));
    if (effect->subject < ARCH_REGISTERS)
        path->registers[effect->subject] = value;
}

static void note_call(const struct arch *arch, struct path *path)
{
    path->registers[arch->link_register] = unknown;
    path->sp_at_call = path->registers[arch->sp];
    path->has_called = true;
}

static bool conclude(const struct arch *arch, const struct path *path, struct rule *rule)
{
    struct place sp = path->registers[arch->sp], link = path->registers[arch->link_register];
    if (sp.kind == PLACE_UNKNOWN || link.kind == PLACE_UNKNOWN || link.base == ZERO_REGISTER ||
        (sp.kind == PLACE_MEMORY && arch->cfa_to_sp))
        return false;
    /*
     * After a call that never returns comes another function. Its return would use the link
     * register, which the call has clobbered, or the word at the sp of the call.
     */
    if (arch->calls_push && link.kind == PLACE_MEMORY &&
        same_place(path->sp_at_call, place_at(PLACE_VALUE, link.base, link.offset)))
        return false;
    rule->kind = RULE_STEP;
    rule->flags = RULE_INFERRED;
    rule->cfa = place_at(sp.kind, sp.base, (int64_t)sp.offset - arch->cfa_to_sp);
    rule->return_address = link;
    rule->count = 0;
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        if (arch->preserved & REGISTER_BIT(number) && number != arch->sp &&
            !same_place(path->registers[number], place_at(PLACE_VALUE, number, 0)))
            rule_save(rule, number, path->registers[number]);
    return true;
}

/* A prologue that has just set the frame register shows the caller as well as a return does. */
static bool conclude_from_new_frame(const struct arch *arch, const struct path *path,
                                    struct rule *rule)
{
    const struct frame_chain *chain = &arch->chain;
    struct place frame = path->registers[chain->frame_register];
    if (path->has_called || chain->frame_register == arch->sp || frame.kind != PLACE_VALUE ||
        frame.base != arch->sp)
        return false;
    struct path left = *path;
    left.registers[arch->sp] =
        sum(path, chain->frame_register, chain->tells_sp ? chain->sp_at : 16);
    left.registers[arch->link_register] =
        load(path, sum(path, chain->frame_register, chain->return_address_at));
    left.registers[chain->frame_register] =
        load(path, sum(path, chain->frame_register, chain->caller_at));
    if (!conclude(arch, &left, rule))
        return false;
    if (!chain->tells_sp)
        rule->cfa = unknown;
    return true;
}

/* Two offsets may share a bit. That can only hide a path, never make one up. */
static bool visit(struct search *search, size_t offset)
{
    uint8_t *byte = &search->visited[offset % VISITED_BITS / 8], bit = (uint8_t)(1 << offset % 8);
    bool is_new = !(*byte & bit);
    *byte |= bit;
    return is_new;
}

static bool follow(struct search *search, struct path *path, struct rule *rule)
{
    const struct arch *arch = search->arch;
    struct instruction instruction;
    while (search->steps++ < STEP_LIMIT && visit(search, path->offset) &&
           arch->decode(search->code, path->offset, &instruction)) {
        for (unsigned i = 0; i < instruction.effect_count; i++)
            apply(path, &instruction.effects[i]);
        if (rule->kind == RULE_NONE)
            conclude_from_new_frame(arch, path, rule);
        size_t target = path->offset + (size_t)instruction.target;
        path->offset += instruction.size;
        if (instruction.flow == FLOW_RETURN)
            return conclude(arch, path, rule);
        if (instruction.flow == FLOW_UNKNOWN)
            return false;
        if (instruction.flow == FLOW_CALL)
            note_call(arch, path);
        if (instruction.flow == FLOW_JUMP)
            path->offset = target;
        if (instruction.flow == FLOW_BRANCH && search->pending_count < PENDING_PATHS) {
            search->pending[search->pending_count] = *path;
            search->pending[search->pending_count++].offset = target;
        }
    }
    return false;
}

bool infer_rule(const struct arch *arch, struct bytes code, size_t offset, bool after_call,
                struct rule *rule)
{
    struct search search;
    search.arch = arch;
    search.code = code;
    search.pending_count = search.steps = 0;
    memset(search.visited, 0, sizeof(search.visited));

    struct path path = {.offset = offset};
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        path.registers[number] = place_at(PLACE_VALUE, number, 0);
    if (after_call)
        note_call(arch, &path);
    while (!follow(&search, &path, rule) && search.pending_count)
        path = search.pending[--search.pending_count];
    return rule->kind != RULE_NONE;
}

static bool matches(struct bytes code, size_t offset, const struct signal_frame *frame)
{
    code = bytes_from(code, offset);
    return code.size >= frame->code_size && memcmp(code.data, frame->code, frame->code_size) == 0;
}

bool infer_signal_rule(const struct arch *arch, struct bytes code, size_t offset, struct rule *rule)
{
    const struct signal_frame *frame = arch->signal_frames;
    while (frame->code_size && !matches(code, offset, frame) &&
           !matches(code, offset - frame->system_call_at, frame))
        frame++;
    if (!frame->code_size)
        return false;
    rule->kind = RULE_STEP;
    rule->flags = RULE_INTERRUPTED;
    rule->cfa = place_at(PLACE_VALUE, arch->sp, arch->stack_bias);
    rule->return_address = place_at(PLACE_MEMORY, CFA_REGISTER, frame->pc_at);
    for (unsigned i = 0; i < frame->register_count; i++)
        rule_save(rule, frame->register_numbers ? frame->register_numbers[i] : i,
                  place_at(PLACE_MEMORY, CFA_REGISTER, frame->registers_at + i * arch->word_size));
    return true;
}

bool follows_call(const struct arch *arch, struct bytes code, size_t offset)
{
    struct instruction instruction;
    for (size_t size = 2; size <= LONGEST_CALL; size++)
        if (arch->decode(code, offset - size, &instruction) && instruction.flow == FLOW_CALL &&
            instruction.size == size)
            return true;
    return false;
}
