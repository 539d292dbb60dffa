/*
 * Finds the stacks of a Go thread: its goroutine's, and the system stack that C code runs on.
 *
 * Nothing says that a process is Go's. The runtime's records point at each other (g.m.g0.m is
 * g.m), and that proves it. The offsets are those of runtime/runtime2.go.
 */
#pragma once

#include "bpf/maps.bpf.h"

#include "capture.bpf.h"

/* The head of runtime.g, unchanged from Go 1.18 to 1.26. */
struct goroutine {
    __u64 stack_low, stack_high;
    __u64 unused[4];
    __u64 m;
    __u64 saved_sp, saved_pc;
};

/* m.curg lies at 184 from Go 1.25 and at 192 before. The other word there never points at a g. */
#define M_CURG_OFFSET 184

struct go_thread {
    __u64 running_top; /* of the Go stack that sp is in, if it is in one */
    __u64 system_top;
};

static __always_inline bool read_goroutine(struct goroutine *g, __u64 address)
{
    return address >= COPY_UNIT * 16 && address % 8 == 0 &&
           !bpf_probe_read_user(g, sizeof(*g), (void *)address) && g->stack_low < g->stack_high &&
           g->m && g->m % 8 == 0;
}

static __always_inline void note_stack(struct go_thread *thread, struct goroutine *g, __u64 sp)
{
    if (sp >= g->stack_low && sp < g->stack_high)
        thread->running_top = g->stack_high;
}

static __always_inline bool find_go_thread(struct sample_record *record, __u64 sp,
                                           __u64 thread_pointer, struct go_thread *thread)
{
    struct goroutine g;
    if (record->flags & SAMPLE_COMPAT ||
        (!read_goroutine(&g, arch_goroutine(record, thread_pointer, 0)) &&
         !read_goroutine(&g, arch_goroutine(record, thread_pointer, 1))))
        return false;
    __u64 m = g.m;
    struct go_thread found = {};
    note_stack(&found, &g, sp);

    if (!read_goroutine(&g, read_user_word(m)) || g.m != m)
        return false;
    note_stack(&found, &g, sp);
    found.system_top = g.stack_high;
    record->go.system_sp = g.saved_sp;

    if ((read_goroutine(&g, read_user_word(m + M_CURG_OFFSET)) && g.m == m) ||
        (read_goroutine(&g, read_user_word(m + M_CURG_OFFSET + 8)) && g.m == m)) {
        note_stack(&found, &g, sp);
        record->go.stack_low = g.stack_low;
        record->go.stack_high = g.stack_high;
        record->go.saved_sp = g.saved_sp;
        record->go.saved_pc = g.saved_pc;
    }
    *thread = found;
    return true;
}
