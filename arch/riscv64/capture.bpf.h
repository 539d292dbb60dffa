/* riscv64 for the BPF programs. arch/arch.h describes each name. */
#pragma once

#include "bpf/maps.bpf.h"

#define ARCH_RED_ZONE 0
#define ARCH_STACK_BIAS 0
#define ARCH_PT_REGS_BYTES sizeof(struct saved_registers)

#define STATUS_WAS_SUPERVISOR 0x100

/* The start of struct pt_regs. The pc stands in the place of x0. */
struct saved_registers {
    __u64 x[32], status;
};

struct pt_regs {
    unsigned long epc;
} __attribute__((preserve_access_index));

static __always_inline void *arch_task_pt_regs(struct task_struct *task)
{
    __u64 size = (bpf_core_type_size(struct pt_regs) + 15) & ~15ULL;
    return BPF_CORE_READ(task, stack) + (16 << 10) - size;
}

static __always_inline bool arch_read_registers(struct sample_record *record, const void *raw)
{
    const struct saved_registers *from = raw;
    __builtin_memcpy(record->registers, from->x, sizeof(from->x));
    record->registers[0] = 0;
    record->pc = from->x[0];
    return !(from->status & STATUS_WAS_SUPERVISOR);
}

static __always_inline __u64 arch_thread_pointer(struct task_struct *task,
                                                 const struct sample_record *record)
{
    return record->registers[4];
}

/*
 * The frame record lies below fp. A leaf of gcc's saves only fp, in the return address's place;
 * an address on the stack, where no code is, tells that.
 */
static __always_inline bool arch_read_link(const struct sample_record *record, __u64 frame,
                                           __u64 *caller, __u64 *return_address)
{
    __u64 words[2];
    if (frame % 8 || bpf_probe_read_user(words, sizeof(words), (void *)frame - sizeof(words)))
        return false;
    bool is_leaf =
        !record->chain_links && words[1] % 16 == 0 && words[1] - frame < STACK_SIZE_LIMIT;
    *caller = is_leaf ? words[1] : words[0], *return_address = words[1];
    return true;
}

static __always_inline int arch_stack_register(const struct sample_record *record)
{
    return 2;
}

static __always_inline int arch_chain_register(const struct sample_record *record)
{
    return 8;
}

static __always_inline __u64 arch_goroutine(const struct sample_record *record,
                                            __u64 thread_pointer, int attempt)
{
    return attempt == 0 ? record->registers[27] : read_user_word(thread_pointer);
}

static __always_inline void arch_prepare_stack(void *context, struct task_struct *task,
                                               struct sample_record *record)
{
}
