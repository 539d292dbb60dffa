/* s390x for the BPF programs. arch/arch.h describes each name. */
#pragma once

#include "bpf/maps.bpf.h"

#define ARCH_RED_ZONE 0
#define ARCH_STACK_BIAS 0
#define ARCH_PT_REGS_BYTES sizeof(struct saved_registers)

#define PSW_PROBLEM_STATE (1ULL << 48)
#define PSW_64_BIT (1ULL << 32)
#define SAVED_R14 112

/* user_pt_regs, with which struct pt_regs begins. */
struct saved_registers {
    __u64 argument, mask, address, r[16];
};

struct pt_regs {
    unsigned long orig_gpr2;
} __attribute__((preserve_access_index));

struct thread_struct___s390 {
    unsigned int acrs[16];
} __attribute__((preserve_access_index));

struct task_struct___s390 {
    struct thread_struct___s390 thread;
} __attribute__((preserve_access_index));

static __always_inline void *arch_task_pt_regs(struct task_struct *task)
{
    return BPF_CORE_READ(task, stack) + (16 << 10) - bpf_core_type_size(struct pt_regs);
}

static __always_inline bool arch_read_registers(struct sample_record *record, const void *raw)
{
    const struct saved_registers *from = raw;
    __builtin_memcpy(record->registers, from->r, sizeof(from->r));
    record->pc = from->address;
    if (!(from->mask & PSW_64_BIT))
        record->flags |= SAMPLE_COMPAT;
    return from->mask & PSW_PROBLEM_STATE;
}

/* Access registers 0 and 1, which are big-endian halves, as of the thread's creation or later. */
static __always_inline __u64 arch_thread_pointer(struct task_struct *task,
                                                 const struct sample_record *record)
{
    struct task_struct___s390 *s390 = (void *)task;
    __u64 pointer = 0;
    bpf_core_read(&pointer, sizeof(pointer), &s390->thread.acrs);
    return pointer;
}

/* A function saves its return address in its caller's frame. Without -mbackchain, 0(sp) is junk. */
static __always_inline bool arch_read_link(const struct sample_record *record, __u64 frame,
                                           __u64 *caller, __u64 *return_address)
{
    if (frame % 8 || bpf_probe_read_user(caller, 8, (void *)frame))
        return false;
    return !*caller || !bpf_probe_read_user(return_address, 8, (void *)*caller + SAVED_R14);
}

static __always_inline int arch_stack_register(const struct sample_record *record)
{
    return 15;
}

static __always_inline int arch_chain_register(const struct sample_record *record)
{
    return 15;
}

static __always_inline __u64 arch_goroutine(const struct sample_record *record,
                                            __u64 thread_pointer, int attempt)
{
    return attempt == 0 ? record->registers[13] : read_user_word(thread_pointer - 8);
}

static __always_inline void arch_prepare_stack(void *context, struct task_struct *task,
                                               struct sample_record *record)
{
}
