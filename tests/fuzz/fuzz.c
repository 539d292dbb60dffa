/* One libFuzzer target for each parser that we wrote. FUZZ_TARGET chooses. */
#include "agent/cgroup_path.h"
#include "input/folded_read.h"
#include "input/pprof_read.h"
#include "object/cfi.h"
#include "object/go_rule.h"
#include "object/infer.h"
#include "object/jit_table.h"
#include "output/format.h"
#include "unwind/expression.h"
#include "unwind/step.h"

static const struct arch *const arches[] = {&arch_x86_64,  &arch_i386,    &arch_arm64,  &arch_s390x,
                                            &arch_sparc64, &arch_ppc64le, &arch_riscv64};

static void try_rule(const struct arch *arch, const struct rule *rule, struct bytes stack)
{
    struct stack_memory memory = {arch, stack.data, stack.size};
    struct registers registers = {.known = REGISTER_RANGE(0, ARCH_REGISTERS - 1)};
    bool is_proven;
    uint64_t result;
    expression_evaluate(stack, &registers, &memory, NULL, &result);
    if (rule->kind == RULE_STEP)
        step_by_rule(rule, &registers, &memory, &is_proven);
}

/* The bytes serve as an .eh_frame, a .debug_frame, code, an expression and a stack. */
static void fuzz_rules(struct bytes bytes)
{
    const struct arch *arch = arches[bytes.size % ARRAY_SIZE(arches)];
    struct rule rule = {.kind = RULE_NONE};
    infer_rule(arch, (struct bytes){bytes.data, bytes.size, arch->big_endian}, 0, bytes.size % 2,
               &rule);
    try_rule(arch, &rule, bytes);
    for (int is_eh_frame = 0; is_eh_frame <= 1; is_eh_frame++) {
        struct fde_table table = {bytes, 0x10000, arch->word_size, is_eh_frame};
        struct fde fde;
        uint64_t address = UINT64_MAX;
        for (int i = 0; i < 32 && fde_find_nearest(&table, address, &fde);
             i++, address = fde.start - 1) {
            rule = (struct rule){.kind = RULE_NONE};
            if (cfi_rule(arch, &fde, fde.start + (fde.end - fde.start) / 2, &rule))
                try_rule(arch, &rule, bytes);
        }
        fde_table_free(&table);
    }
}

static void fuzz_pclntab(struct bytes bytes)
{
    struct go_table table = {0};
    if (!go_table_parse(&table, bytes))
        return;
    table.inline_trees = bytes;
    for (uint64_t offset = 0; offset < 4096; offset += 67) {
        struct go_function function;
        struct go_line lines[16];
        struct rule rule = {.kind = RULE_NONE};
        go_rule(&arch_x86_64, &table, table.text + offset, &rule);
        if (go_function_at(&table, table.text + offset, &function))
            go_lines(&table, &function, table.text + offset, lines, ARRAY_SIZE(lines));
    }
}

static void fuzz_jit(struct bytes bytes,
                     uint64_t (*parse)(struct jit_table *, struct bytes, uint64_t))
{
    struct jit_table table = {0};
    parse(&table, bytes, 0);
    jit_table_name(&table, 0x1000);
    jit_table_free(&table);
}

static void fuzz_profile(struct bytes bytes, __typeof__(pprof_read) *read)
{
    static const char *const formats[] = {"pprof", "folded", "html", "svg", "text"};
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    AUTO_PROFILE struct profile *profile = profile_create();
    struct error error;
    if (read(profile, bytes, &(struct selection){0}, &error))
        format_named(formats[bytes.size % ARRAY_SIZE(formats)])
            ->write(&(struct view){profile, .title = "", .text = bytes.size % 3}, nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = getenv("FUZZ_TARGET");
    /* Text reaches its parser with a NUL after it. */
    AUTO_FREE char *text = memcpy(xcalloc(size + 1, 1), data, size);
    struct bytes bytes = {data, size}, terminated = {(uint8_t *)text, size};
    if (strcmp(target, "rules") == 0)
        fuzz_rules(bytes);
    else if (strcmp(target, "pclntab") == 0)
        fuzz_pclntab(bytes);
    else if (strcmp(target, "perf_map") == 0)
        fuzz_jit(terminated, parse_perf_map);
    else if (strcmp(target, "jitdump") == 0)
        fuzz_jit(terminated, parse_jitdump);
    else if (strcmp(target, "pprof") == 0)
        fuzz_profile(bytes, pprof_read);
    else if (strcmp(target, "folded") == 0)
        fuzz_profile(bytes, folded_read);
    else if (strcmp(target, "cgroup") == 0)
        cgroup_identity_of(text);
    else
        abort();
    return 0;
}
