/* The output formats, and the files that a command writes in them. */
#pragma once

#include "base/atomic_file.h"
#include "output/view.h"

struct format {
    const char *name;
    const char *endings[4];
    void (*write)(const struct view *view, FILE *stream);
    bool can_compare, needs_branches;
};

struct output {
    const char *path;
    const struct format *format;
    struct atomic_file file;
};

typedef VEC(struct output) output_list;

/* Both give NULL if there is none. */
const struct format *format_named(const char *name);
const struct format *format_of_path(const char *path);

/* Opens all or none, so that a bad path fails before any work is done. */
bool outputs_open(output_list *outputs, struct error *error);
/* Writes and closes each. One that fails is logged, and does not cost the others. */
bool outputs_write(output_list *outputs, const struct view *view);
void outputs_discard(output_list *outputs);
