#include "profile/builder.h"

#include <stdio.h>

void builder_start(struct builder *builder, struct profile *profile, bool hides_kernel)
{
    static uint32_t epochs;
    *builder =
        (struct builder){.profile = profile, .epoch = ++epochs, .hides_kernel = hides_kernel};
}

void builder_free(struct builder *builder)
{
    map_free(&builder->mappings);
    vec_free(&builder->previous);
}

struct profile_mapping mapping_of_object(struct profile *profile, struct object *object)
{
    struct profile_mapping mapping = {.file = profile_string(profile, object->path),
                                      .object = object};
    const struct image *image = object_image(object);
    for (size_t i = 0; image && i < image->segments.count; i++) {
        const GElf_Phdr *segment = &image->segments.items[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (!mapping.limit) {
            mapping.start = segment->p_vaddr;
            mapping.offset = segment->p_offset;
        }
        mapping.limit = segment->p_vaddr + segment->p_memsz;
    }
    if (!mapping.limit)
        mapping.limit = INT64_MAX;
    mapping.build_id = profile_string(profile, image ? image->build_id : NULL);
    return mapping;
}

uint32_t builder_mapping(struct builder *builder, struct object *object)
{
    uintptr_t id = (uintptr_t)map_get(&builder->mappings, (uintptr_t)object);
    if (!id) {
        id = profile_mapping(builder->profile, mapping_of_object(builder->profile, object));
        map_put(&builder->mappings, (uintptr_t)object, (void *)id);
    }
    return (uint32_t)id;
}

/* Generated code can be replaced, so it is named at once if its runtime has told the name. */
static uint32_t generated_location(struct builder *builder, const struct frame *frame,
                                   uint64_t time)
{
    struct object *object = frame->site->object;
    uint32_t mapping = builder_mapping(builder, object);
    const char *name = jit_name(object->jit, frame->address, time);
    return name ? profile_named_location(builder->profile, mapping, frame->address, name)
                : profile_address(builder->profile, mapping, frame->address);
}

uint32_t builder_location(struct builder *builder, const struct frame *frame, uint64_t time)
{
    struct site *site = frame->site;
    if (site->epoch == builder->epoch)
        return site->location;
    if (site->object->jit)
        return generated_location(builder, frame, time);
    site->epoch = builder->epoch;
    site->location =
        profile_address(builder->profile, builder_mapping(builder, site->object), site->address);
    return site->location;
}

uint32_t builder_kernel_location(struct builder *builder, uint64_t address)
{
    struct profile *profile = builder->profile;
    if (!builder->kernel_mapping)
        builder->kernel_mapping = profile_mapping(
            profile, (struct profile_mapping){.file = profile_string(profile, KERNEL_FILE),
                                              .limit = UINT64_MAX});
    if (builder->hides_kernel)
        return profile_named_location(profile, builder->kernel_mapping, 0, "[kernel]");
    return profile_address(profile, builder->kernel_mapping, address);
}

/* Samples that follow each other mostly share their callers, which spares the look-ups. */
static uint32_t push(struct builder *builder, size_t *depth, uint32_t callers, uint32_t location)
{
    vec_reserve(&builder->previous, *depth + 1);
    if (*depth == builder->previous.count)
        builder->previous.items[builder->previous.count++] = 0;
    uint32_t *stack = &builder->previous.items[(*depth)++];
    struct stack known = builder->profile->stacks.items[*stack];
    if (known.callers != callers || known.location != location)
        *stack = profile_stack(builder->profile, callers, location);
    return *stack;
}

uint32_t builder_stack(struct builder *builder, const struct sample_record *record,
                       const struct unwound *user)
{
    uint32_t stack = 0;
    size_t depth = 0;
    if (user->stop != STOP_WHOLE) {
        char mark[96];
        snprintf(mark, sizeof(mark), INCOMPLETE_PREFIX "%s]", stop_descriptions[user->stop].text);
        stack = push(builder, &depth, 0, profile_named_location(builder->profile, 0, 0, mark));
    }
    for (size_t i = user->count; i--;)
        stack = push(builder, &depth, stack,
                     builder_location(builder, &user->frames[i], record->header.time));

    const __u64 *kernel = (const __u64 *)(record + 1);
    size_t count = builder->hides_kernel ? record->kernel_frames > 0 : record->kernel_frames;
    for (size_t i = count; i--;) {
        uint64_t address = i ? arch_call_address(arch_host(), kernel[i]) : kernel[i];
        stack = push(builder, &depth, stack, builder_kernel_location(builder, address));
    }
    return stack;
}
