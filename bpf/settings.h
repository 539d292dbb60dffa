/* What user space tells the BPF programs, and what they count. */
#pragma once

enum target_kind {
    TARGET_PROCESSES,
    TARGET_CGROUP,
    TARGET_ALL,
};

enum slot_use {
    SLOT_EVENT,
    SLOT_SYSTEM_CALL,
    SLOT_SWITCH,
    SLOT_USES,
};

/* Constant once loaded, so the verifier drops the code that a setting turns off. */
struct settings {
    __u64 weight;
    __u64 cgroup_id;
    __u64 wakeup_bytes;
    __u64 signature_mask;
    __u64 wait_budget;  /* waits to follow in one window, for each thread */
    __u32 window_shift; /* a window is 2 to this power of jiffies */
    __u32 reads_branches;
    __u32 target_kind;
    __u32 cgroup_hierarchy; /* 0 is cgroup v2 */
    __u32 pid_namespace;    /* its inode number */
    __u32 page_size;
    __u32 stack_size;
    __u32 data_limit;
    __u32 walk_chain;
    __u32 shortcut_steps; /* for each sample; 0 turns them off */
    __u32 has_task_pt_regs;
    __u32 defers_user_half;
    __u32 first_slot[SLOT_USES]; /* in the map of scratch buffers */
    char symbol_format[8];
};

enum counter {
    COUNTER_TAKEN,
    COUNTER_RING_FULL,
    COUNTER_TOO_MANY_WAITS,
    COUNTER_WAIT_ENDS_LOST,
    COUNTER_BPF_NS,
    COUNTER_COUNT,
};

/* A walk by shortcuts. While `sp` is 0, it searches for a frame to start from. */
struct stride {
    __u64 address, sp, frame;
    __u64 witness_address, witness; /* as last read */
    __u64 search_at, search_end;
    __u32 used_before_search;
    __u16 steps_left, is_at_root;
};

/* The part of the scratch buffer that is not sent: the state of the loops that fill a record. */
struct scratch_state {
    __u64 next;      /* the address to read next */
    __u64 end;       /* where the copy in progress stops */
    __u64 span_end;  /* the address after the open span's last byte */
    __u32 used;      /* bytes after the sample_record */
    __u32 open_span; /* the offset of the open span's header */
    struct stride stride;
    __u64 raw_registers[48];
};

#define KERNEL_NAME_BYTES 320
