/* Turns a sample's registers and stack bytes into frames. No I/O, no allocation. */
#pragma once

#include "object/site.h"
#include "unwind/memory.h"
#include "unwind/stop.h"

#define FRAME_LIMIT 8192

enum unwind_mode {
    UNWIND_AUTO,
    UNWIND_DWARF, /* never steps by a frame chain that the ABI does not promise */
    UNWIND_FP,    /* as auto, but BPF has sent only the chain and the stack's two ends */
};

struct frame {
    struct site *site;
    uint64_t address; /* in the process; for a caller, inside its call */
};

struct unwinder {
    enum unwind_mode mode;
    uint64_t signature_mask;
    /* NULL unless there is code at `pc` that can be of this kind. */
    struct site *(*find_site)(void *context, const struct arch *arch, uint64_t pc,
                              enum pc_kind kind);
    void *context;
};

struct unwound {
    enum stop_reason stop;
    size_t count;
    struct frame frames[FRAME_LIMIT]; /* the leaf first */
};

/* `record` is followed by its data, as BPF sent it. */
void unwind(const struct unwinder *unwinder, const struct arch *arch,
            const struct sample_record *record, struct unwound *result);
