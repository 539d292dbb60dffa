/* Values as people type them, and as kernels and runtimes write them. */
#include "unit.h"

#include "agent/cgroup_path.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/kernel_version.h"
#include "symbolize/demangle.h"

#include <stdlib.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "11111111-2222-3333-4444-555555555555"
#define SLICE "kubepods-burstable-pod11111111_2222_3333_4444_555555555555.slice"

static bool freezes(const char *release, const char *version)
{
    return kernel_can_freeze(kernel_version_parse(release, version));
}

TEST(freeze_gate)
{
    assert_false(freezes("5.18.19", ""));
    assert_true(freezes("5.19.0-50-generic", "#50-Ubuntu"));
    assert_true(freezes("6.0.18", ""));
    assert_true(freezes("6.1.35", ""));
    assert_false(freezes("6.1.36", ""));
    assert_true(freezes("6.2.16", ""));
    assert_true(freezes("6.3.9", ""));
    assert_false(freezes("6.3.10", ""));
    assert_false(freezes("6.4.0", ""));
    assert_false(freezes("7.1.0", ""));
    assert_true(freezes("6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)"));
    assert_false(freezes("6.1.0-10-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.38-1 (2023-07-14)"));
    assert_false(kernel_is_at_least(kernel_version_parse("5.4.0", ""), 5, 10));
}

TEST(durations_and_sizes)
{
    uint64_t value;
    assert_true(parse_duration("1h30m", &value) && value == 5400 * NS_PER_SECOND);
    assert_true(parse_duration(" 1.5 m\n", &value) && value == 90 * NS_PER_SECOND);
    assert_false(parse_duration("1h30", &value) || parse_duration("-1", &value) ||
                 parse_duration("", &value));
    assert_true(parse_size("1.5MiB", &value) && value == 1536 * KIB);
    assert_false(parse_size("99999999999999999999G", &value));
}

TEST(moments)
{
    const uint64_t noon = 1769860800 * NS_PER_SECOND; /* 2026-01-31 12:00 UTC */
    static const char *const same[] = {"15m",
                                       "-15m",
                                       "2026-01-31T12:00:00Z",
                                       "2026-01-31 13:00",
                                       "13:00",
                                       "2026-01-31T07:00:00.000-05:00",
                                       "2026-01-31 12:00:00 UTC"};
    setenv("TZ", "CET-1", true);
    tzset();
    uint64_t value;
    for (size_t i = 0; i < sizeof(same) / sizeof(same[0]); i++) {
        assert_true(parse_moment(same[i], noon + 900 * NS_PER_SECOND, &value));
        assert_int_equal(value, noon);
    }
    assert_false(parse_moment("2026-02-31", noon, &value) ||
                 parse_moment("01/02/2026", noon, &value));
}

TEST(cgroup_paths)
{
    static const char *const in_pod[] = {
        "0::/kubepods.slice/kubepods-burstable.slice/" SLICE "/cri-containerd-" ID ".scope",
        "0::/kubepods.slice/" SLICE "/crio-" ID ".scope/container",
        "0::/kubepods.slice/" SLICE "/docker-" ID ".scope",
        "0::/system.slice/containerd.service/" SLICE ":cri-containerd:" ID,
        "4:memory:/../../pod" UID "/" ID "\n1:name=systemd:/system.slice/containerd.service\n0::/",
    };
    for (size_t i = 0; i < sizeof(in_pod) / sizeof(in_pod[0]); i++) {
        struct cgroup_identity identity = cgroup_identity_of(in_pod[i]);
        assert_string_equal(identity.container_id, ID);
        assert_string_equal(identity.pod_uid, UID);
        assert_string_equal(identity.unit, "");
    }
    assert_string_equal(cgroup_identity_of("3:cpu:/docker/" ID).container_id, ID);
    assert_string_equal(cgroup_identity_of("0::/" SLICE "/crio-conmon-" ID ".scope").container_id,
                        "");
    assert_string_equal(cgroup_identity_of("0::/system.slice/nginx.service\n").unit,
                        "nginx.service");
}

static void assert_and_free(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    free(actual);
}

TEST(names)
{
    assert_and_free(demangle("_ZN4shop6BasketIiE5weighEi"), "shop::Basket<int>::weigh");
    assert_and_free(demangle("_ZN4work6engine5churn17h0123456789abcdefE"), "work::engine::churn");
    assert_and_free(demangle("_RNvNtCs1234_4work6engine5churn"), "work::engine::churn");
    assert_null(demangle("malloc"));
    assert_and_free(text_printable("a\xc2\x9b\xc3\xa9\xed\xa0\x80", 99),
                    "a\\xc2\\x9b\xc3\xa9\\xed\\xa0\\x80");
}

RUN(CASE(freeze_gate), CASE(durations_and_sizes), CASE(moments), CASE(cgroup_paths), CASE(names))
