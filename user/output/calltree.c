#include "output/calltree.h"

#include "base/text.h"
#include "object/object.h"

#include <inttypes.h>

struct growth {
    struct calltree *tree;
    uint32_t *frame_of_line;
    /* The node that each stack led to, below the root that it was last seen with. */
    struct grafted {
        uint32_t root, node;
    } * grafted;
    VEC(uint32_t) path;
};

static uint32_t frame_of(struct calltree *tree, uint32_t name, enum frame_kind kind)
{
    uint64_t hash = hash_mix(kind, (uint64_t)name << 8);
    struct index_search search = index_search(&tree->frames.index, hash);
    for (uint32_t id; (id = index_next(&search));)
        if (tree->frames.items[id].name == name && tree->frames.items[id].kind == kind)
            return id;
    index_add(&tree->frames.index, hash, (uint32_t)tree->frames.count);
    vec_push(&tree->frames, (struct named_frame){name, kind});
    return (uint32_t)tree->frames.count - 1;
}

static uint32_t child_of(struct calltree *tree, uint32_t parent, uint32_t frame, bool is_inlined)
{
    uint64_t hash = hash_mix(0, (uint64_t)parent << 32 | frame);
    struct index_search search = index_search(&tree->nodes.index, hash);
    for (uint32_t id; (id = index_next(&search));) {
        if (tree->nodes.items[id].parent == parent && tree->nodes.items[id].frame == frame) {
            tree->nodes.items[id].is_inlined &= is_inlined;
            return id;
        }
    }
    uint32_t id = (uint32_t)tree->nodes.count;
    index_add(&tree->nodes.index, hash, id);
    vec_push(&tree->nodes, (struct node){parent, frame, 0, tree->nodes.items[parent].first_child,
                                         .is_inlined = is_inlined});
    tree->nodes.items[parent].first_child = id;
    return id;
}

static uint32_t frame_at(struct calltree *tree, const struct location *location, uint32_t function)
{
    struct profile *profile = tree->profile;
    const char *file = profile_text(profile, profile->mappings.items[location->mapping].file);
    uint32_t name = profile->functions.items[function].name;
    if (!name) {
        AUTO_FREE char *address =
            xasprintf("%s%s0x%" PRIx64, path_basename(file), *file ? "+" : "", location->address);
        name = profile_string(profile, address);
    }
    enum frame_kind kind = starts_with(file, KERNEL_FILE) ? FRAME_KERNEL
                           : strcmp(file, JIT_NAME) == 0  ? FRAME_JIT
                           : starts_with(profile_text(profile, name), INCOMPLETE_PREFIX)
                               ? FRAME_INCOMPLETE
                               : FRAME_USER;
    return frame_of(tree, name, kind);
}

static uint32_t descend(struct growth *growth, uint32_t node, const struct location *location)
{
    struct calltree *tree = growth->tree;
    if (!location->line_count)
        return child_of(tree, node, frame_at(tree, location, 0), false);
    for (uint32_t i = location->line_count; i--;) {
        uint32_t line = location->first_line + i, *frame = &growth->frame_of_line[line];
        if (!*frame)
            *frame = frame_at(tree, location, tree->profile->lines.items[line].function);
        node = child_of(tree, node, *frame, i + 1 < location->line_count);
    }
    return node;
}

static uint32_t graft(struct growth *growth, uint32_t root, uint32_t stack)
{
    const struct profile *profile = growth->tree->profile;
    for (; stack && (!growth->grafted[stack].node || growth->grafted[stack].root != root);
         stack = profile->stacks.items[stack].callers)
        vec_push(&growth->path, stack);
    uint32_t node = stack ? growth->grafted[stack].node : root;
    while (growth->path.count) {
        stack = growth->path.items[--growth->path.count];
        node =
            descend(growth, node, &profile->locations.items[profile->stacks.items[stack].location]);
        growth->grafted[stack] = (struct grafted){root, node};
    }
    return node;
}

static void sum_frames(struct calltree *tree)
{
    struct node *nodes = tree->nodes.items;
    for (size_t id = tree->nodes.count; id--;) {
        nodes[id].total = add_values(nodes[id].total, nodes[id].self);
        if (id)
            nodes[nodes[id].parent].total =
                add_values(nodes[nodes[id].parent].total, nodes[id].total);
    }
    AUTO_FREE uint32_t *on_path = xcalloc(tree->frames.count, sizeof(*on_path));
    for (uint32_t id = nodes[0].first_child; id;) {
        struct named_frame *frame = &tree->frames.items[nodes[id].frame];
        frame->self = add_values(frame->self, nodes[id].self);
        if (!on_path[nodes[id].frame]++)
            frame->total = add_values(frame->total, nodes[id].total);
        uint32_t next = nodes[id].first_child;
        for (; !next && id; id = nodes[id].parent) {
            on_path[nodes[id].frame]--;
            next = nodes[id].next_sibling;
        }
        id = next;
    }
}

void calltree_build(struct calltree *tree, struct profile *profile, size_t type, bool by_process)
{
    *tree = (struct calltree){profile};
    vec_push(&tree->frames, (struct named_frame){0});
    vec_push(&tree->nodes, (struct node){0});
    tree->node_of_sample = xcalloc(profile->samples.count, sizeof(*tree->node_of_sample));
    struct growth growth = {tree, xcalloc(profile->lines.count + 1, sizeof(uint32_t)),
                            xcalloc(profile->stacks.count, sizeof(struct grafted))};
    for (size_t id = 1; id < profile->samples.count; id++) {
        struct sample sample = profile->samples.items[id];
        int64_t value = profile_values(profile, id)[type];
        if (!value && !profile->is_comparison)
            continue;
        const struct label *process =
            by_process ? profile_find_label(profile, sample.labels, "process") : NULL;
        uint32_t root = process && process->text
                            ? child_of(tree, 0, frame_of(tree, process->text, FRAME_PROCESS), false)
                            : 0;
        uint32_t node = tree->node_of_sample[id] = graft(&growth, root, sample.stack);
        tree->nodes.items[node].self = add_values(tree->nodes.items[node].self, value);
    }
    free(growth.frame_of_line);
    free(growth.grafted);
    vec_free(&growth.path);
    sum_frames(tree);
}

void calltree_free(struct calltree *tree)
{
    index_free(&tree->frames.index);
    index_free(&tree->nodes.index);
    vec_free(&tree->frames);
    vec_free(&tree->nodes);
    free(tree->node_of_sample);
    tree->node_of_sample = NULL;
}

static int compare_nodes_by_name(const void *a, const void *b, void *context)
{
    const struct calltree *tree = context;
    return strcmp(frame_name(tree, tree->nodes.items[*(const uint32_t *)a].frame),
                  frame_name(tree, tree->nodes.items[*(const uint32_t *)b].frame));
}

static int compare_nodes_by_total(const void *a, const void *b, void *context)
{
    const struct node *nodes = ((const struct calltree *)context)->nodes.items;
    int order = COMPARE(nodes[*(const uint32_t *)b].total, nodes[*(const uint32_t *)a].total);
    return order ? order : compare_nodes_by_name(a, b, context);
}

void calltree_sort(struct calltree *tree, enum sibling_order order)
{
    VEC(uint32_t) children = {0};
    vec_foreach (node, &tree->nodes) {
        for (uint32_t id = node->first_child; id; id = tree->nodes.items[id].next_sibling)
            vec_push(&children, id);
        if (children.count > 1)
            qsort_r(children.items, children.count, sizeof(uint32_t),
                    order == SIBLINGS_BY_NAME ? compare_nodes_by_name : compare_nodes_by_total,
                    tree);
        for (node->first_child = 0; children.count;) {
            uint32_t id = children.items[--children.count];
            tree->nodes.items[id].next_sibling = node->first_child;
            node->first_child = id;
        }
    }
    vec_free(&children);
}

uint32_t calltree_next(const struct calltree *tree, uint32_t id, bool descend, size_t *depth)
{
    const struct node *nodes = tree->nodes.items;
    if (descend && nodes[id].first_child) {
        ++*depth;
        return nodes[id].first_child;
    }
    for (; id && !nodes[id].next_sibling; id = nodes[id].parent)
        --*depth;
    return nodes[id].next_sibling;
}

static int compare_frames_by_total(const void *left, const void *right, void *context)
{
    const struct calltree *tree = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(tree->frames.items[b].total, tree->frames.items[a].total);
    return order ? order : strcmp(frame_name(tree, a), frame_name(tree, b));
}

static int compare_frames_by_self(const void *a, const void *b, void *context)
{
    const struct named_frame *frames = ((const struct calltree *)context)->frames.items;
    int order = COMPARE(frames[*(const uint32_t *)b].self, frames[*(const uint32_t *)a].self);
    return order ? order : compare_frames_by_total(a, b, context);
}

uint32_t *calltree_rank(const struct calltree *tree, bool by_total)
{
    uint32_t *ids = xcalloc(tree->frames.count, sizeof(*ids));
    for (uint32_t id = 1; id < tree->frames.count; id++)
        ids[id - 1] = id;
    qsort_r(ids, tree->frames.count - 1, sizeof(*ids),
            by_total ? compare_frames_by_total : compare_frames_by_self, (void *)tree);
    return ids;
}
