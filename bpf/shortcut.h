/*
 * Unwind rules that user space has seen at work, in a form that BPF can follow.
 *
 * They only choose which bytes are sent. User space still unwinds from those bytes by its own
 * rules, so a bad shortcut can cut a stack short, but never yields a wrong frame.
 */
#pragma once

#define SHORTCUT_SETS 4096
#define SHORTCUT_WAYS 4
#define SHORTCUT_AREA_BYTES 192
#define SHORTCUT_STEPS 4096 /* for each sample, which runs with interrupts off */
#define NOT_IN_AREA 0xff

/* Less stack than this is cheaper to copy than to walk. */
#define SHORTCUT_STACK_BYTES (8 << 10)

enum shortcut_flag {
    SHORTCUT_FROM_FRAME = 1 << 0,  /* offsets count from the chain's register, not from sp */
    SHORTCUT_IN_REGISTER = 1 << 1, /* `return_address` is a register's number; only in a leaf */
    SHORTCUT_ROOT = 1 << 2,
};

struct shortcut {
    __u64 seal; /* the key, mixed with all below: an entry that is half written has no key */
    /* The file's build id as it lies in memory. No other file at that place will have it. */
    __u64 witness_address, witness;
    union {
        struct {
            __s32 area_at; /* where the frame has saved its caller's registers */
            __s32 caller_sp_at;
            __s32 sp_from_slot; /* the frame's sp, from the slot that last held its address */
            __u8 area_bytes, flags;
            __u8 return_address, frame_register; /* offsets in the area */
        };
        __u64 words[2];
    };
};

struct shortcut_set {
    struct shortcut ways[SHORTCUT_WAYS];
};

/* `address` is a leaf's pc, or lies inside a caller's call. */
static inline __u64 shortcut_key(__u64 start_stack, __u64 address)
{
    return (start_stack * 0x2d358dccaa6c78a5 + address) * 0x9e3779b97f4a7c15;
}

static inline __u32 shortcut_set_of(__u64 key)
{
    return (key >> 52) % SHORTCUT_SETS;
}

static inline __u64 shortcut_mix(const struct shortcut *shortcut)
{
    return shortcut->witness_address + shortcut->witness + shortcut->words[0] + shortcut->words[1];
}
