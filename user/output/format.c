#include "output/format.h"

#include "output/branches_write.h"
#include "output/folded_write.h"
#include "output/html.h"
#include "output/pprof_write.h"
#include "output/svg.h"
#include "output/text.h"

static void write_pprof(const struct view *view, FILE *stream)
{
    pprof_write(view->profile, stream);
}

static const struct format formats[] = {
    {"pprof", {".pb.gz", ".pprof", ".prof"}, write_pprof},
    {"folded", {".folded", ".collapsed"}, folded_write},
    {"html", {".html", ".htm"}, html_write, true},
    {"svg", {".svg"}, svg_write, true},
    {"text", {".txt"}, text_write, true},
    {"profgen", {".profgen"}, branches_write_profgen, .needs_branches = true},
    {"bolt", {".bolt"}, branches_write_bolt, .needs_branches = true},
};

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

const struct format *format_of_path(const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        for (const char *const *ending = formats[i].endings; *ending; ending++)
            if (length >= strlen(*ending) && !strcasecmp(path + length - strlen(*ending), *ending))
                return &formats[i];
    return NULL;
}

bool outputs_open(output_list *outputs, struct error *error)
{
    vec_foreach (output, outputs) {
        if (!atomic_file_open(&output->file, output->path, error)) {
            outputs_discard(outputs);
            return false;
        }
    }
    return true;
}

bool outputs_write(output_list *outputs, const struct view *view)
{
    bool all_written = true;
    vec_foreach (output, outputs) {
        struct error error;
        output->format->write(view, output->file.stream);
        if (!atomic_file_commit(&output->file, &error)) {
            log_line("%s", error.text);
            all_written = false;
        }
    }
    return all_written;
}

void outputs_discard(output_list *outputs)
{
    vec_foreach (output, outputs)
        if (output->file.stream)
            atomic_file_discard(&output->file);
}
