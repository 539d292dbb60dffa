/* ppc64le for the BPF programs. arch/arch.h describes each name. */
#pragma once

#include "bpf/maps.bpf.h"

#define ARCH_RED_ZONE 288
#define ARCH_STACK_BIAS 0
#define ARCH_PT_REGS_BYTES sizeof(struct saved_registers)

#define MSR_PROBLEM_STATE (1ULL << 14)
#define MSR_64_BIT (1ULL << 63)
#define SAVED_LR 16
#define THREAD_POINTER_OFFSET 0x7000 /* r13 points this far past the thread's control block */

/* struct user_pt_regs, with which struct pt_regs begins. */
struct saved_registers {
    __u64 r[32], nip, msr, orig_r3, ctr, link;
};

struct thread_struct___ppc {
    void *regs;
} __attribute__((preserve_access_index));

struct task_struct___ppc {
    struct thread_struct___ppc thread;
} __attribute__((preserve_access_index));

static __always_inline void *arch_task_pt_regs(struct task_struct *task)
{
    struct task_struct___ppc *ppc = (void *)task;
    return BPF_CORE_READ(ppc, thread.regs);
}

static __always_inline bool arch_read_registers(struct sample_record *record, const void *raw)
{
    const struct saved_registers *from = raw;
    __builtin_memcpy(record->registers, from->r, sizeof(from->r));
    record->registers[32] = from->link;
    record->pc = from->nip;
    if (!(from->msr & MSR_64_BIT))
        record->flags |= SAMPLE_COMPAT;
    return from->msr & MSR_PROBLEM_STATE;
}

static __always_inline __u64 arch_thread_pointer(struct task_struct *task,
                                                 const struct sample_record *record)
{
    return record->registers[13] - THREAD_POINTER_OFFSET;
}

/* A function saves its return address in its caller's frame. */
static __always_inline bool arch_read_link(const struct sample_record *record, __u64 frame,
                                           __u64 *caller, __u64 *return_address)
{
    if (frame % 8 || bpf_probe_read_user(caller, 8, (void *)frame))
        return false;
    return !*caller || !bpf_probe_read_user(return_address, 8, (void *)*caller + SAVED_LR);
}

static __always_inline int arch_stack_register(const struct sample_record *record)
{
    return 1;
}

static __always_inline int arch_chain_register(const struct sample_record *record)
{
    return 1;
}

static __always_inline __u64 arch_goroutine(const struct sample_record *record,
                                            __u64 thread_pointer, int attempt)
{
    return attempt == 0 ? record->registers[30] : read_user_word(thread_pointer);
}

static __always_inline void arch_prepare_stack(void *context, struct task_struct *task,
                                               struct sample_record *record)
{
}
