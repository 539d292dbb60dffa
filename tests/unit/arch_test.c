/* Each architecture's steps, on made-up stacks in its own byte order. They run on any host. */
#include "unit.h"

#include "base/alloc.h"
#include "object/infer.h"
#include "unwind/expression.h"
#include "unwind/step.h"

#define STACK 0x70000
#define CALLER 0x4321c

struct machine {
    struct {
        struct stack_span span;
        uint8_t bytes[1024];
    } stack;
    struct stack_memory memory;
    struct registers registers;
};

static void start(struct machine *machine, const struct arch *arch)
{
    *machine = (struct machine){{{STACK, sizeof(machine->stack.bytes)}},
                                {arch, (uint8_t *)&machine->stack, sizeof(machine->stack)}};
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        register_set(&machine->registers, number, 0xbad, false);
    register_set(&machine->registers, arch->sp, STACK - (uint64_t)arch->stack_bias, false);
}

static void put(struct machine *machine, size_t offset, uint64_t word)
{
    const struct arch *arch = machine->memory.arch;
    for (size_t i = 0; i < arch->word_size; i++)
        machine->stack.bytes[offset + (arch->big_endian ? arch->word_size - 1 - i : i)] =
            (uint8_t)(word >> 8 * i);
}

static void assert_step(struct machine *machine, struct bytes code, size_t offset,
                        uint64_t caller_sp)
{
    const struct arch *arch = machine->memory.arch;
    struct rule rule = {.kind = RULE_NONE};
    bool is_proven = false;
    assert_true(infer_rule(arch, code, offset, offset > 0, &rule));
    assert_int_equal(step_by_rule(&rule, &machine->registers, &machine->memory, &is_proven),
                     FETCH_OK);
    assert_int_equal(machine->registers.pc, CALLER);
    assert_int_equal(machine->registers.values[arch->sp], caller_sp);
}

static const struct function {
    const struct arch *arch;
    uint8_t code[32];
    size_t size, after_call, frame_size, return_address_at;
} functions[] = {
    /* push %rbx; sub $32,%rsp; call *%rax;
       add $32,%rsp; pop %rbx; ret */
    {&arch_x86_64,
     {0x53, 0x48, 0x83, 0xec, 0x20, 0xff, 0xd0, 0x48, 0x83, 0xc4, 0x20, 0x5b, 0xc3},
     13,
     7,
     48,
     40},
    /* push %ebx; sub $24,%esp; call *%eax;
       add $24,%esp; pop %ebx; ret */
    {&arch_i386, {0x53, 0x83, 0xec, 0x18, 0xff, 0xd0, 0x83, 0xc4, 0x18, 0x5b, 0xc3}, 11, 6, 32, 28},
    /* paciasp; stp x19,x30,[sp,-48]!; blr x0;
       ldp x19,x30,[sp],48; autiasp; ret */
    {&arch_arm64,
     {0x3f, 0x23, 0x03, 0xd5, 0xf3, 0x7b, 0xbd, 0xa9, 0x00, 0x00, 0x3f, 0xd6,
      0xf3, 0x7b, 0xc3, 0xa8, 0xbf, 0x23, 0x03, 0xd5, 0xc0, 0x03, 0x5f, 0xd6},
     24,
     12,
     48,
     8},
    /* stmg %r14,%r15,112(%r15); lay %r15,-160(%r15); basr %r14,%r1;
       lmg %r14,%r15,272(%r15); br %r14 */
    {&arch_s390x,
     {0xeb, 0xef, 0xf0, 0x70, 0x00, 0x24, 0xe3, 0xf0, 0xff, 0x60, 0xff,
      0x71, 0x0d, 0xe1, 0xeb, 0xef, 0xf1, 0x10, 0x00, 0x04, 0x07, 0xfe},
     22,
     14,
     160,
     272},
    /* mflr 0; std 0,16(1); stdu 1,-48(1); bctrl;
       addi 1,1,48; ld 0,16(1); mtlr 0; blr */
    {&arch_ppc64le,
     {0xa6, 0x02, 0x08, 0x7c, 0x10, 0x00, 0x01, 0xf8, 0xd1, 0xff, 0x21,
      0xf8, 0x21, 0x04, 0x80, 0x4e, 0x30, 0x00, 0x21, 0x38, 0x10, 0x00,
      0x01, 0xe8, 0xa6, 0x03, 0x08, 0x7c, 0x20, 0x00, 0x80, 0x4e},
     32,
     16,
     48,
     64},
    /* addi sp,sp,-32; sd ra,24(sp); jalr a0;
       ld ra,24(sp); addi sp,sp,32; ret */
    {&arch_riscv64,
     {0x01, 0x11, 0x06, 0xec, 0x02, 0x95, 0xe2, 0x60, 0x05, 0x61, 0x82, 0x80},
     12,
     6,
     32,
     24},
};

TEST(code_without_cfi_at_its_entry_and_after_a_call)
{
    for (const struct function *each = functions; each < functions + ARRAY_SIZE(functions);
         each++) {
        const struct arch *arch = each->arch;
        struct bytes code = {each->code, each->size, arch->big_endian};
        struct machine machine;
        start(&machine, arch);
        if (arch->calls_push)
            put(&machine, 0, CALLER);
        else
            register_set(&machine.registers, arch->link_register, CALLER, false);
        assert_step(&machine, code, 0, STACK + (arch->calls_push ? arch->word_size : 0));

        start(&machine, arch);
        put(&machine, each->return_address_at, CALLER);
        assert_step(&machine, code, each->after_call, STACK + each->frame_size);
        assert_true(follows_call(arch, code, each->after_call));
        assert_false(follows_call(arch, code, each->size));
    }
}

TEST(sparc64_has_its_caller_in_o7_until_it_takes_a_window)
{
    /* save %sp,-176,%sp; call .; nop; ret; restore */
    static const uint8_t bytes[] = {0x9d, 0xe3, 0xbf, 0x50, 0x40, 0, 0,    0,    1, 0,
                                    0,    0,    0x81, 0xc7, 0xe0, 8, 0x81, 0xe8, 0, 0};
    struct bytes code = {bytes, sizeof(bytes), true};
    struct machine machine;
    start(&machine, &arch_sparc64);
    register_set(&machine.registers, 15, CALLER, false);
    assert_step(&machine, code, 0, STACK - 2047);

    start(&machine, &arch_sparc64);
    put(&machine, 112, STACK + 176 - 2047);
    put(&machine, 120, CALLER);
    assert_step(&machine, code, 12, STACK + 176 - 2047);
}

TEST(frame_chains)
{
    /* From the ABIs: the frame register, then where the two words are, for a frame at 64. */
    static const struct {
        const struct arch *arch;
        unsigned frame_register;
        size_t caller_at, return_address_at;
    } chains[] = {
        {&arch_x86_64, 6, 64, 72},
        {&arch_i386, 5, 64, 68},
        {&arch_arm64, 29, 64, 72},
        {&arch_riscv64, 8, 48, 56},
        {&arch_s390x, 15, 64, 400 + 112},
        {&arch_ppc64le, 1, 64, 400 + 16},
        {&arch_sparc64, 14, 64 + 112, 64 + 120},
    };
    for (size_t i = 0; i < ARRAY_SIZE(chains); i++) {
        struct machine machine;
        uint64_t base = STACK - (uint64_t)chains[i].arch->stack_bias;
        start(&machine, chains[i].arch);
        register_set(&machine.registers, chains[i].frame_register, base + 64, false);
        put(&machine, chains[i].caller_at, base + 400);
        put(&machine, chains[i].return_address_at, CALLER);
        assert_int_equal(step_by_chain(&machine.registers, &machine.memory), FETCH_OK);
        assert_int_equal(machine.registers.pc, CALLER);
        assert_int_equal(machine.registers.values[chains[i].frame_register], base + 400);

        register_set(&machine.registers, chains[i].frame_register, base + 4096, false);
        assert_int_equal(step_by_chain(&machine.registers, &machine.memory), FETCH_NOT_COPIED);
    }
}

TEST(the_expression_of_a_plt_entry)
{
    /* rsp + 8 + ((rip & 15) >= 11) * 8 */
    static const uint8_t block[] = {11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22};
    struct machine machine;
    start(&machine, &arch_x86_64);
    for (uint64_t offset = 0; offset < 16; offset++) {
        uint64_t cfa;
        machine.registers.pc = 0x1000 + offset;
        assert_int_equal(expression_evaluate((struct bytes){block, sizeof(block)},
                                             &machine.registers, &machine.memory, NULL, &cfa),
                         FETCH_OK);
        assert_int_equal(cfa, STACK + (offset >= 11 ? 16 : 8));
    }
}

RUN(CASE(code_without_cfi_at_its_entry_and_after_a_call),
    CASE(sparc64_has_its_caller_in_o7_until_it_takes_a_window), CASE(frame_chains),
    CASE(the_expression_of_a_plt_entry))
