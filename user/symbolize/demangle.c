#include "symbolize/demangle.h"

#include "base/alloc.h"
#include "base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#define DEMANGLED_LIMIT 8192

struct sink {
    char text[DEMANGLED_LIMIT];
    size_t length;
    jmp_buf overflow;
};

/* Back references let a short name expand to gigabytes. The demanglers hold no heap meanwhile. */
static void append(const char *text, size_t length, void *context)
{
    struct sink *sink = context;
    if (length > sizeof(sink->text) - sink->length)
        longjmp(sink->overflow, 1);
    memcpy(sink->text + sink->length, text, length);
    sink->length += length;
}

char *demangle(const char *name)
{
    static struct sink sink;
    if ((!starts_with(name, "_Z") && !starts_with(name, "_R")) || strlen(name) > DEMANGLED_LIMIT)
        return NULL;
    if (setjmp(sink.overflow))
        return NULL;
    /* Rust's older scheme is valid C++ too, so it goes first. */
    sink.length = 0;
    if (rust_demangle_callback(name, DMGL_NO_OPTS, append, &sink))
        return xstrndup(sink.text, sink.length);
    /* The default limit refuses any name of over 1,024 bytes; ours bounds the depth as well. */
    sink.length = 0;
    if (cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, append, &sink))
        return xstrndup(sink.text, sink.length);
    return NULL;
}
