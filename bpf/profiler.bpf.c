/* The programs that bpfprof attaches. */
#include "bpf/chain.bpf.h"
#include "bpf/stack.bpf.h"
#include "bpf/target.bpf.h"

/* The kernel offers the helpers that read memory only to programs with a GPL-compatible licence. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* struct bpf_perf_event_data */
struct perf_event_context {
    __u8 registers[ARCH_CONTEXT_REGS_BYTES];
    __u64 sample_period;
};

static __always_inline bool has_user_half(struct task_struct *task)
{
    /* An exiting task has no mm; in execve the new one has no code yet, and the registers are old. */
    return !(BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_IO_WORKER)) &&
           BPF_CORE_READ(task, mm, start_code);
}

__noinline int capture_user_half(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    struct task_struct *task = (void *)bpf_get_current_task();
    if (!scratch || !has_user_half(task))
        return 0;
    struct sample_record *record = &scratch->record;
    void *saved = settings.has_task_pt_regs ? (void *)bpf_task_pt_regs(bpf_get_current_task_btf())
                                            : arch_task_pt_regs(task);
    if (bpf_probe_read_kernel(scratch->state.raw_registers, ARCH_PT_REGS_BYTES, saved) ||
        !arch_read_registers(record, scratch->state.raw_registers))
        return 0;
    record->flags |= SAMPLE_USER;
    record->start_stack = BPF_CORE_READ(task, mm, start_stack);
    if (!bpf_probe_read_user(record->code, RECORD_CODE_BYTES, (void *)record->pc))
        record->code_bytes = RECORD_CODE_BYTES;

    if (settings.walk_chain)
        walk_chain(slot, scratch);
    __u32 spans_start = scratch->state.used;
    scratch->state.span_end = 0;
    copy_stacks(slot);
    record->span_bytes = scratch->state.used - spans_start;
    return 0;
}

static __always_inline void send_sample(struct scratch *scratch)
{
    __u64 used = scratch->state.used;
    opaque(used);
    if (used > settings.data_limit)
        return;
    __u64 size = sizeof(scratch->record) + used;
    /* Wake the reader once, as the fill level is crossed. A timer covers the rest. */
    __u64 waiting = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
    bool wake = waiting / settings.wakeup_bytes != (waiting + size + 8) / settings.wakeup_bytes;
    if (bpf_ringbuf_output(&ring, &scratch->record, size,
                           wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
        count(COUNTER_RING_FULL, 1);
}

static __always_inline void take_sample(void *context, __u64 weight)
{
    struct task_struct *task = (void *)bpf_get_current_task();
    __u32 pid = target_pid(task), slot = bpf_get_smp_processor_id();
    struct scratch *scratch = scratch_at(slot);
    if (!pid || !scratch)
        return;
    count(COUNTER_TAKEN, 1);

    struct sample_record *record = &scratch->record;
    __builtin_memset(record, 0, sizeof(*record));
    record->header = (struct record_header){bpf_ktime_get_ns(), RECORD_SAMPLE, pid};
    record->tid = visible_id((__u64)task);
    record->weight = weight;
    bpf_get_current_comm(record->thread_name, RECORD_NAME_BYTES);
    BPF_CORE_READ_STR_INTO(&record->process_name, task, group_leader, comm);

    long kernel_bytes = bpf_get_stack(context, scratch->data, RECORD_KERNEL_FRAMES * 8, 0);
    record->kernel_frames = kernel_bytes > 0 ? kernel_bytes / 8ULL : 0;
    scratch->state.used = record->kernel_frames * 8;

    capture_user_half(slot);
    send_sample(scratch);
    count(COUNTER_BPF_NS, bpf_ktime_get_ns() - record->header.time);
}

SEC("perf_event")
int on_sample(struct perf_event_context *context)
{
    take_sample(context, settings.weight ? settings.weight : context->sample_period);
    return 0;
}

/* It runs at every hit, whatever the period. Returning 0 would hide the hit from other tools. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
    if (bpf_get_prandom_u32() % settings.weight == 0)
        take_sample(context, settings.weight);
    return 1;
}

/* A child of a target is one. Any other process clears the mark of its PID's last owner. */
SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
    struct task_struct *parent = (void *)context->args[0], *child = (void *)context->args[1];
    if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid))
        return 0;
    __u32 pid = visible_pid(child);
    if (pid)
        set_mark(pid, is_marked(visible_pid(parent)));
    return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(void *context)
{
    __u32 pid = target_pid((void *)bpf_get_current_task());
    struct record_header notice = {bpf_ktime_get_ns(), RECORD_EXEC, pid};
    if (pid)
        bpf_ringbuf_output(&ring, &notice, sizeof(notice), BPF_RB_FORCE_WAKEUP);
    return 0;
}

/* Never attached: user space runs it to name one address, far cheaper than reading kallsyms. */
SEC("raw_tp")
int name_kernel_address(struct bpf_raw_tracepoint_args *context)
{
    __u32 zero = 0;
    __u64 address = context->args[0];
    char *name = bpf_map_lookup_elem(&kernel_name, &zero);
    if (!name)
        return 1;
    return bpf_snprintf(name, KERNEL_NAME_BYTES, (const char *)settings.symbol_format, &address,
                        sizeof(address)) < 0;
}
