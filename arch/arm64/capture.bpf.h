/* arm64 for the BPF programs. arch/arch.h describes each name. */
#pragma once

#include "bpf/maps.bpf.h"

#define ARCH_RED_ZONE 16 /* Go saves its frame pointer below sp */
#define ARCH_STACK_BIAS 0
#define ARCH_PT_REGS_BYTES sizeof(struct saved_registers)

#define PSTATE_32_BIT 0x10
#define PSTATE_MODE 0x0f

/* struct user_pt_regs, with which struct pt_regs begins. */
struct saved_registers {
    __u64 x[31], sp, pc, pstate;
};

struct pt_regs {
    __u64 orig_x0;
} __attribute__((preserve_access_index));

struct thread_struct___arm64 {
    struct {
        unsigned long tp_value;
    } __attribute__((preserve_access_index)) uw;
} __attribute__((preserve_access_index));

struct task_struct___arm64 {
    struct thread_struct___arm64 thread;
} __attribute__((preserve_access_index));

/* A kernel stack has 16 KiB, or one page where that is more. */
static __always_inline void *arch_task_pt_regs(struct task_struct *task)
{
    __u64 size = settings.page_size > 16 << 10 ? settings.page_size : 16 << 10;
    return BPF_CORE_READ(task, stack) + size - bpf_core_type_size(struct pt_regs);
}

static __always_inline bool arch_read_registers(struct sample_record *record, const void *raw)
{
    const struct saved_registers *from = raw;
    __builtin_memcpy(record->registers, from, 32 * 8);
    record->pc = from->pc;
    if (from->pstate & PSTATE_32_BIT)
        record->flags |= SAMPLE_COMPAT;
    return !(from->pstate & PSTATE_MODE);
}

static __always_inline __u64 arch_thread_pointer(struct task_struct *task,
                                                 const struct sample_record *record)
{
    struct task_struct___arm64 *arm64 = (void *)task;
    return BPF_CORE_READ(arm64, thread.uw.tp_value);
}

static __always_inline bool arch_read_link(const struct sample_record *record, __u64 frame,
                                           __u64 *caller, __u64 *return_address)
{
    __u64 words[2];
    if (frame % 8 || bpf_probe_read_user(words, sizeof(words), (void *)frame))
        return false;
    *caller = words[0], *return_address = words[1];
    return true;
}

static __always_inline int arch_stack_register(const struct sample_record *record)
{
    return 31;
}

static __always_inline int arch_chain_register(const struct sample_record *record)
{
    return 29;
}

static __always_inline __u64 arch_goroutine(const struct sample_record *record,
                                            __u64 thread_pointer, int attempt)
{
    return attempt == 0 ? record->registers[28] : read_user_word(thread_pointer + 16);
}

static __always_inline void arch_prepare_stack(void *context, struct task_struct *task,
                                               struct sample_record *record)
{
}
