/* What the BPF programs and user space share. Include the __u32 family of types first. */
#pragma once

#define RECORD_REGISTERS 33 /* in DWARF numbering; arch/arch.h names the exceptions */
#define RECORD_KERNEL_FRAMES 127
#define RECORD_CHAIN_LINKS 4096
#define RECORD_BRANCH_BYTES (64 * 24)
#define RECORD_CODE_BYTES 48
#define RECORD_NAME_BYTES 16

#define STACK_SIZE_LIMIT (1 << 20)
#define COPY_UNIT 4096 /* no page is smaller, so a read within one unit fails or succeeds whole */
#define PID_LIMIT (1 << 22)

enum record_kind {
    RECORD_SAMPLE,
    RECORD_USER_HALF,  /* as a sample, for those of its thread that await one */
    RECORD_WAIT_BEGIN, /* as a sample; its weight is the number of waits that it stands for */
    RECORD_WAIT_END,
    RECORD_EXEC, /* only a header: a target has started a program, whose files can be opened now */
};

enum sample_flag {
    SAMPLE_USER = 1 << 0,            /* the task has a user half, and the registers are its own */
    SAMPLE_COMPAT = 1 << 1,          /* a 32-bit task on a 64-bit kernel */
    SAMPLE_STACK_CUT = 1 << 2,       /* the stack goes on past the bound */
    SAMPLE_TOP_UNKNOWN = 1 << 3,     /* a stack that is not the thread's own */
    SAMPLE_USER_UNREADABLE = 1 << 4, /* the kernel lets nothing of the user half be read here */
    SAMPLE_IN_SYSTEM_CALL = 1 << 5,  /* told only where that can be so */
    SAMPLE_AWAITS_USER_HALF = 1 << 6,
    SAMPLE_RUNNABLE = 1 << 7, /* the wait is for a CPU from its start */
    SAMPLE_ONLY_SP = 1 << 8,  /* made from /proc, which tells no other register but the pc */
};

struct record_header {
    __u64 time;
    __u32 kind;
    __u32 pid; /* in bpfprof's PID namespace, as is every id */
};

/* Where a Go thread left its goroutine and its system stack. All zeros elsewhere. */
struct go_state {
    __u64 stack_low, stack_high; /* of the goroutine that the thread runs */
    __u64 saved_sp, saved_pc;    /* where that goroutine was left for the system stack */
    __u64 system_sp;             /* where the system stack was left for a callback from C */
};

/* One step of the frame chain: a frame's address, and the return address stored with it. */
struct chain_link {
    __u64 frame, return_address;
};

/* Copied stack bytes follow, padded to a multiple of 8. */
struct stack_span {
    __u64 address, size;
};

/* Followed by the kernel frames (leaf first), chain links, stack spans, and branches. */
struct sample_record {
    struct record_header header;
    __u32 tid;
    __u32 flags;
    __u64 weight;
    __u64 start_stack; /* differs with each exec, so it tells address spaces apart */
    __u64 stack_top;
    __u64 wait_key;
    __u64 branch_bytes;
    __u64 chain_end; /* the frame that the last link points to */
    __u32 kernel_frames;
    __u32 chain_links;
    __u32 span_bytes;
    __u16 code_bytes;
    __u16 frames_stepped; /* from the leaf, by shortcuts */
    char process_name[RECORD_NAME_BYTES];
    char thread_name[RECORD_NAME_BYTES];
    __u64 pc;
    __u64 registers[RECORD_REGISTERS];
    __u8 code[RECORD_CODE_BYTES]; /* at pc: code that a JIT wrote is in no file */
    struct go_state go;
};

struct wait_end_record {
    struct record_header header;
    __u64 began_at, woken_at;
    __u64 left_at; /* after the sample was taken, which only a sampled wait has to sit through */
    __u32 tid, unused;
};

/* Copies besides the main one: a second stack, and the frames at the end of the chain. */
#define SECOND_STACK_BYTES (64 << 10)
#define ROOT_FRAMES_BYTES 1024
#define STEP_HEADER_BYTES (64 << 10) /* each frame that is stepped over has a span of its own */

/* The most that follows a sample_record when the copy is bounded by `stack_size`. */
#define RECORD_DATA_LIMIT(stack_size)                                                              \
    (RECORD_KERNEL_FRAMES * 8 + RECORD_CHAIN_LINKS * 16 + (stack_size) + (stack_size) / 128 +      \
     SECOND_STACK_BYTES + ROOT_FRAMES_BYTES + STEP_HEADER_BYTES + RECORD_BRANCH_BYTES +            \
     2 * COPY_UNIT)
