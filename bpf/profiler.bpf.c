/* The programs that bpfprof attaches. */
#include "bpf/wait.bpf.h"

/* The kernel offers the helpers that read memory only to programs with a GPL-compatible licence. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

static __always_inline void capture_branches(void *context, struct scratch *scratch)
{
    void *room = scratch_room(scratch, scratch->state.used, RECORD_BRANCH_BYTES);
    long bytes = room ? bpf_read_branch_records(context, room, RECORD_BRANCH_BYTES, 0) : 0;
    scratch->record.branch_bytes = bytes > 0 ? bytes : 0;
    scratch->state.used += scratch->record.branch_bytes;
}

static __always_inline void take_sample(void *context, __u64 weight, bool reads_branches)
{
    struct scratch *scratch = begin_record(SLOT_EVENT, RECORD_SAMPLE);
    if (!scratch)
        return;
    count(COUNTER_TAKEN, 1);
    struct sample_record *record = &scratch->record;
    record->weight = weight;
    capture_kernel_half(context, scratch);
    capture_user_half(context, SLOT_EVENT, scratch);
    if (settings.defers_user_half && record->flags & SAMPLE_USER_UNREADABLE &&
        record->flags & SAMPLE_IN_SYSTEM_CALL) {
        __u32 thread = bpf_get_current_pid_tgid();
        __u64 since = record->header.time;
        if (!bpf_map_update_elem(&owed_halves, &thread, &since, 0))
            record->flags |= SAMPLE_AWAITS_USER_HALF;
    }
    if (reads_branches)
        capture_branches(context, scratch);
    if (!send_record(scratch))
        count(COUNTER_RING_FULL, 1);
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
    take_sample(context, settings.weight ? settings.weight : context->sample_period,
                settings.reads_branches);
    return 0;
}

/* It runs at every hit, whatever the period. Returning 0 would hide the hit from other tools. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
    if (bpf_get_prandom_u32() % settings.weight == 0)
        take_sample(context, settings.weight, false);
    return 1;
}

/* Where a sample in a system call cannot read the user stack, it is read as the call returns. */
SEC("raw_tp/sys_exit")
int on_system_call_exit(void *context)
{
    __u32 thread = bpf_get_current_pid_tgid();
    if (!bpf_map_lookup_elem(&owed_halves, &thread) || bpf_map_delete_elem(&owed_halves, &thread))
        return 0;
    struct scratch *scratch = begin_record(SLOT_SYSTEM_CALL, RECORD_USER_HALF);
    if (scratch) {
        capture_user_half(context, SLOT_SYSTEM_CALL, scratch);
        send_record(scratch);
    }
    return 0;
}

SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *context)
{
    end_wait(context->args[2]);
    begin_wait(context, (void *)context->args[1], context->args[0]);
    return 0;
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *context)
{
    note_wakeup(context->args[0]);
    return 0;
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
