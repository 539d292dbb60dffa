#include "capture/capture.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/units.h"
#include "capture/trigger.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

/* A sample can reach the ring this long after the time that it bears. */
#define SAMPLE_LAG (10 * NS_PER_MS)

static void watch(struct capture *capture, int fd)
{
    epoll_ctl(capture->wake_fd, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

static void close_cpu(struct cpu *cpu)
{
    sideband_close(&cpu->sideband);
    close_indirect(&cpu->trigger);
    cpu->trigger = -1;
    cpu->enabled_ns = 0;
}

/* Returns 0 or an errno, which is ENODEV for a CPU that is offline. */
static int open_cpu(struct capture *capture, int number)
{
    struct cpu *cpu = &capture->cpus[number];
    size_t size = capture->program.cpu_count <= 16 ? 256 * KIB : 64 * KIB;
    if (!sideband_open(&cpu->sideband, number, size) ||
        (!capture->options.is_off_cpu &&
         (cpu->trigger = trigger_open(&capture->options, number, capture->program.sample_fd)) <
             0)) {
        int cause = errno;
        close_cpu(cpu);
        return cause;
    }
    watch(capture, cpu->sideband.fd);
    if (capture->is_sampling)
        ioctl(cpu->trigger, PERF_EVENT_IOC_ENABLE, 0);
    return 0;
}

static bool open_cpus(struct capture *capture, struct error *error)
{
    int count = capture->program.cpu_count, opened = 0;
    capture->cpus = xcalloc((size_t)count, sizeof(*capture->cpus));
    for (int number = 0; number < count; number++)
        capture->cpus[number].trigger = -1;
    for (int number = 0; number < count; number++) {
        int cause = open_cpu(capture, number);
        if (cause && cause != ENODEV)
            return trigger_explain(&capture->options, cause, error);
        opened += !cause;
    }
    return opened || trigger_explain(&capture->options, ENODEV, error);
}

static bool is_possible(const struct capture_options *options, struct error *error)
{
    const char *refusal = arch_host()->hardware_event_refusal;
    if (refusal && event_needs_pmu(&options->event))
        return fail(error, "hardware events are refused on %s: %s; use -e cpu-clock",
                    arch_host()->name, refusal);
    /* Above this rate the kernel throttles, and the samples no longer add up to the time. */
    long limit = read_number_file("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
    if (!options->period && options->frequency > (uint64_t)limit)
        return fail(error,
                    "-F %" PRIu64 " is above this kernel's limit of %ld; lower it, or raise "
                    "kernel.perf_event_max_sample_rate",
                    options->frequency, limit);
    return true;
}

struct capture *capture_create(const struct capture_options *options, struct error *error)
{
    if (!host_allows_profiling(&options->host, error) || !is_possible(options, error))
        return NULL;
    struct capture *capture = xcalloc(1, sizeof(*capture));
    capture->options = *options;
    capture->wake_fd = epoll_create1(EPOLL_CLOEXEC);
    if (!program_load(&capture->program, options, error) || !open_cpus(capture, error)) {
        capture_destroy(capture);
        return NULL;
    }
    watch(capture, capture->program.ring_fd);
    return capture;
}

void capture_destroy(struct capture *capture)
{
    if (!capture)
        return;
    for (int number = 0; capture->cpus && number < capture->program.cpu_count; number++)
        close_cpu(&capture->cpus[number]);
    free(capture->cpus);
    program_unload(&capture->program);
    close_indirect(&capture->wake_fd);
    vec_foreach (change, &capture->changes)
        free(change->name);
    vec_free(&capture->changes);
    free(capture);
}

void capture_set_sampling(struct capture *capture, bool is_sampling)
{
    capture->is_sampling = is_sampling;
    program_follow_waits(&capture->program, is_sampling && follows_waits(&capture->options));
    for (struct cpu *cpu = capture->cpus; cpu < capture->cpus + capture->program.cpu_count; cpu++) {
        if (cpu->trigger >= 0 && is_sampling)
            ioctl(cpu->trigger, PERF_EVENT_IOC_ENABLE, 0);
        else if (cpu->trigger >= 0)
            close(take_fd(&cpu->trigger)); /* a tracepoint runs its program even while disabled */
    }
}

/* A CPU that goes offline stops its events for good. Their clock then stands still. */
static void follow_hotplug(struct capture *capture, uint64_t now)
{
    for (int number = 0; number < capture->program.cpu_count; number++) {
        struct cpu *cpu = &capture->cpus[number];
        uint64_t enabled_ns = cpu->sideband.header ? sideband_enabled_ns(&cpu->sideband) : 0;
        if (enabled_ns > cpu->enabled_ns) {
            cpu->enabled_ns = enabled_ns;
            continue;
        }
        close_cpu(cpu);
        if (open_cpu(capture, number) == 0)
            vec_push(&capture->changes, (struct change){.kind = CHANGE_LOST, .time = now});
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static size_t apply_changes(struct capture *capture, size_t next, uint64_t until,
                            const struct capture_handler *handler)
{
    for (; next < capture->changes.count && capture->changes.items[next].time <= until; next++) {
        struct change *change = &capture->changes.items[next];
        if (!change->pid || capture->options.target_kind != TARGET_PROCESSES ||
            program_is_target(&capture->program, change->pid))
            handler->on_change(handler->context, change);
        free(change->name);
    }
    return next;
}

void capture_drain(struct capture *capture, const struct capture_handler *handler)
{
    struct epoll_event ready[64];
    epoll_wait(capture->wake_fd, ready, ARRAY_SIZE(ready), 0);

    /* In this order, every change that comes before one of these samples has been read. */
    struct ring *ring = &capture->program.ring;
    uint64_t now = monotonic_ns(), end = ring_end(ring);
    change_list *changes = &capture->changes;
    for (int number = 0; number < capture->program.cpu_count; number++)
        sideband_read(&capture->cpus[number].sideband, changes);
    if (now - capture->cpus_checked_at > NS_PER_SECOND) {
        follow_hotplug(capture, now);
        capture->cpus_checked_at = now;
    }
    vec_sort(changes, compare_changes);

    size_t applied = 0, size;
    for (const struct record_header *record; (record = ring_peek(ring, end, &size));) {
        applied = apply_changes(capture, applied, record->time, handler);
        handler->on_record(handler->context, record);
        capture->bytes += size;
        ring_pop(ring, size);
    }
    if (*ring->consumer == end)
        applied = apply_changes(capture, applied, now - SAMPLE_LAG, handler);
    changes->count -= applied;
    if (applied)
        memmove(changes->items, changes->items + applied, changes->count * sizeof(*changes->items));
}
