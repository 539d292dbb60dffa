#include "capture/branch.h"

#include "base/alloc.h"

#include <linux/perf_event.h>
#include <stdio.h>

#define PRIVILEGE_BITS (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)

/* By number, so that they do not depend on the headers that bpfprof was built with. */
static const char *const type_names[] = {"unknown",  "cond", "uncond",  "ind",    "call",
                                         "ind_call", "ret",  "syscall", "sysret", "cond_call",
                                         "cond_ret", "eret", "irq",     "serror", "no_tx"};
static const char *const new_type_names[] = {"fault_algn", "fault_data", "fault_inst", "arch_1",
                                             "arch_2",     "arch_3",     "arch_4",     "arch_5"};

/* A big-endian compiler lays bit-fields out from the top of the word. */
static unsigned field_of(uint64_t flags, bool big_endian, unsigned first, unsigned width)
{
    return (unsigned)(flags >> (big_endian ? 64 - first - width : first)) & ((1U << width) - 1);
}

struct branch branch_at(struct bytes entries, size_t position)
{
    struct bytes entry = bytes_from(entries, position * BRANCH_ENTRY_BYTES);
    uint64_t flags = bytes_uint(entry, 16, 8);
    return (struct branch){
        bytes_uint(entry, 0, 8), bytes_uint(entry, 8, 8), field_of(flags, entry.big_endian, 0, 1),
        field_of(flags, entry.big_endian, 20, 4), field_of(flags, entry.big_endian, 26, 4)};
}

struct short_text branch_type_name(unsigned type, unsigned new_type)
{
    struct short_text name;
    if (type < ARRAY_SIZE(type_names))
        snprintf(name.text, sizeof(name.text), "%s", type_names[type]);
    else if (new_type < ARRAY_SIZE(new_type_names))
        snprintf(name.text, sizeof(name.text), "%s", new_type_names[new_type]);
    else
        snprintf(name.text, sizeof(name.text), "extended_%u", new_type);
    return name;
}

/* An older kernel reports interrupts and their returns as unknown. */
bool branch_may_interrupt(struct branch branch)
{
    return branch.type == PERF_BR_UNKNOWN || branch.type > PERF_BR_COND_RET;
}

bool branch_filter_parse(const char *text, uint64_t *filter)
{
    /* In the order of the bits. */
    static const char *const names[] = {"u",         "k",        "hv",       "any",   "any_call",
                                        "any_ret",   "ind_call", "abort_tx", "in_tx", "no_tx",
                                        "cond",      "stack",    "ind_jmp",  "call",  "no_flags",
                                        "no_cycles", "save_type"};
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *word; (word = strsep(&rest, ", "));) {
        size_t bit = 0;
        while (bit < ARRAY_SIZE(names) && strcasecmp(word, names[bit]) != 0)
            bit++;
        if (*word && bit == ARRAY_SIZE(names))
            return false;
        *filter |= *word ? UINT64_C(1) << bit : 0;
    }
    if (!(*filter & ~(uint64_t)(PRIVILEGE_BITS | PERF_SAMPLE_BRANCH_TYPE_SAVE)))
        *filter |= PERF_SAMPLE_BRANCH_ANY;
    *filter |= PERF_SAMPLE_BRANCH_TYPE_SAVE;
    return true;
}
