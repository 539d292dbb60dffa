#include "object/go_rule.h"

#include "base/text.h"

static const struct special_function {
    const char *name;
    enum rule_kind kind;
    enum rule_flag flags;
} special_functions[] = {
    /* It leaves the goroutine for good: what it calls works for the scheduler. */
    {"mcall", RULE_ROOT, 0},
    {"systemstack", RULE_GO_TO_SYSTEM_STACK, 0},
    {"asmcgocall", RULE_GO_TO_SYSTEM_STACK, 0},
    {"morestack", RULE_GO_MORESTACK, 0},
    {"cgocallback", RULE_GO_CALLBACK, 0},
    {"schedule", RULE_STEP, RULE_GO_SCHEDULER},
    {"execute", RULE_STEP, RULE_GO_SCHEDULER},
    /* Go's own traceback ends here, but the kernel's signal frame leads on. */
    {"sigtramp", RULE_STEP, 0},
    /* A signal handler fakes a call to these. */
    {"asyncPreempt", RULE_STEP, RULE_INTERRUPTED},
    {"sigpanic", RULE_STEP, RULE_INTERRUPTED},
};

static void classify(const struct go_function *function, struct rule *rule)
{
    rule->kind = function->is_top_frame ? RULE_ROOT : function->writes_sp ? RULE_NONE : RULE_STEP;
    if (!starts_with(function->name, "runtime."))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(special_functions); i++) {
        if (strcmp(function->name + strlen("runtime."), special_functions[i].name) == 0) {
            rule->kind = special_functions[i].kind;
            rule->flags = special_functions[i].flags;
        }
    }
}

bool go_rule(const struct arch *arch, const struct go_table *table, uint64_t address,
             struct rule *rule)
{
    struct go_function function;
    if (!go_function_at(table, address, &function))
        return false;
    int64_t size = go_frame_size(table, &function, address), word = arch->word_size;
    if (size < 0)
        return false;
    classify(&function, rule);

    /* Where calls push, the return address lies above the frame; elsewhere, at its bottom. */
    int64_t return_address_at = arch->calls_push ? -word : -size;
    int64_t caller_sp = size + (arch->calls_push ? word : 0);
    rule->cfa = place_at(PLACE_VALUE, arch->sp, caller_sp - arch->cfa_to_sp);
    rule->return_address = arch->calls_push || size ? place_at(PLACE_MEMORY, CFA_REGISTER,
                                                               return_address_at + arch->cfa_to_sp)
                                                    : place_at(PLACE_VALUE, arch->link_register, 0);
    if (size && arch->go_chain == GO_CHAIN_BELOW_RETURN_ADDRESS)
        rule_save(rule, arch->chain.frame_register,
                  place_at(PLACE_MEMORY, CFA_REGISTER, return_address_at - word));
    return true;
}
