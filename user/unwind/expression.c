#include "unwind/expression.h"

#include "object/rule.h"

#include <dwarf.h>

#define DEPTH_LIMIT 32
#define OPERATION_LIMIT 256

struct machine {
    struct bytes code, rest;
    const struct registers *registers;
    struct stack_memory *memory;
    uint64_t stack[DEPTH_LIMIT];
    size_t depth;
    enum fetch status;
};

static void require(struct machine *machine, bool condition)
{
    if (!condition && machine->status == FETCH_OK)
        machine->status = FETCH_UNKNOWN;
}

static void push(struct machine *machine, uint64_t value)
{
    require(machine, machine->depth < DEPTH_LIMIT);
    if (machine->depth < DEPTH_LIMIT)
        machine->stack[machine->depth++] =
            machine->memory->arch->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct machine *machine, uint64_t below)
{
    require(machine, below < machine->depth);
    return below < machine->depth ? machine->stack[machine->depth - 1 - below] : 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return value;
}

static uint64_t take_fixed(struct machine *machine, unsigned size, bool is_signed)
{
    require(machine, machine->rest.size >= size);
    uint64_t value = bytes_uint(machine->rest, 0, size);
    machine->rest = bytes_from(machine->rest, size);
    return is_signed ? (uint64_t)sign_extend(value, size * 8) : value;
}

static uint64_t take_varint(struct machine *machine, bool is_signed)
{
    uint64_t value;
    require(machine, is_signed ? bytes_take_signed_varint(&machine->rest, (int64_t *)&value)
                               : bytes_take_varint(&machine->rest, &value));
    return value;
}

static void push_register(struct machine *machine, uint64_t column)
{
    const struct arch *arch = machine->memory->arch;
    uint64_t value = machine->registers->pc;
    /* On x86 the return column stands for the pc, which tells how far a PLT entry has got. */
    if (!arch->calls_push || column != arch->link_column)
        machine->status = register_get(machine->registers, machine->memory,
                                       register_of_column(arch, column), &value);
    push(machine, value + take_varint(machine, true));
}

static void dereference(struct machine *machine, uint64_t size)
{
    uint64_t address = pop(machine), value = 0;
    require(machine, size == 1 || size == 2 || size == 4 || size == 8);
    if (machine->status == FETCH_OK && !stack_memory_read(machine->memory, address, size, &value))
        machine->status = FETCH_NOT_COPIED;
    push(machine, value);
}

static void jump(struct machine *machine, bool is_taken)
{
    uint64_t distance = take_fixed(machine, 2, true);
    uint64_t target = machine->code.size - machine->rest.size + distance;
    require(machine, target <= machine->code.size);
    if (is_taken)
        machine->rest = bytes_from(machine->code, target);
}

static uint64_t combine(struct machine *machine, unsigned operation)
{
    unsigned bits = machine->memory->arch->word_size * 8U;
    uint64_t b = pop(machine), a = pop(machine);
    int64_t signed_a = sign_extend(a, bits), signed_b = sign_extend(b, bits);
    switch (operation) {
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        require(machine, b != 0);
        return signed_b == -1 || !b ? -a : (uint64_t)(signed_a / signed_b);
    case DW_OP_mod:
        require(machine, b != 0);
        return b ? a % b : 0;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)(signed_a >> (b < 64 ? b : 63));
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_ge:
        return signed_a >= signed_b;
    case DW_OP_gt:
        return signed_a > signed_b;
    case DW_OP_le:
        return signed_a <= signed_b;
    case DW_OP_lt:
        return signed_a < signed_b;
    default:
        require(machine, false);
        return 0;
    }
}

/* Moves the top item down under the next `count`. */
static void sink(struct machine *machine, size_t count)
{
    uint64_t top = peek(machine, 0);
    require(machine, machine->depth > count);
    if (machine->depth <= count)
        return;
    uint64_t *lowest = &machine->stack[machine->depth - 1 - count];
    memmove(lowest + 1, lowest, count * sizeof(*lowest));
    *lowest = top;
}

static void run(struct machine *machine, unsigned operation)
{
    unsigned word_size = machine->memory->arch->word_size;
    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, operation - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_const8s:
        push(machine, take_fixed(machine, 1U << (operation - DW_OP_const1u) / 2, operation & 1));
        break;
    case DW_OP_constu:
    case DW_OP_consts:
        push(machine, take_varint(machine, operation == DW_OP_consts));
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, operation - DW_OP_breg0);
        break;
    case DW_OP_bregx:
        push_register(machine, take_varint(machine, false));
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        dereference(machine, operation == DW_OP_deref ? word_size : take_fixed(machine, 1, false));
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(machine, peek(machine, operation == DW_OP_over));
        break;
    case DW_OP_pick:
        push(machine, peek(machine, take_fixed(machine, 1, false)));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        sink(machine, operation == DW_OP_swap ? 1 : 2);
        break;
    case DW_OP_abs:
        if (sign_extend(peek(machine, 0), word_size * 8) >= 0)
            break;
        /* fall through */
    case DW_OP_neg:
        push(machine, -pop(machine));
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + take_varint(machine, false));
        break;
    case DW_OP_skip:
    case DW_OP_bra:
        jump(machine, operation == DW_OP_skip || pop(machine));
        break;
    case DW_OP_nop:
        break;
    default:
        push(machine, combine(machine, operation));
    }
}

enum fetch expression_evaluate(struct bytes block, const struct registers *registers,
                               struct stack_memory *memory, const uint64_t *cfa, uint64_t *result)
{
    uint64_t size;
    if (!bytes_take_varint(&block, &size) || size > block.size)
        return FETCH_UNKNOWN;
    block.size = size;
    struct machine machine = {
        .code = block, .rest = block, .registers = registers, .memory = memory};
    if (cfa)
        push(&machine, *cfa);
    for (unsigned count = 0; machine.rest.size && machine.status == FETCH_OK; count++) {
        run(&machine, (unsigned)take_fixed(&machine, 1, false));
        require(&machine, count < OPERATION_LIMIT);
    }
    *result = peek(&machine, 0);
    return machine.status;
}
