/*
 * Counted stacks: what a recording fills, a pprof file is read into, and every writer reads.
 *
 * Each table holds an entry once. Ids are positions in it, and 0 means none.
 */
#pragma once

#include "base/alloc.h"
#include "base/hash.h"

#include <string.h>

#define VALUE_TYPE_LIMIT 16
#define LABELS_PER_SAMPLE_LIMIT 64
#define KERNEL_FILE "[kernel.kallsyms]"
#define INCOMPLETE_PREFIX "[incomplete: "

struct value_type {
    uint32_t type, unit;
};

struct profile_mapping {
    uint32_t file, build_id;
    uint64_t start, limit, offset;
    bool has_functions, has_lines;
    struct object *object; /* held, where the file is at hand */
    uint64_t bias;         /* address - bias is that file's own address */
};

struct function {
    uint32_t name, system_name, file, start_line;
};

struct line {
    uint32_t function, number;
};

struct location {
    uint64_t address;
    uint32_t mapping;
    uint32_t first_line, line_count; /* the innermost inlined call first */
};

/* A stack is its leaf's location and the stack of its callers, which has a lower id. */
struct stack {
    uint32_t callers, location;
};

struct label {
    uint32_t key, text;
    int64_t number; /* if there is no text */
    uint32_t unit, unused;
};

struct label_set {
    uint32_t first, count;
};

struct sample {
    uint32_t stack, labels;
};

#define TABLE(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
        struct index index;                                                                        \
    }

struct profile {
    TABLE(char *) strings; /* all printable; the first is empty */
    TABLE(struct profile_mapping) mappings;
    TABLE(struct function) functions;
    TABLE(struct location) locations;
    TABLE(struct stack) stacks;
    TABLE(struct label_set) label_sets;
    TABLE(struct sample) samples;
    VEC(struct line) lines;
    VEC(struct label) labels;
    VEC(int64_t) values; /* `type_count` for each sample */
    VEC(uint32_t) comments;

    struct value_type types[VALUE_TYPE_LIMIT], period_type;
    size_t type_count;
    uint32_t default_type, main_mapping;
    int64_t period;
    uint64_t start, duration; /* by the wall clock */
    bool is_comparison;       /* then the call trees of its two types have the same nodes */
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

static inline void profile_destroy_indirect(struct profile **profile)
{
    profile_destroy(*profile);
}

#define AUTO_PROFILE __attribute__((cleanup(profile_destroy_indirect)))

/* Bytes that are not printable UTF-8 are stored escaped. NULL is the empty string. */
uint32_t profile_string(struct profile *profile, const char *text);
uint32_t profile_bytes(struct profile *profile, const char *text, size_t length);
void profile_add_type(struct profile *profile, const char *type, const char *unit);

/* Holds the mapping's object. */
uint32_t profile_mapping(struct profile *profile, struct profile_mapping mapping);
uint32_t profile_function(struct profile *profile, struct function function);
/* A location that is to be named later, by profile_set_lines(). */
uint32_t profile_address(struct profile *profile, uint32_t mapping, uint64_t address);
void profile_set_lines(struct profile *profile, uint32_t location, const struct line *lines,
                       size_t count);
uint32_t profile_location(struct profile *profile, uint32_t mapping, uint64_t address,
                          const struct line *lines, size_t count);
uint32_t profile_named_location(struct profile *profile, uint32_t mapping, uint64_t address,
                                const char *name);
uint32_t profile_stack(struct profile *profile, uint32_t callers, uint32_t location);
uint32_t profile_labels(struct profile *profile, const struct label *labels, size_t count);
uint32_t profile_copy_labels(struct profile *to, const struct profile *from, uint32_t labels);
/* The values of that sample, which start at 0. Valid until the next call. */
int64_t *profile_sample(struct profile *profile, uint32_t stack, uint32_t labels);

static inline const char *profile_text(const struct profile *profile, uint32_t string)
{
    return profile->strings.items[string];
}

static inline int64_t *profile_values(const struct profile *profile, size_t sample)
{
    return &profile->values.items[(sample - 1) * profile->type_count];
}

/* Values from a file can be anything, so their sums wrap. */
static inline int64_t add_values(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

const struct label *profile_find_label(const struct profile *profile, uint32_t labels,
                                       const char *key);
/* A label's value as text. A number is written into `buffer`. */
const char *profile_label_text(const struct profile *profile, const struct label *label,
                               char buffer[24]);
/* The position of the value type with that name, or -1. */
int profile_find_type(const struct profile *profile, const char *name);
