/* Chooses which parts of the user stack to copy. */
#pragma once

#include "bpf/copy.bpf.h"
#include "bpf/goroutine.bpf.h"
#include "bpf/shortcut.bpf.h"

#define UNKNOWN_STACK_BYTES (32 << 10)
#define THREAD_STACK_REACH (64 << 20)

static __always_inline __u64 smaller(__u64 a, __u64 b)
{
    return a < b ? a : b;
}

/*
 * The top of the thread's own stack, if `sp` is in it. glibc and musl put a thread's control block,
 * which the thread pointer locates, right above its stack.
 */
static __always_inline __u64 own_stack_top(struct task_struct *task, struct sample_record *record,
                                           __u64 sp, __u64 thread_pointer)
{
    __u64 main_stack_bytes = BPF_CORE_READ(task, mm, stack_vm) * settings.page_size;
    if (record->start_stack - sp <= main_stack_bytes)
        return record->start_stack;
    /* A main thread runs below its control block only if another thread forked it. */
    __u64 reach = record->tid == record->header.pid ? settings.stack_size : THREAD_STACK_REACH;
    return thread_pointer - sp <= reach ? thread_pointer : 0;
}

/* Beyond the copy the chain leads on, but the C library's first frames keep no chain. */
static __always_inline void copy_root_frames(__u32 slot, struct scratch *scratch, __u64 copied_end)
{
    struct sample_record *record = &scratch->record;
    __u64 links_end = record->kernel_frames * 8 + record->chain_links * sizeof(struct chain_link);
    /* The walk may have taken a step or two past the last real frame. */
    for (__u32 back = 1; back <= 3 && back <= record->chain_links; back++) {
        struct chain_link *link =
            scratch_room(scratch, links_end - back * sizeof(*link), sizeof(*link));
        if (!link)
            return;
        __u64 frame = link->frame + ARCH_STACK_BIAS;
        if (frame + ROOT_FRAMES_BYTES > copied_end && frame < record->stack_top) {
            copy_range(slot, frame > copied_end ? frame : copied_end, frame + ROOT_FRAMES_BYTES,
                       false);
            return;
        }
    }
}

/* Copies the Go stack that the thread has left and will return to. */
static __always_inline void copy_other_go_stack(__u32 slot, struct go_state *go, __u64 sp,
                                                __u64 system_top)
{
    __u64 start = go->system_sp, end = system_top;
    if (sp < go->stack_low || sp >= go->stack_high) {
        end = go->stack_high;
        /* A signal or a call to the vDSO leaves a goroutine without saving its sp. */
        start = go->saved_sp ? go->saved_sp - ARCH_RED_ZONE
                             : end - smaller(end - go->stack_low, SECOND_STACK_BYTES);
    }
    if (start && start < end)
        copy_range(slot, start, smaller(end, start + SECOND_STACK_BYTES), true);
}

__noinline int copy_running_stack(__u32 slot, __u64 sp, __u64 top)
{
    struct scratch *scratch = scratch_at(slot);
    if (!scratch)
        return 0;
    struct sample_record *record = &scratch->record;
    bool takes_shortcuts = settings.shortcut_steps && top && top - sp > SHORTCUT_STACK_BYTES &&
                           !(record->flags & SAMPLE_COMPAT);
    if (takes_shortcuts && !(sp = step_from_leaf(slot, scratch, sp)))
        return 0;

    __u64 end = top ? top : sp + UNKNOWN_STACK_BYTES;
    if (!top)
        record->flags |= SAMPLE_TOP_UNKNOWN;
    if (end - sp > settings.stack_size) {
        end = sp + settings.stack_size;
        record->flags |= SAMPLE_STACK_CUT;
    }
    /* A thread that fills its stack has nothing mapped below: a hole there is no end. */
    __u64 start = sp - ARCH_RED_ZONE;
    if (!top && start / COPY_UNIT != sp / COPY_UNIT) {
        copy_range(slot, start, sp & ~(COPY_UNIT - 1ULL), false);
        start = sp & ~(COPY_UNIT - 1ULL);
    }
    copy_range(slot, start, end, top != 0);
    if (!(record->flags & SAMPLE_STACK_CUT))
        return 0;
    copy_root_frames(slot, scratch, end);
    /* From these bytes user space learns the next frames. */
    if (takes_shortcuts && (sp = step_past_copy(slot, scratch, end)))
        copy_range(slot, sp, smaller(top, sp + UNKNOWN_STACK_BYTES), true);
    return 0;
}

__noinline int copy_stacks(__u32 slot)
{
    struct scratch *scratch = scratch_at(slot);
    if (!scratch)
        return 0;
    struct task_struct *task = (void *)bpf_get_current_task();
    struct sample_record *record = &scratch->record;
    __u64 sp = record->registers[arch_stack_register(record)] + ARCH_STACK_BIAS;
    __u64 thread_pointer = arch_thread_pointer(task, record);

    struct go_thread go = {};
    bool is_go = find_go_thread(record, sp, thread_pointer, &go);
    __u64 signal_stack = BPF_CORE_READ(task, sas_ss_sp);
    __u64 signal_stack_size = BPF_CORE_READ(task, sas_ss_size);
    bool on_signal_stack = sp - signal_stack < signal_stack_size;
    bool on_goroutine = sp >= record->go.stack_low && sp < record->go.stack_high;

    __u64 top = go.running_top;
    if (on_signal_stack) {
        top = signal_stack + signal_stack_size;
    } else if (!on_goroutine) {
        /* Go only estimates the top of a stack that the C library made, and ours is exact. */
        __u64 own_top = own_stack_top(task, record, sp, thread_pointer);
        if (own_top && (!top || own_top - top < SECOND_STACK_BYTES))
            top = own_top;
    }
    record->stack_top = top;

    copy_running_stack(slot, sp, top);
    if (is_go)
        copy_other_go_stack(slot, &record->go, sp, go.system_top);
    else if (on_signal_stack)
        copy_below(slot, record->tid == record->header.pid ? record->start_stack : thread_pointer);
    return 0;
}
