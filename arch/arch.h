/*
 * What the unwinder knows about an architecture. Every descriptor compiles on every host.
 *
 * To port bpfprof, add a folder with these four files, and list the descriptor in arch.c:
 *
 * descriptor.c   A `struct arch`.
 * decode.c       Its `decode`. Instructions that it does not know count as having no effect.
 * build.mk       The names that the toolchain and Debian have for the architecture.
 * capture.bpf.h  For the BPF programs:
 *     ARCH_RED_ZONE        bytes below sp that may hold saved registers
 *     ARCH_STACK_BIAS      as `stack_bias` below
 *     ARCH_PT_REGS_BYTES   how much of the saved user registers to read
 *     arch_task_pt_regs    where they are, on a kernel without bpf_task_pt_regs()
 *     arch_read_registers  fills the record from them; false if they are not a user's
 *     arch_stack_register, arch_chain_register, arch_thread_pointer
 *     arch_read_link       one step of the frame chain
 *     arch_goroutine       where Go may keep its g
 *     arch_prepare_stack   makes the user stack readable, or sets SAMPLE_USER_UNREADABLE
 *
 * Then add its kernel to tests/vm/, and its method to docs/architectures.md.
 */
#pragma once

#include "base/bytes.h"

/* Registers go by their DWARF numbers, but for a link register whose number is too high. */
#define ARCH_REGISTERS 33
#define EXTRA_REGISTER 32
#define ZERO_REGISTER 0xfe
#define NO_REGISTER 0xff

#define REGISTER_BIT(number) (UINT64_C(1) << (number))
#define REGISTER_RANGE(first, last) (REGISTER_BIT((last) + 1) - REGISTER_BIT(first))

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to the target, or on */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN, /* or a tail call: after the effects, `link_register` holds the return address */
    FLOW_UNKNOWN,
};

enum effect_kind {
    EFFECT_ADD,          /* subject = base + offset */
    EFFECT_ADD_REGISTER, /* subject = base + the register numbered `offset` */
    EFFECT_LOAD,         /* subject = the word at base + offset */
    EFFECT_STORE,        /* the word at base + offset = subject */
    EFFECT_CLOBBER,
};

/* As much of an instruction as bears on where the function's caller is. */
struct instruction {
    uint8_t size, effect_count;
    enum flow flow;
    int64_t target; /* relative to the instruction */
    struct effect {
        uint8_t kind, subject, base;
        int64_t offset;
    } effects[6];
};

static inline void add_effect(struct instruction *instruction, enum effect_kind kind,
                              unsigned subject, unsigned base, int64_t offset)
{
    instruction->effects[instruction->effect_count++] =
        (struct effect){(uint8_t)kind, (uint8_t)subject, (uint8_t)base, offset};
}

/* The code that a signal handler returns to, and where the kernel saved what it interrupted. */
struct signal_frame {
    uint8_t code[9], code_size;
    uint8_t system_call_at;          /* the second instruction, if there is one */
    int16_t pc_at, registers_at;     /* from the (unbiased) sp */
    uint8_t register_count;          /* words at `registers_at` */
    const uint8_t *register_numbers; /* NULL where they are saved in DWARF order */
};

struct frame_chain {
    uint8_t frame_register;
    int16_t caller_at, return_address_at; /* from the frame register */
    bool return_address_in_caller;        /* `return_address_at` counts from the caller's frame */
    bool tells_sp;                        /* the caller's sp is the frame register + `sp_at` */
    int16_t sp_at;
    bool is_mandatory; /* the ABI makes every function that calls keep it, and ends it with 0 */
    const char *compiler_flag;
};

struct arch {
    const char *name;
    uint16_t elf_machine;
    uint8_t word_size;
    bool big_endian;

    uint8_t sp;
    uint8_t link_register; /* where calls push, a number that no real register has */
    uint16_t link_column;  /* its DWARF number */
    bool calls_push;
    uint64_t preserved;        /* across calls */
    uint64_t window_registers; /* in the save area at sp, in order */
    int16_t stack_bias;        /* sp + this is the address that it stands for */
    int16_t cfa_to_sp;         /* the caller's sp is the CFA + this */
    int16_t saved_sp_at;       /* from the CFA: every caller saves its own caller's sp. Or 0 */
    uint8_t resumes_after;     /* a function returns to its return address + this */
    struct frame_chain chain;
    const struct signal_frame *signal_frames; /* ended by an empty one */

    /* Go: where a function with a frame saves the frame register, and cgocallback the older sp. */
    enum {
        GO_NO_CHAIN,
        GO_CHAIN_BELOW_RETURN_ADDRESS
    } go_chain;
    uint8_t go_system_sp_at;

    /* The procedure linkage table: entries of one size, in the order of their relocations. */
    uint8_t plt_header_size, plt_entry_size;
    uint8_t plt_header_frame; /* bytes that it pushes, and the lazy binder's CFI leaves out */

    bool defers_user_half; /* a sample in kernel mode may be unable to read user memory */
    const char *hardware_event_refusal; /* why stacks cannot go with hardware events, if so */

    /* Decodes the instruction at `offset`. False if there is none, or it is cut off. */
    bool (*decode)(struct bytes code, size_t offset, struct instruction *instruction);
    /* Optional: the bits of a return address that are a signature on this machine. */
    uint64_t (*signature_mask)(void);
    const struct arch *compat; /* of 32-bit tasks */
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64, arch_s390x, arch_sparc64, arch_ppc64le,
    arch_riscv64;

const struct arch *arch_host(void);
const struct arch *arch_for_elf(unsigned machine, unsigned word_size, bool big_endian);

static inline uint64_t arch_signature_mask(void)
{
    return arch_host()->signature_mask ? arch_host()->signature_mask() : 0;
}

/* An address inside the call that a return address belongs to. */
static inline uint64_t arch_call_address(const struct arch *arch, uint64_t return_address)
{
    return arch->resumes_after ? return_address : return_address - 1;
}
