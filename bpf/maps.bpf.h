/* The maps. User space sets the sizes that depend on the machine or on options. */
#pragma once

#include "vmlinux/kernel.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/record.h"
#include "bpf/settings.h"
#include "bpf/shortcut.h"

/* User space fills it in. Without `weak`, the analyzer takes every setting for 0. */
__weak const volatile struct settings settings;

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} ring SEC(".maps");

struct scratch {
    struct scratch_state state;
    struct sample_record record;
    __u8 data[];
};

/* Indexed by CPU, because the values of a per-CPU map end at 32 KiB. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct scratch));
} scratches SEC(".maps");

/* On riscv64 6.12, two CPUs shared a buffer when bpf_get_smp_processor_id() chose it. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} cpu_numbers SEC(".maps");

/* One bit for each PID: it cannot fill up, and needs no cleaning when a process ends. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, PID_LIMIT / 64);
    __type(key, __u32);
    __type(value, __u64);
} targets SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, SHORTCUT_SETS);
    __type(key, __u32);
    __type(value, struct shortcut_set);
} shortcuts SEC(".maps");

/* The threads whose samples await a user half. One that exits in its call leaves its entry. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} owed_halves SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, COUNTER_COUNT);
    __type(key, __u32);
    __type(value, __u64);
} counters SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, KERNEL_NAME_BYTES);
} kernel_name SEC(".maps");

static __always_inline struct scratch *scratch_at(__u32 slot)
{
    return bpf_map_lookup_elem(&scratches, &slot);
}

static __always_inline void count(__u32 counter, __u64 amount)
{
    __u64 *value = bpf_map_lookup_elem(&counters, &counter);
    if (value)
        __sync_fetch_and_add(value, amount);
}

/* Keeps the compiler from replacing a checked value with a copy that the verifier has not seen. */
#define opaque(variable) asm volatile("" : "+r"(variable))

/* Where `size` more bytes fit after the record, or NULL. */
static __always_inline void *scratch_room(struct scratch *scratch, __u64 offset, __u64 size)
{
    opaque(offset);
    offset &= ~7ULL; /* it is aligned, but on sparc64 and riscv64 the verifier must see that */
    if (offset > settings.data_limit - size)
        return NULL;
    return scratch->data + offset;
}

static __always_inline __u64 read_user_word(__u64 address)
{
    __u64 word = 0;
    bpf_probe_read_user(&word, sizeof(word), (void *)address);
    return word;
}
