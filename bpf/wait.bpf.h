/* Follows a sample of the waits of targets, from the switch away until the switch back. */
#pragma once

#include "bpf/sample.bpf.h"

#define PF_EXITING 0x4
#define THREAD_METERS 64
#define FOLLOWED_HASHES 4096

struct task_struct___5_14 {
    unsigned int __state;
} __attribute__((preserve_access_index));

struct task_struct___5_10 {
    long state;
} __attribute__((preserve_access_index));

/* By the task's address, which the tracepoints give without a read. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __type(key, __u64);
    __type(value, struct wait_end_record);
} waits SEC(".maps");

/* How many of the tasks with each hash are in `waits`. It spares most switches the look-up. */
__u32 followed[FOLLOWED_HASHES];

static __always_inline __u32 *followed_like(__u64 task)
{
    return &followed[(task * 0x9e3779b97f4a7c15 >> 32) % FOLLOWED_HASHES];
}

static __always_inline struct wait_end_record *wait_of(__u64 task)
{
    return *followed_like(task) ? bpf_map_lookup_elem(&waits, &task) : NULL;
}

struct meter {
    __u64 window, count, count_before;
};

/* The last is the whole CPU's. Threads that share one of the others only thin each other more. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, THREAD_METERS + 1);
    __type(key, __u32);
    __type(value, struct meter);
} meters SEC(".maps");

/*
 * Keeps one event in N, and returns N for that one, else 0. N depends only on earlier events, so
 * weighting by it leaves totals unbiased.
 */
static __always_inline __u64 thin(__u32 index, __u64 budget)
{
    struct meter *meter = bpf_map_lookup_elem(&meters, &index);
    if (!meter)
        return 0;
    __u64 window = bpf_jiffies64() >> settings.window_shift; /* far cheaper than the clock */
    if (window != meter->window)
        *meter = (struct meter){window, 0, window == meter->window + 1 ? meter->count : 0};
    __u64 rate = ++meter->count > meter->count_before ? meter->count : meter->count_before;
    __u64 one_in = 1 + rate / budget;
    return one_in == 1 || bpf_get_prandom_u32() % one_in == 0 ? one_in : 0;
}

static __always_inline bool is_runnable(struct task_struct *task)
{
    struct task_struct___5_14 *newer = (void *)task;
    struct task_struct___5_10 *older = (void *)task;
    if (bpf_core_field_exists(newer->__state))
        return !BPF_CORE_READ(newer, __state);
    return !BPF_CORE_READ(older, state);
}

/* A busy thread is thinned first, so that it does not crowd out the quiet ones on its CPU. */
static __always_inline void begin_wait(void *context, struct task_struct *task, bool is_preempted)
{
    __u32 thread = bpf_get_current_pid_tgid();
    __u64 weight = thread ? thin(thread % THREAD_METERS, settings.wait_budget) : 0;
    if (!weight || !target_pid(task) || BPF_CORE_READ(task, flags) & PF_EXITING)
        return;
    weight *= thin(THREAD_METERS, 4 * settings.wait_budget);
    struct scratch *scratch = weight ? begin_record(SLOT_SWITCH, RECORD_WAIT_BEGIN) : NULL;
    if (!scratch)
        return;
    count(COUNTER_TAKEN, 1);
    struct sample_record *record = &scratch->record;
    __u64 key = (__u64)task, now = record->header.time;
    bool can_run = is_preempted || is_runnable(task);
    struct wait_end_record end = {
        {0, RECORD_WAIT_END, record->header.pid}, now, can_run ? now : 0, now, record->tid};
    if (bpf_map_update_elem(&waits, &key, &end, 0)) {
        count(COUNTER_TOO_MANY_WAITS, 1);
        return;
    }
    record->weight = weight;
    record->wait_key = key;
    record->flags = can_run ? SAMPLE_RUNNABLE : 0;
    capture_kernel_half(context, scratch);
    capture_user_half(context, SLOT_SWITCH, scratch);
    if (!send_record(scratch)) {
        count(COUNTER_RING_FULL, 1);
        bpf_map_delete_elem(&waits, &key);
    }
    struct wait_end_record *stored = bpf_map_lookup_elem(&waits, &key);
    if (!stored)
        return;
    stored->left_at = bpf_ktime_get_ns();
    __sync_fetch_and_add(followed_like(key), 1);
}

static __always_inline void note_wakeup(__u64 task)
{
    struct wait_end_record *end = wait_of(task);
    if (end && !end->woken_at)
        end->woken_at = bpf_ktime_get_ns();
}

static __always_inline void end_wait(__u64 task)
{
    struct wait_end_record *end = wait_of(task);
    if (!end)
        return;
    end->header.time = bpf_ktime_get_ns();
    if (!send_bytes(end, sizeof(*end)))
        count(COUNTER_WAIT_ENDS_LOST, 1);
    bpf_map_delete_elem(&waits, &task);
    __sync_fetch_and_add(followed_like(task), -1);
}
