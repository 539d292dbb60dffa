#include "unwind/memory.h"

/* Looks in the spans that start from `at` up to `end`. */
static bool search_spans(struct stack_memory *memory, size_t at, size_t end, uint64_t address,
                         size_t size, uint64_t *value)
{
    struct stack_span span;
    for (; at < end && memory->span_bytes - at >= sizeof(span); at += span.size) {
        memcpy(&span, memory->spans + at, sizeof(span));
        at += sizeof(span);
        if (span.size > memory->span_bytes - at)
            return false;
        uint64_t offset = address - span.address;
        if (offset < span.size && size <= span.size - offset) {
            memory->recent_span = at - sizeof(span);
            memory->recent_bytes = memory->spans + at;
            memory->recent_address = span.address;
            memory->recent_size = span.size;
            *value = load_uint(memory->recent_bytes + offset, size, memory->arch->big_endian);
            return true;
        }
    }
    return false;
}

/* Each link stands for two words of the stack: the caller's frame, and the return address. */
static bool search_links(struct stack_memory *memory, uint64_t address, uint64_t *value)
{
    const struct frame_chain *chain = &memory->arch->chain;
    size_t count = memory->link_count, i = memory->recent_link;
    for (size_t tried = 0; tried < count; tried++, i = i + 1 < count ? i + 1 : 0) {
        uint64_t frame = memory->links[i].frame;
        uint64_t caller = i + 1 < count ? memory->links[i + 1].frame : memory->chain_end;
        uint64_t holder = chain->return_address_in_caller ? caller : frame;
        if (address == frame + (uint64_t)chain->caller_at)
            *value = caller;
        else if (holder && address == holder + (uint64_t)chain->return_address_at)
            *value = memory->links[i].return_address;
        else
            continue;
        memory->recent_link = i ? i - 1 : 0;
        return true;
    }
    return false;
}

bool stack_memory_search(struct stack_memory *memory, uint64_t address, size_t size,
                         uint64_t *value)
{
    return search_spans(memory, memory->recent_span, memory->span_bytes, address, size, value) ||
           search_spans(memory, 0, memory->recent_span, address, size, value) ||
           (size == memory->arch->word_size && search_links(memory, address, value));
}
