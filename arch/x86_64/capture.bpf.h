/* x86_64 for the BPF programs. arch/arch.h describes each name. */
#pragma once

#include "bpf/maps.bpf.h"

#define ARCH_RED_ZONE 128
#define ARCH_STACK_BIAS 0
#define ARCH_PT_REGS_BYTES sizeof(struct saved_registers)

#define USER_CS 0x33
#define USER32_CS 0x23
#define TLS_ENTRIES 3

/* struct pt_regs, which is ABI. */
struct saved_registers {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
    __u64 orig_ax, ip, cs, flags, sp, ss;
};

struct desc_struct___x86 {
    __u16 limit0;
} __attribute__((preserve_access_index));

struct thread_struct___x86 {
    struct desc_struct___x86 tls_array[TLS_ENTRIES];
    unsigned long fsbase;
} __attribute__((preserve_access_index));

struct task_struct___x86 {
    struct thread_struct___x86 thread;
} __attribute__((preserve_access_index));

static __always_inline void *arch_task_pt_regs(struct task_struct *task)
{
    return BPF_CORE_READ(task, stack) + (16 << 10) - sizeof(struct saved_registers);
}

static __always_inline bool arch_read_registers(struct sample_record *record, const void *raw)
{
    const struct saved_registers *from = raw;
    __u64 *to = record->registers;
    record->pc = from->ip;
    if ((__u16)from->cs == USER32_CS) {
        record->flags |= SAMPLE_COMPAT;
        to[0] = (__u32)from->ax, to[1] = (__u32)from->cx, to[2] = (__u32)from->dx;
        to[3] = (__u32)from->bx, to[4] = (__u32)from->sp, to[5] = (__u32)from->bp;
        to[6] = (__u32)from->si, to[7] = (__u32)from->di;
        return true;
    }
    to[0] = from->ax, to[1] = from->dx, to[2] = from->cx, to[3] = from->bx;
    to[4] = from->si, to[5] = from->di, to[6] = from->bp, to[7] = from->sp;
    to[8] = from->r8, to[9] = from->r9, to[10] = from->r10, to[11] = from->r11;
    to[12] = from->r12, to[13] = from->r13, to[14] = from->r14, to[15] = from->r15;
    return from->cs & 3;
}

static __always_inline int arch_stack_register(const struct sample_record *record)
{
    return record->flags & SAMPLE_COMPAT ? 4 : 7;
}

static __always_inline int arch_chain_register(const struct sample_record *record)
{
    return record->flags & SAMPLE_COMPAT ? 5 : 6;
}

static __always_inline __u64 arch_thread_pointer(struct task_struct *task,
                                                 const struct sample_record *record)
{
    struct task_struct___x86 *x86 = (void *)task;
    if (!(record->flags & SAMPLE_COMPAT))
        return BPF_CORE_READ(x86, thread.fsbase);
    /* A 32-bit thread's is the base of its first TLS segment, scattered over the descriptor. */
    __u64 descriptor = 0;
    bpf_core_read(&descriptor, sizeof(descriptor), &x86->thread.tls_array);
    return (descriptor >> 16 & 0xffffff) | (descriptor >> 56) << 24;
}

static __always_inline bool arch_read_link(const struct sample_record *record, __u64 frame,
                                           __u64 *caller, __u64 *return_address)
{
    if (record->flags & SAMPLE_COMPAT) {
        __u32 words[2];
        if (frame % 4 || bpf_probe_read_user(words, sizeof(words), (void *)frame))
            return false;
        *caller = words[0], *return_address = words[1];
        return true;
    }
    __u64 words[2];
    if (frame % 8 || bpf_probe_read_user(words, sizeof(words), (void *)frame))
        return false;
    *caller = words[0], *return_address = words[1];
    return true;
}

/* Go keeps g in r14, and in the last word of the program's TLS block unless C code has some. */
static __always_inline __u64 arch_goroutine(const struct sample_record *record,
                                            __u64 thread_pointer, int attempt)
{
    return attempt == 0 ? read_user_word(thread_pointer - 8) : record->registers[14];
}

static __always_inline void arch_prepare_stack(void *context, struct task_struct *task,
                                               struct sample_record *record)
{
}
