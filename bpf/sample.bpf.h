/* Fills a record about the current task, and sends it. */
#pragma once

#include "bpf/chain.bpf.h"
#include "bpf/stack.bpf.h"
#include "bpf/target.bpf.h"

/* A perf event can interrupt a tracepoint's program, so each has a buffer of its own. */
static __always_inline __u32 slot_of(enum slot_use use)
{
    __u32 zero = 0;
    __u64 *cpu = bpf_map_lookup_elem(&cpu_numbers, &zero);
    return cpu ? settings.first_slot[use] + *cpu : -1U;
}

/* NULL, with nothing of its memory read, unless the current task is a target. */
static __always_inline struct scratch *begin_record(enum slot_use use, enum record_kind kind)
{
    struct task_struct *task = (void *)bpf_get_current_task();
    __u32 pid = target_pid(task);
    struct scratch *scratch = pid ? scratch_at(slot_of(use)) : NULL;
    if (!scratch)
        return NULL;
    struct sample_record *record = &scratch->record;
    __builtin_memset(record, 0, sizeof(*record));
    record->header = (struct record_header){bpf_ktime_get_ns(), kind, pid};
    record->tid = visible_id((__u64)task);
    bpf_get_current_comm(record->thread_name, RECORD_NAME_BYTES);
    BPF_CORE_READ_STR_INTO(&record->process_name, task, group_leader, comm);
    scratch->state.used = 0;
    return scratch;
}

static __always_inline void capture_kernel_half(void *context, struct scratch *scratch)
{
    long bytes = bpf_get_stack(context, scratch->data, RECORD_KERNEL_FRAMES * 8, 0);
    scratch->record.kernel_frames = bytes > 0 ? bytes / 8ULL : 0;
    scratch->state.used = scratch->record.kernel_frames * 8;
}

__noinline int capture_registers(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    struct task_struct *task = (void *)bpf_get_current_task();
    /* Each pointer is tested, because on s390x the kernel can read address 0. */
    struct mm_struct *memory = BPF_CORE_READ(task, mm);
    /* An exiting task has no mm. In execve the new one has no code, and the registers are old. */
    if (!scratch || BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_IO_WORKER) || !memory ||
        !BPF_CORE_READ(memory, start_code))
        return false;
    void *saved = settings.has_task_pt_regs ? (void *)bpf_task_pt_regs(bpf_get_current_task_btf())
                                            : arch_task_pt_regs(task);
    if (bpf_probe_read_kernel(scratch->state.raw_registers, ARCH_PT_REGS_BYTES, saved) ||
        !arch_read_registers(&scratch->record, scratch->state.raw_registers))
        return false;
    scratch->record.flags |= SAMPLE_USER;
    scratch->record.start_stack = BPF_CORE_READ(memory, start_stack);
    return true;
}

__noinline int capture_memory(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    if (!scratch)
        return 0;
    struct sample_record *record = &scratch->record;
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

static __always_inline void capture_user_half(void *context, enum slot_use use,
                                              struct scratch *scratch)
{
    if (!capture_registers(slot_of(use)))
        return;
    arch_prepare_stack(context, (void *)bpf_get_current_task(), &scratch->record);
    if (!(scratch->record.flags & SAMPLE_USER_UNREADABLE))
        capture_memory(slot_of(use));
}

/* Wakes the reader once, as a fill level is crossed. A timer covers the rest. */
static __always_inline bool send_bytes(void *bytes, __u64 size)
{
    __u64 waiting = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
    bool wake = waiting / settings.wakeup_bytes != (waiting + size + 15) / settings.wakeup_bytes;
    return !bpf_ringbuf_output(&ring, bytes, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline bool send_record(struct scratch *scratch)
{
    __u64 used = scratch->state.used;
    opaque(used);
    bool was_sent =
        used <= settings.data_limit && send_bytes(&scratch->record, sizeof(scratch->record) + used);
    count(COUNTER_BPF_NS, bpf_ktime_get_ns() - scratch->record.header.time);
    return was_sent;
}
