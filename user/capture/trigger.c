#include "capture/trigger.h"

#include "base/clock.h"
#include "base/files.h"
#include "capture/sideband.h"

#include <errno.h>
#include <sys/ioctl.h>

uint64_t trigger_period(const struct capture_options *options)
{
    if (options->period || !options->event.is_clock)
        return options->period;
    return NS_PER_SECOND / options->frequency;
}

int trigger_open(const struct capture_options *options, int cpu, int program_fd)
{
    const struct sampled_event *event = &options->event;
    uint64_t period = trigger_period(options);
    struct perf_event_attr attributes = {
        .type = event->type,
        .config = event->config,
        .sample_period = period ? period : options->frequency,
        .freq = !period,
        .disabled = 1,
        .exclude_user = event->kernel_only,
        .exclude_kernel = event->user_only,
        .exclude_idle = event->is_clock,
        .precise_ip = event->precision,
        /* With a precise event, bpf_get_stack() can only give the chain that perf has taken. */
        .sample_type = (event->precision ? PERF_SAMPLE_CALLCHAIN : 0) |
                       (options->branch_filter ? PERF_SAMPLE_BRANCH_STACK : 0),
        .branch_sample_type = options->branch_filter,
    };
    AUTO_CLOSE int fd = perf_event_open_on(&attributes, cpu);
    /* A tracepoint has one list of programs for all CPUs, so ours is on it after the first. */
    return fd >= 0 && (ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_fd) == 0 || errno == EEXIST)
               ? take_fd(&fd)
               : -1;
}

bool trigger_explain(const struct capture_options *options, int cause, struct error *error)
{
    long paranoia = read_number_file("/proc/sys/kernel/perf_event_paranoid", 0);
    if ((cause == EACCES || cause == EPERM) && paranoia > 2)
        return fail(error,
                    "perf_event_paranoid is %ld, which refuses perf events; add the "
                    "capability SYS_ADMIN, or run `sysctl kernel.perf_event_paranoid=2`",
                    paranoia);
    if (cause == EACCES || cause == EPERM)
        return fail(error, "perf events are not permitted here; add the capability PERFMON, and "
                           "allow perf_event_open in any seccomp profile");
    if (cause == EMFILE)
        return fail(error, "too many open files for two events on each CPU; raise `ulimit -n`");
    if (options->branch_filter)
        return fail(
            error,
            "this machine gives no such branch records (%s): they need a PMU with Intel LBR, "
            "AMD BRS or LBR, POWER BHRB or Arm BRBE; leave out --branches",
            strerror(cause));
    if (event_needs_pmu(&options->event))
        return fail(error,
                    "this machine cannot sample %s: it has no PMU or no such counter (%s); "
                    "use -e cpu-clock",
                    options->event.name, strerror(cause));
    return fail(error,
                "cannot open the perf event %s: %s; `bpfprof check` tells what this host "
                "allows",
                options->event.name, strerror(cause));
}
