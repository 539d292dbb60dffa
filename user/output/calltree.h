/* A profile by names rather than addresses, with inlined calls as frames of their own. */
#pragma once

#include "profile/profile.h"

enum frame_kind {
    FRAME_USER,
    FRAME_KERNEL,
    FRAME_JIT,
    FRAME_INCOMPLETE,
    FRAME_PROCESS,
};

struct named_frame {
    uint32_t name; /* a string of the profile */
    enum frame_kind kind;
    int64_t self, total; /* a recursive function counts once for each sample */
};

/* Node 0 is the root. A parent has a lower id than its children. */
struct node {
    uint32_t parent, frame, first_child, next_sibling;
    int64_t self, total;
    bool is_inlined;
};

struct calltree {
    struct profile *profile;
    TABLE(struct named_frame) frames;
    TABLE(struct node) nodes;
    uint32_t *node_of_sample;
};

/* Sums the values of one type. With `by_process`, each stack starts with its process's name. */
void calltree_build(struct calltree *tree, struct profile *profile, size_t type, bool by_process);
void calltree_free(struct calltree *tree);

#define AUTO_CALLTREE __attribute__((cleanup(calltree_free)))

enum sibling_order {
    SIBLINGS_BY_NAME,
    SIBLINGS_BY_TOTAL,
};

void calltree_sort(struct calltree *tree, enum sibling_order order);
/* Depth first: the node after `id`, or 0. Without `descend` it skips the children. */
uint32_t calltree_next(const struct calltree *tree, uint32_t id, bool descend, size_t *depth);
/* A new array of the ids of all frames but the first, by falling self or total. */
uint32_t *calltree_rank(const struct calltree *tree, bool by_total);

static inline const char *frame_name(const struct calltree *tree, uint32_t frame)
{
    return profile_text(tree->profile, tree->frames.items[frame].name);
}

static inline const char *frame_suffix(const struct calltree *tree, uint32_t frame)
{
    return tree->frames.items[frame].kind == FRAME_KERNEL ? "_[k]" : "";
}
