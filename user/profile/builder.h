/* Puts unwound samples into a profile, as addresses within objects. */
#pragma once

#include "profile/profile.h"
#include "unwind/unwind.h"

struct builder {
    struct profile *profile;
    uint32_t epoch;      /* marks the sites whose `location` is of this profile */
    struct map mappings; /* by object */
    uint32_t kernel_mapping;
    bool hides_kernel;
    VEC(uint32_t) previous; /* the last sample's stacks, from its root */
};

/* The builder does not own the profile. */
void builder_start(struct builder *builder, struct profile *profile, bool hides_kernel);
void builder_free(struct builder *builder);

uint32_t builder_mapping(struct builder *builder, struct object *object);
uint32_t builder_location(struct builder *builder, const struct frame *frame, uint64_t time);
uint32_t builder_kernel_location(struct builder *builder, uint64_t address);
/* The stack of the user frames and, on top of them, the record's kernel frames. */
uint32_t builder_stack(struct builder *builder, const struct sample_record *record,
                       const struct unwound *user);

/* The range that a pprof mapping of `object` covers, in the file's own addresses. */
struct profile_mapping mapping_of_object(struct profile *profile, struct object *object);
