#include "unwind/stop.h"

#include <stddef.h>

const struct stop_description stop_descriptions[STOP_REASON_COUNT] = {
    [STOP_WHOLE] = {"whole", "whole", NULL},
    [STOP_STACK_SIZE] = {"stack_size", "deeper than the copy", "raise --stack-size, up to 1M"},
    [STOP_NO_CHAIN] = {"no_frame_chain", "no frame chain", "leave out --unwind fp"},
    [STOP_NO_UNWIND_INFO] = {"no_unwind_info", "no unwind information",
                             "build with -fasynchronous-unwind-tables, or install debug files"},
    [STOP_FILE_UNREADABLE] = {"file_unreadable", "file unreadable", NULL},
    [STOP_JIT] = {"jit", "JIT code without a frame chain", NULL},
    [STOP_UNKNOWN_CODE] = {"unknown_code", "address outside known code", NULL},
    [STOP_STACK_UNREADABLE] = {"stack_unreadable", "stack unreadable", NULL},
    [STOP_USER_UNREADABLE] = {"user_unreadable", "user stack unreadable from the kernel", NULL},
    [STOP_TOO_DEEP] = {"too_deep", "too many frames", NULL},
    [STOP_32_BIT] = {"unsupported_32_bit", "32-bit program", NULL},
};
