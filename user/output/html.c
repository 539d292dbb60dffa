#include "output/html.h"

#include "base/embed.h"

#include <inttypes.h>
#include <jansson.h>

EMBED(page_markup, "user/output/page/page.html");
EMBED(page_style, "user/output/page/page.css");
EMBED(page_script, "page.js");

/* "</script>" in a name must not end the element that holds the data. */
static int write_without_tags(const char *json, size_t size, void *stream)
{
    for (const char *end = json + size; json < end; json++) {
        if (*json == '<')
            fputs("\\u003c", stream);
        else
            fputc(*json, stream);
    }
    return 0;
}

static json_t *label_sets(const struct profile *profile)
{
    json_t *sets = json_array();
    char number[24];
    vec_foreach (set, &profile->label_sets) {
        json_t *pairs = json_array();
        for (const struct label *label = profile->labels.items + set->first;
             label < profile->labels.items + set->first + set->count; label++)
            json_array_append_new(pairs, json_pack("[ss]", profile_text(profile, label->key),
                                                   profile_label_text(profile, label, number)));
        json_array_append_new(sets, pairs);
    }
    return sets;
}

static json_t *description(const struct view *view, const struct calltree *tree)
{
    const struct profile *profile = view->profile;
    const struct comparison *comparison = view->comparison;
    json_t *names = json_array();
    for (uint32_t id = 0; id < tree->frames.count; id++)
        json_array_append_new(names, json_string(frame_name(tree, id)));
    return json_pack("{ss ss ss sf sf so so so?}", "title", view->title, "type",
                     profile_text(profile, profile->types[view->type].type), "unit",
                     profile_text(profile, profile->types[view->type].unit), "start",
                     (double)profile->start, "duration", (double)profile->duration, "names", names,
                     "labelSets", label_sets(profile), "comparison",
                     comparison
                         ? json_pack("{sf sf sf sf}", "scale", comparison->scale, "weightAfter",
                                     comparison->weights[AFTER], "weightBefore",
                                     comparison->weights[BEFORE], "sigmas", REAL_CHANGE_SIGMAS)
                         : NULL);
}

/* Millions of numbers are written directly: as JSON values they would take 50 bytes each. */
#define write_column(stream, name, count, value_at_i)                                              \
    do {                                                                                           \
        fputs(",\"" name "\":[", stream);                                                          \
        for (size_t i = 0; i < (count); i++)                                                       \
            fprintf(stream, i ? ",%" PRId64 : "%" PRId64, (int64_t)(value_at_i));                  \
        fputc(']', stream);                                                                        \
    } while (0)

void html_write_data(const struct view *view, FILE *stream)
{
    const struct profile *profile = view->profile;
    AUTO_CALLTREE struct calltree tree;
    calltree_build(&tree, view->profile, view->type, true);
    json_t *head = description(view, &tree);
    fputc('{', stream);
    json_dump_callback(head, write_without_tags, stream, JSON_COMPACT | JSON_EMBED);
    json_decref(head);
    const struct node *nodes = tree.nodes.items;
    size_t samples = profile->samples.count - 1;
    write_column(stream, "kinds", tree.frames.count, tree.frames.items[i].kind);
    write_column(stream, "parentSteps", tree.nodes.count, i - nodes[i].parent);
    write_column(stream, "frames", tree.nodes.count, nodes[i].frame * 2 + nodes[i].is_inlined);
    write_column(stream, "sampleNodes", samples, tree.node_of_sample[i + 1]);
    write_column(stream, "sampleLabels", samples, profile->samples.items[i + 1].labels);
    write_column(stream, "values", samples, profile_values(profile, i + 1)[view->type]);
    write_column(stream, "valuesBefore", view->comparison ? samples : 0,
                 profile_values(profile, i + 1)[BEFORE]);
    fputc('}', stream);
}

void html_write(const struct view *view, FILE *stream)
{
    fprintf(stream, "%s<style>\n%s</style>\n<script type=\"application/json\" id=\"data\">",
            page_markup, page_style);
    if (view)
        html_write_data(view, stream);
    fprintf(stream, "</script>\n<script>\n'use strict';\n%s</script>\n", page_script);
}
