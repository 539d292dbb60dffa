#include "capture/host.h"

#include "base/alloc.h"
#include "base/capabilities.h"
#include "base/files.h"
#include "capture/kernel_version.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#define found(finding, verdict, ...) (error_format(finding, __VA_ARGS__), verdict)

static enum verdict check_privileges(const struct host_options *options, struct error *finding)
{
    (void)options;
    if (!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
        return found(finding, VERDICT_FAILED, "%s",
                     geteuid() ? "profiling needs root; run bpfprof with sudo"
                               : "this root lacks CAP_BPF or CAP_PERFMON; give the container the "
                                 "capabilities BPF, PERFMON, SYS_PTRACE, CHECKPOINT_RESTORE, "
                                 "DAC_READ_SEARCH and SYSLOG");
    if (!has_capability(CAP_SYS_PTRACE))
        return found(finding, VERDICT_LIMITED,
                     "other users' programs cannot be read; add the capability SYS_PTRACE");
    return found(finding, VERDICT_OK, "may load BPF programs and open perf events");
}

static enum verdict check_kernel(const struct host_options *options, struct error *finding)
{
    struct utsname system;
    uname(&system);
    struct kernel_version version = kernel_version_parse(system.release, system.version);
    if (!kernel_is_at_least(version, 5, 10))
        return found(finding, VERDICT_FAILED, "Linux %s is too old; boot 5.10 or later",
                     system.release);
    if (kernel_can_freeze(version) && !options->kernel_has_freeze_fix)
        return found(finding, VERDICT_FAILED,
                     "Linux %u.%u.%u can freeze when BPF reads user memory; boot 6.1.36, 6.3.10 or "
                     "later, or pass --kernel-has-freeze-fix if yours has commit d319f344561d",
                     version.major, version.minor, version.patch);
    return found(finding, VERDICT_OK, "Linux %s on %s", system.release, system.machine);
}

static enum verdict check_btf(const struct host_options *options, struct error *finding)
{
    const char *path = options->btf_path ? options->btf_path : KERNEL_BTF_PATH;
    if (access(path, R_OK) == 0)
        return found(finding, VERDICT_OK, "%s", path);
    if (options->btf_path)
        return found(finding, VERDICT_FAILED, "cannot read --btf %s: %s; check the path", path,
                     strerror(errno));
    return found(finding, VERDICT_FAILED,
                 "the kernel has no BTF (" KERNEL_BTF_PATH "); make one from its debug package "
                 "with `pahole --btf_encode_detached FILE vmlinux` and pass --btf FILE");
}

static enum verdict check_lockdown(const struct host_options *options, struct error *finding)
{
    (void)options;
    AUTO_FREE char *modes = read_text_file("/sys/kernel/security/lockdown", NULL);
    if (modes && strstr(modes, "[confidentiality]"))
        return found(finding, VERDICT_FAILED,
                     "kernel lockdown forbids BPF to read kernel memory; boot with "
                     "lockdown=integrity in place of lockdown=confidentiality");
    return found(finding, VERDICT_OK, "does not stop BPF");
}

static enum verdict check_paranoia(const struct host_options *options, struct error *finding)
{
    (void)options;
    long level = read_number_file("/proc/sys/kernel/perf_event_paranoid", -2);
    if (level == -2)
        return found(finding, VERDICT_FAILED,
                     "the kernel shows no perf events; mount /proc, or boot one with "
                     "CONFIG_PERF_EVENTS");
    if (level > 2 && !has_capability(CAP_SYS_ADMIN))
        return found(
            finding, VERDICT_LIMITED,
            "perf_event_paranoid is %ld, at which some kernels refuse CAP_PERFMON; add the "
            "capability SYS_ADMIN, or run `sysctl kernel.perf_event_paranoid=2`",
            level);
    return found(finding, VERDICT_OK, "perf_event_paranoid is %ld", level);
}

static enum verdict check_proc(const struct host_options *options, struct error *finding)
{
    (void)options;
    AUTO_FREE char *status = read_text_file("/proc/self/status", NULL);
    const char *ids = status_field(status, "NSpid");
    if (!status || (ids && ids[strcspn(ids, "\t\n")] == '\t'))
        return found(finding, VERDICT_FAILED,
                     "/proc does not belong to this PID namespace; run `mount -t proc proc /proc`");
    return found(finding, VERDICT_OK, "belongs to this PID namespace");
}

bool host_hides_kernel_names(void)
{
    return read_number_file("/proc/sys/kernel/kptr_restrict", 0) >= 2 ||
           !has_capability(CAP_SYSLOG);
}

static enum verdict check_kernel_names(const struct host_options *options, struct error *finding)
{
    (void)options;
    if (!host_hides_kernel_names())
        return found(finding, VERDICT_OK, "visible");
    return found(finding, VERDICT_LIMITED, "kernel frames show as [kernel]; %s",
                 has_capability(CAP_SYSLOG) ? "run `sysctl kernel.kptr_restrict=1`"
                                            : "run as root, with the capability SYSLOG");
}

const struct host_check host_checks[] = {
    {"privileges", check_privileges},
    {"kernel", check_kernel},
    {"/proc", check_proc},
    {"BTF", check_btf},
    {"lockdown", check_lockdown},
    {"perf events", check_paranoia},
    {"kernel names", check_kernel_names},
    {},
};

bool host_allows_profiling(const struct host_options *options, struct error *error)
{
    for (const struct host_check *check = host_checks; check->run; check++)
        if (check->run(options, error) == VERDICT_FAILED)
            return false;
    return true;
}
