/* sparc64 for the BPF programs. arch/arch.h describes each name. */
#pragma once

#include "bpf/maps.bpf.h"

#define ARCH_RED_ZONE 0
#define ARCH_STACK_BIAS 2047
#define ARCH_PT_REGS_BYTES sizeof(struct saved_registers)

#define TSTATE_PRIVILEGED 0x400
#define TSTATE_32_BIT 0x800
#define TRAP_TYPE 0x1ff
#define TRAP_SYSTEM_CALL 0x16d
#define SAVED_I6 112

/* struct pt_regs, which is ABI: %g and %o. The rest is in the window's save area on the stack. */
struct saved_registers {
    __u64 r[16], tstate, pc, next_pc;
    __u32 y, magic;
};

struct thread_info {
    unsigned long flags;
    void *kregs;
} __attribute__((preserve_access_index));

static __always_inline struct thread_info *thread_info_of(struct task_struct *task)
{
    return BPF_CORE_READ(task, stack);
}

static __always_inline void *arch_task_pt_regs(struct task_struct *task)
{
    struct thread_info *thread = thread_info_of(task);
    return BPF_CORE_READ(thread, kregs);
}

static __always_inline bool arch_read_registers(struct sample_record *record, const void *raw)
{
    const struct saved_registers *from = raw;
    __builtin_memcpy(record->registers, from->r, sizeof(from->r));
    record->registers[0] = 0;
    record->pc = from->pc;
    if (from->tstate & TSTATE_32_BIT)
        record->flags |= SAMPLE_COMPAT;
    if ((from->magic & TRAP_TYPE) == TRAP_SYSTEM_CALL)
        record->flags |= SAMPLE_IN_SYSTEM_CALL;
    return !(from->tstate & TSTATE_PRIVILEGED);
}

static __always_inline __u64 arch_thread_pointer(struct task_struct *task,
                                                 const struct sample_record *record)
{
    return record->registers[7];
}

static __always_inline bool arch_read_link(const struct sample_record *record, __u64 frame,
                                           __u64 *caller, __u64 *return_address)
{
    __u64 words[2], area = frame + ARCH_STACK_BIAS;
    if (area % 8 || bpf_probe_read_user(words, sizeof(words), (void *)area + SAVED_I6))
        return false;
    *caller = words[0], *return_address = words[1];
    return true;
}

/*
 * A save area is stale until its window spills. Asking the kernel for a user stack reaches
 * flushw_user(). In a trap from kernel mode %asi is ASI_P, and every user read fails.
 */
static __always_inline void arch_prepare_stack(void *context, struct task_struct *task,
                                               struct sample_record *record)
{
    __u64 word;
    bpf_get_stack(context, &word, sizeof(word), BPF_F_USER_STACK);
    /* Windows whose page was absent were spilled into the kernel instead. */
    struct thread_info *thread = thread_info_of(task);
    __u8 windows_in_kernel = BPF_CORE_READ(thread, flags) >> 16;
    if (windows_in_kernel ||
        bpf_probe_read_user(&word, 8, (void *)record->registers[14] + ARCH_STACK_BIAS))
        record->flags |= SAMPLE_USER_UNREADABLE;
}

static __always_inline int arch_stack_register(const struct sample_record *record)
{
    return 14;
}

static __always_inline int arch_chain_register(const struct sample_record *record)
{
    return 14;
}

static __always_inline __u64 arch_goroutine(const struct sample_record *record,
                                            __u64 thread_pointer, int attempt)
{
    return 0; /* Go has no port */
}
