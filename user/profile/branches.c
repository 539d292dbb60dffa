#include "profile/branches.h"

#include "capture/branch.h"

#define LONGEST_RANGE (1 << 20)

void branches_add_types(struct profile *profile)
{
    profile->default_type = profile->types[1].type;
    profile_add_type(profile, "taken_branches", "count");
    profile_add_type(profile, "mispredicts", "count");
    profile_add_type(profile, "ranges", "count");
}

bool has_branches(const struct profile *profile)
{
    return profile_find_type(profile, "taken_branches") == VALUE_BRANCHES &&
           profile_find_type(profile, "ranges") == VALUE_RANGES;
}

static uint32_t location_of(struct builder *builder, struct process_view *view, uint64_t address)
{
    struct site *site = process_find_site(view, arch_host(), address, PC_EXACT);
    if (site)
        return builder_location(builder, &(struct frame){site, address}, 0);
    if (address >> 63)
        return builder_kernel_location(builder, address);
    return profile_named_location(builder->profile, 0, 0, "[unknown]");
}

static int64_t *pair(struct profile *profile, uint32_t first, uint32_t second, uint32_t labels)
{
    return profile_sample(profile, profile_stack(profile, profile_stack(profile, 0, first), second),
                          labels);
}

void branches_count(struct builder *builder, struct process_view *view, struct bytes entries,
                    uint64_t filter)
{
    struct profile *profile = builder->profile;
    /* With a narrower filter, branches are missing between those recorded. */
    bool has_all = filter & PERF_SAMPLE_BRANCH_ANY && !(filter & PERF_SAMPLE_BRANCH_CALL_STACK);
    struct branch newer = {0};
    uint32_t newer_from = 0;
    for (size_t i = 0; i < entries.size / BRANCH_ENTRY_BYTES; i++) {
        struct branch branch = branch_at(entries, i);
        uint32_t from = location_of(builder, view, branch.from),
                 to = location_of(builder, view, branch.to);
        struct label type = {
            profile_string(profile, BRANCH_TYPE_LABEL),
            profile_string(profile, branch_type_name(branch.type, branch.new_type).text)};
        int64_t *values = pair(profile, from, to, profile_labels(profile, &type, 1));
        values[VALUE_BRANCHES]++;
        values[VALUE_MISPREDICTS] += branch.is_mispredicted;

        uint32_t mapping = profile->locations.items[to].mapping;
        if (has_all && !branch_may_interrupt(branch) && !branch_may_interrupt(newer) && mapping &&
            newer.from - branch.to < LONGEST_RANGE &&
            mapping == profile->locations.items[newer_from].mapping)
            pair(profile, to, newer_from, 0)[VALUE_RANGES]++;
        newer = branch;
        newer_from = from;
    }
}
