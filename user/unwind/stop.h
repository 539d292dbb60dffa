/* Why a walk ended. */
#pragma once

enum stop_reason {
    STOP_WHOLE,
    STOP_STACK_SIZE,
    STOP_NO_CHAIN,
    STOP_NO_UNWIND_INFO,
    STOP_FILE_UNREADABLE,
    STOP_JIT,
    STOP_UNKNOWN_CODE,
    STOP_STACK_UNREADABLE,
    STOP_USER_UNREADABLE,
    STOP_TOO_DEEP,
    STOP_32_BIT,
    STOP_REASON_COUNT,
};

struct stop_description {
    const char *key;  /* in counters */
    const char *text; /* in the root frame "[incomplete: TEXT]" */
    const char *cure; /* NULL if there is none */
};

extern const struct stop_description stop_descriptions[STOP_REASON_COUNT];
