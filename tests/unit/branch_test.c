/* Branch records against the installed perf_event.h, and in both byte orders. */
#include "unit.h"

#include "capture/branch.h"

#include <linux/perf_event.h>

#define TYPE(name) assert_int_equal(strcasecmp(branch_type_name(PERF_BR_##name, 0).text, #name), 0)
#define NEW_TYPE(name)                                                                             \
    assert_int_equal(                                                                              \
        strcasecmp(branch_type_name(PERF_BR_EXTEND_ABI, PERF_BR_NEW_##name).text, #name), 0)

TEST(every_type_of_the_abi_has_its_name)
{
    TYPE(UNKNOWN), TYPE(COND), TYPE(UNCOND), TYPE(IND), TYPE(CALL), TYPE(IND_CALL), TYPE(RET);
    TYPE(SYSCALL), TYPE(SYSRET), TYPE(COND_CALL), TYPE(COND_RET), TYPE(ERET), TYPE(IRQ);
    TYPE(SERROR), TYPE(NO_TX);
    NEW_TYPE(FAULT_ALGN), NEW_TYPE(FAULT_DATA), NEW_TYPE(FAULT_INST), NEW_TYPE(ARCH_1);
    NEW_TYPE(ARCH_2), NEW_TYPE(ARCH_3), NEW_TYPE(ARCH_4), NEW_TYPE(ARCH_5);
    /* These fail when the ABI gains a type. */
    assert_int_equal(PERF_BR_MAX, 16);
    assert_int_equal(PERF_BR_NEW_MAX, 8);
    assert_string_equal(branch_type_name(PERF_BR_EXTEND_ABI, 11).text, "extended_11");
}

static void assert_is_the_entry(struct branch branch)
{
    assert_true(branch.from == 0x1122 && branch.to == 0x3344 && branch.is_mispredicted);
    assert_true(branch.type == PERF_BR_IRQ && branch.new_type == PERF_BR_NEW_ARCH_2);
}

TEST(both_byte_orders)
{
    struct perf_branch_entry native = {0x1122,
                                       0x3344,
                                       .mispred = 1,
                                       .cycles = 0xffff,
                                       .type = PERF_BR_IRQ,
                                       .spec = 3,
                                       .new_type = PERF_BR_NEW_ARCH_2};
    assert_is_the_entry(
        branch_at((struct bytes){(uint8_t *)&native, sizeof(native), HOST_IS_BIG_ENDIAN}, 0));
    /* The same initialiser, as gcc for s390x lays it out. */
    static const uint8_t big[24] = {[6] = 0x11, 0x22, [14] = 0x33, 0x44, 0x8f, 0xff,
                                    0xfc,       0xd0, 0x00,        0x00, 0x00, 0x00};
    assert_is_the_entry(branch_at((struct bytes){big, sizeof(big), true}, 0));
}

TEST(filters_have_perf_s_names)
{
    uint64_t filter = 0;
    assert_true(branch_filter_parse("any_call,ind_jmp,u", &filter));
    assert_int_equal(filter, PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_IND_JUMP |
                                 PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_TYPE_SAVE);
    assert_false(branch_filter_parse("sideways", &filter));
}

RUN(CASE(every_type_of_the_abi_has_its_name), CASE(both_byte_orders),
    CASE(filters_have_perf_s_names))
