#include "capture/program.h"

#include "arch/arch.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/embed.h"
#include "base/units.h"
#include "capture/cgroup.h"
#include "capture/kernel_types.h"
#include "capture/trigger.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define TARGETS_BYTES (PID_LIMIT / 8)
#define SHORTCUTS_BYTES (SHORTCUT_SETS * sizeof(struct shortcut_set))
#define THREADS_FOLLOWED 32768
#define SHORTEST_WINDOW (100 * NS_PER_MS)
#define RING_BYTES_LIMIT (256 * MIB)
#define RING_BYTES_PER_HERTZ (2 * KIB) /* a third of a second of typical samples */

EMBED(bpf_object, "profiler.bpf.o");

static int print_if_asked(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level != LIBBPF_DEBUG && getenv("BPFPROF_DEBUG") ? vfprintf(stderr, format, arguments)
                                                            : 0;
}

static size_t largest_record(const struct capture_options *options)
{
    return sizeof(struct sample_record) + RECORD_DATA_LIMIT(options->stack_size);
}

static size_t ring_size(const struct capture_options *options, int cpu_count)
{
    uint64_t rate = options->period ? 999 : options->frequency;
    uint64_t wanted = (uint64_t)cpu_count * rate * RING_BYTES_PER_HERTZ;
    uint64_t records = (rate < 50 ? 4 : 16) * largest_record(options);
    wanted = wanted > RING_BYTES_LIMIT ? RING_BYTES_LIMIT : wanted < records ? records : wanted;
    if (options->ring_size)
        wanted = options->ring_size;
    size_t size = 64 * KIB;
    while (size < wanted || size < 2 * largest_record(options))
        size *= 2;
    return size;
}

/* Fewer at high rates, so that BPF cannot take most of a CPU. */
static uint32_t shortcut_steps(const struct capture_options *options)
{
    uint64_t rate = options->frequency > 1000 ? options->frequency : 1000;
    return options->copies_plainly ? 0 : (uint32_t)(SHORTCUT_STEPS * UINT64_C(1000) / rate);
}

static bool has_helper(enum bpf_func_id helper)
{
    return libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, helper, NULL) == 1;
}

static struct bpf_map *map_named(const struct program *program, const char *name)
{
    return bpf_object__find_map_by_name(program->object, name);
}

static struct bpf_program *program_named(const struct program *program, const char *name)
{
    return bpf_object__find_program_by_name(program->object, name);
}

static bool apply_settings(struct program *program, const struct capture_options *options,
                           struct error *error)
{
    struct cgroup_id cgroup = {0};
    if (options->target_kind == TARGET_CGROUP &&
        !cgroup_identify(options->cgroup_path, &cgroup, error))
        return false;
    /* A kernel without PID namespaces has no such file, and only the initial one. */
    struct stat namespace = {.st_ino = 0xeffffffc};
    stat("/proc/self/ns/pid", &namespace);
    size_t ring_bytes = ring_size(options, program->cpu_count);
    struct timespec jiffy;
    clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
    uint32_t window_shift = 0;
    while (timespec_ns(jiffy) << window_shift < SHORTEST_WINDOW)
        window_shift++;
    struct settings settings = {
        .wait_budget =
            1 + options->frequency * (timespec_ns(jiffy) << window_shift) / NS_PER_SECOND,
        .window_shift = window_shift,
        .reads_branches = options->branch_filter != 0,
        .weight = trigger_period(options),
        .cgroup_id = cgroup.id,
        .wakeup_bytes = ring_bytes / 8,
        .target_kind = options->target_kind,
        .cgroup_hierarchy = cgroup.hierarchy,
        .pid_namespace = (uint32_t) namespace.st_ino,
        .page_size = (uint32_t)getpagesize(),
        .stack_size = (uint32_t)options->stack_size,
        .data_limit = (uint32_t)RECORD_DATA_LIMIT(options->stack_size),
        .walk_chain = options->walk_chain,
        .shortcut_steps = shortcut_steps(options),
        .signature_mask = arch_signature_mask(),
        /* That helper takes a typed pointer, for which the kernel needs BTF of its own. */
        .has_task_pt_regs = !access(KERNEL_BTF_PATH, R_OK) && has_helper(BPF_FUNC_task_pt_regs),
        .defers_user_half = arch_host()->defers_user_half,
        .symbol_format = "%pS",
    };
    const bool is_used[SLOT_USES] = {true, settings.defers_user_half, follows_waits(options)};
    uint32_t slots = 0;
    for (int use = 0; use < SLOT_USES; use++) {
        settings.first_slot[use] = slots;
        slots += is_used[use] ? (uint32_t)program->cpu_count : 0;
    }
    if (follows_waits(options))
        bpf_map__set_max_entries(map_named(program, "waits"), THREADS_FOLLOWED);
    if (settings.defers_user_half)
        bpf_map__set_max_entries(map_named(program, "owed_halves"), THREADS_FOLLOWED);
    struct bpf_map *scratches = map_named(program, "scratches");
    bpf_map__set_max_entries(scratches, slots);
    bpf_map__set_value_size(scratches, sizeof(struct scratch_state) + largest_record(options));
    bpf_map__set_max_entries(map_named(program, "ring"), (uint32_t)ring_bytes);
    bpf_map__set_initial_value(map_named(program, ".rodata"), &settings, sizeof(settings));
    return true;
}

static void choose_programs(struct program *program, const struct capture_options *options)
{
    bool is_tracepoint = options->event.type == PERF_TYPE_TRACEPOINT;
    const struct {
        const char *name;
        bool is_needed;
    } choices[] = {
        {"on_sample", !is_tracepoint && !options->is_off_cpu},
        {"on_switch", follows_waits(options)},
        {"on_wakeup", follows_waits(options)},
        {"on_tracepoint", is_tracepoint},
        {"on_system_call_exit", arch_host()->defers_user_half && !options->is_off_cpu},
        {"on_fork", options->target_kind == TARGET_PROCESSES},
        {"on_exec", options->notice_execs},
        {"name_kernel_address", has_helper(BPF_FUNC_snprintf)},
    };
    for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
        bpf_program__set_autoload(program_named(program, choices[i].name), choices[i].is_needed);
}

static bool number_cpus(const struct program *program)
{
    AUTO_FREE uint64_t *numbers = xcalloc((size_t)program->cpu_count, sizeof(*numbers));
    for (int cpu = 0; cpu < program->cpu_count; cpu++)
        numbers[cpu] = (uint64_t)cpu;
    return bpf_map_update_elem(bpf_map__fd(map_named(program, "cpu_numbers")), &(uint32_t){0},
                               numbers, 0) == 0;
}

static void *share_map(const struct program *program, const char *name, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                        bpf_map__fd(map_named(program, name)), 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool attach_tracepoints(struct program *program, struct error *error)
{
    for (struct bpf_program *each = NULL;
         (each = bpf_object__next_program(program->object, each));) {
        const char *tracepoint = strchr(bpf_program__section_name(each), '/');
        if (!tracepoint || !bpf_program__autoload(each) ||
            each == program_named(program, "on_switch"))
            continue;
        struct bpf_link *link = bpf_program__attach(each);
        if (!link)
            return fail(error,
                        "cannot attach to the tracepoint %s: %s; boot a kernel with "
                        "CONFIG_BPF_EVENTS",
                        tracepoint + 1, strerror(errno));
        program->links[program->link_count++] = link;
    }
    return true;
}

static bool explain_refusal(const struct capture_options *options, int cause, struct error *error)
{
    if (cause == EPERM)
        return fail(error, "the kernel does not permit BPF here; run outside a user namespace or "
                           "seccomp filter, with the capabilities BPF and PERFMON");
    if (cause == ENOMEM)
        return fail(error, "no memory for the BPF maps; lower --stack-size or --buffer-size");
    if (cause == ENOSYS)
        return fail(error, "the kernel has no BPF; boot one with CONFIG_BPF_SYSCALL");
    if (options->host.btf_path)
        return fail(error,
                    "cannot load the BPF program with --btf %s: %s; give the BTF of the "
                    "running kernel",
                    options->host.btf_path, strerror(cause));
    return fail(error,
                "the kernel refused the BPF program: %s; check for lockdown with `bpfprof "
                "check`, or set BPFPROF_DEBUG=1 for the verifier's log",
                strerror(cause));
}

bool program_load(struct program *program, const struct capture_options *options,
                  struct error *error)
{
    libbpf_set_print(print_if_asked);
    program->cpu_count = libbpf_num_possible_cpus();
    if (program->cpu_count <= 0)
        return fail(error, "cannot count the CPUs; mount sysfs on /sys");
    AUTO_CLOSE int types = memfd_create("kernel types", MFD_CLOEXEC);
    AUTO_FREE char *types_path = xasprintf("/proc/self/fd/%d", types);
    const char *given_path = options->host.btf_path;
    LIBBPF_OPTS(bpf_object_open_opts, how, .object_name = "bpfprof",
                .btf_custom_path = given_path ? given_path : types_path);
    program->object = bpf_object__open_mem(bpf_object, (size_t)(bpf_object_end - bpf_object), &how);
    if (!program->object ||
        (!given_path && !kernel_types_extract(bpf_object__btf(program->object), types)))
        return explain_refusal(options, errno, error);
    if (!apply_settings(program, options, error))
        return false;
    choose_programs(program, options);
    if (bpf_object__load(program->object) != 0 || !number_cpus(program))
        return explain_refusal(options, errno, error);

    program->sample_fd = bpf_program__fd(program_named(
        program, options->event.type == PERF_TYPE_TRACEPOINT ? "on_tracepoint" : "on_sample"));
    program->namer_fd = bpf_program__fd(program_named(program, "name_kernel_address"));
    program->ring_fd = bpf_map__fd(map_named(program, "ring"));
    program->counters_fd = bpf_map__fd(map_named(program, "counters"));
    program->name_fd = bpf_map__fd(map_named(program, "kernel_name"));
    program->targets = share_map(program, "targets", TARGETS_BYTES);
    program->shortcuts = share_map(program, "shortcuts", SHORTCUTS_BYTES);
    if (!program->targets || !program->shortcuts ||
        !ring_open(&program->ring, program->ring_fd, ring_size(options, program->cpu_count),
                   largest_record(options)))
        return explain_refusal(options, errno, error);
    return attach_tracepoints(program, error);
}

void program_follow_waits(struct program *program, bool is_on)
{
    bpf_link__destroy(program->switch_link);
    program->switch_link = is_on ? bpf_program__attach(program_named(program, "on_switch")) : NULL;
}

bool program_is_waiting(const struct program *program, uint64_t key, uint64_t began_at)
{
    struct wait_end_record end;
    return bpf_map_lookup_elem(bpf_map__fd(map_named(program, "waits")), &key, &end) == 0 &&
           end.began_at == began_at;
}

void program_unload(struct program *program)
{
    program_follow_waits(program, false);
    for (size_t i = 0; i < program->link_count; i++)
        bpf_link__destroy(program->links[i]);
    ring_close(&program->ring);
    if (program->targets)
        munmap(program->targets, TARGETS_BYTES);
    if (program->shortcuts)
        munmap(program->shortcuts, SHORTCUTS_BYTES);
    bpf_object__close(program->object);
}

void program_add_target(struct program *program, pid_t pid)
{
    if (pid > 0 && pid < PID_LIMIT)
        __atomic_fetch_or(&program->targets[pid / 64], UINT64_C(1) << pid % 64, __ATOMIC_SEQ_CST);
}

bool program_is_target(const struct program *program, pid_t pid)
{
    return pid > 0 && pid < PID_LIMIT && program->targets[pid / 64] >> pid % 64 & 1;
}

uint64_t program_counter(const struct program *program, enum counter counter)
{
    AUTO_FREE uint64_t *values = xcalloc((size_t)program->cpu_count, sizeof(*values));
    uint32_t key = counter;
    uint64_t total = 0;
    bpf_map_lookup_elem(program->counters_fd, &key, values);
    for (int cpu = 0; cpu < program->cpu_count; cpu++)
        total += values[cpu];
    return total;
}

bool program_name_address(const struct program *program, uint64_t address,
                          char name[KERNEL_NAME_BYTES])
{
    uint32_t zero = 0;
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));
    return bpf_prog_test_run_opts(program->namer_fd, &run) == 0 && run.retval == 0 &&
           bpf_map_lookup_elem(program->name_fd, &zero, name) == 0;
}
