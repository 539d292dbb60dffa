/* Files, lines and inlined calls from DWARF. */
#pragma once

#include "object/object.h"
#include "symbolize/query.h"

struct source_frame {
    const char *function; /* as DWARF has it, perhaps mangled; may be empty */
    const char *file;
    uint32_t line, start_line;
};

/* The innermost inlined call comes first. */
typedef void source_reporter(void *context, struct query *query, const struct source_frame *frames,
                             size_t count);

/* libdw runs in a child process. False if that crashed or passed a limit. */
bool source_find(struct object *object, struct image *image, query_list *queries,
                 source_reporter *report, void *context);
