#include "output/folded_write.h"

#include "base/clock.h"
#include "output/calltree.h"

#include <inttypes.h>

static bool is_type(const struct profile *profile, size_t type, const char *name)
{
    return profile_find_type(profile, name) == (int)type;
}

void folded_write(const struct view *view, FILE *stream)
{
    struct profile *profile = view->profile;
    size_t type = view->type;
    if (!view->type_was_chosen && is_type(profile, type, "cpu") && is_type(profile, 0, "samples"))
        type = 0;
    int64_t divisor =
        is_type(profile, type, "off_cpu") || is_type(profile, type, "wall") ? NS_PER_US : 1;
    AUTO_CALLTREE struct calltree tree;
    calltree_build(&tree, profile, type, true);
    calltree_sort(&tree, SIBLINGS_BY_NAME);

    VEC(char) path = {0};
    AUTO_FREE size_t *ends = xcalloc(tree.nodes.count, sizeof(*ends));
    size_t depth = 0;
    for (uint32_t id = 0; (id = calltree_next(&tree, id, true, &depth));) {
        const struct node *node = &tree.nodes.items[id];
        path.count = ends[node->parent];
        vec_push(&path, ';');
        /* The format has no way to quote its separator. */
        for (const char *letter = frame_name(&tree, node->frame); *letter; letter++)
            vec_push(&path, *letter == ';' ? ':' : *letter);
        for (const char *letter = frame_suffix(&tree, node->frame); *letter; letter++)
            vec_push(&path, *letter);
        ends[id] = path.count;
        int64_t count = add_values(node->self, divisor / 2) / divisor;
        if (count) {
            fwrite(path.items + 1, 1, path.count - 1, stream);
            fprintf(stream, " %" PRId64 "\n", count);
        }
    }
    vec_free(&path);
}
