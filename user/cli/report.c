#include "base/text.h"
#include "cli/commands.h"
#include "input/input.h"
#include "output/measure.h"
#include "output/text_diff.h"
#include "profile/branches.h"
#include "symbolize/later.h"

/* Labels multiply the samples of a long store, and a table has no use for them. */
static bool needs_labels(const struct options *options)
{
    vec_foreach (output, &options->outputs)
        if (output->format != format_named("text") || options->wants_tree ||
            options->wants_branches)
            return true;
    return false;
}

static bool load(struct profile *profile, struct options *options, char **paths, size_t count,
                 struct error *error)
{
    options->selection.drops_labels = !needs_labels(options);
    for (size_t i = 0; i < count; i++)
        if (!input_read(profile, paths[i], &options->selection, error))
            return false;
    if (options->debug_folder && !symbolize_from_folder(profile, options->debug_folder, error))
        return false;
    selection_filter_stacks(&options->selection, profile);
    return true;
}

static bool choose_type(const struct profile *profile, const char *name, const char *path,
                        size_t *type, struct error *error)
{
    int found = name ? profile_find_type(profile, name) : (int)measure_default(profile);
    *type = (size_t)found;
    if (found >= 0)
        return true;
    char known[512] = "";
    for (size_t i = 0; i < profile->type_count; i++)
        snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%.28s", i ? ", " : "",
                 profile_text(profile, profile->types[i].type));
    return fail(error, "%s has no sample type '%s'; give --sample-type one of: %s", path, name,
                known);
}

static bool has_needed_branches(const struct profile *profile, const struct options *options,
                                struct error *error)
{
    bool are_needed = options->wants_branches;
    vec_foreach (output, &options->outputs)
        are_needed |= output->format->needs_branches;
    return !are_needed || has_branches(profile) ||
           fail(error, "%s has no branch records; record with --branches", options->arguments[0]);
}

static int give_up(struct options *options, const struct error *error)
{
    log_line("%s", error->text);
    outputs_discard(&options->outputs);
    return EXIT_FAILURE;
}

int run_report(struct options *options)
{
    AUTO_PROFILE struct profile *profile = profile_create();
    AUTO_FREE char *title = text_printable(path_basename(options->arguments[0]), SIZE_MAX);
    struct view view = {profile, .type_was_chosen = options->sample_type, .title = title,
                        .row_limit = options->row_limit};
    view.text = options->wants_tree       ? TEXT_TREE
                : options->wants_lines    ? TEXT_LINES
                : options->wants_branches ? TEXT_BRANCHES
                                          : TEXT_FUNCTIONS;
    struct error error;
    if (!outputs_open(&options->outputs, &error) ||
        !load(profile, options, options->arguments, options->argument_count, &error) ||
        !choose_type(profile, options->sample_type, options->arguments[0], &view.type, &error) ||
        !has_needed_branches(profile, options, &error))
        return give_up(options, &error);
    if (options->selection.labels.count && profile->samples.count == 1)
        log_line(
            "no sample has those labels; `go tool pprof -tags` or the HTML page lists the values");
    return outputs_write(&options->outputs, &view) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Folded stacks only count samples, so that is what a profile is compared with them by. */
static const char *common_type(struct profile *profiles[2])
{
    const struct profile *after = profiles[AFTER];
    const char *usual = profile_text(after, after->types[measure_default(after)].type);
    return profile_find_type(profiles[BEFORE], usual) < 0 &&
                   profile_find_type(after, "samples") >= 0 && (profiles[BEFORE]->type_count == 1)
               ? "samples"
               : usual;
}

static bool passes_gate(const struct comparison *comparison, double limit)
{
    const char *name = "";
    double growth = limit < 0 ? 0 : largest_growth(comparison, &name);
    if (limit < 0 || growth <= limit)
        return true;
    log_line("%s grew by %.1f%% of the whole, which is above --fail-above %g", name, growth, limit);
    return false;
}

int run_diff(struct options *options)
{
    AUTO_PROFILE struct profile *before = profile_create(), *after = profile_create();
    struct profile *profiles[] = {[AFTER] = after, [BEFORE] = before};
    char **paths = options->arguments;
    size_t types[2];
    struct error error;
    if (!outputs_open(&options->outputs, &error) || !load(before, options, paths, 1, &error) ||
        !load(after, options, paths + 1, 1, &error))
        return give_up(options, &error);
    const char *type = options->sample_type ? options->sample_type : common_type(profiles);
    if (!choose_type(before, type, paths[0], &types[BEFORE], &error) ||
        !choose_type(after, type, paths[1], &types[AFTER], &error))
        return give_up(options, &error);

    struct comparison comparison = compare_profiles(profiles, types, options->normalization);
    AUTO_PROFILE struct profile *both = comparison.profile;
    AUTO_FREE char *names =
        xasprintf("%s against %s", path_basename(paths[1]), path_basename(paths[0]));
    AUTO_FREE char *title = text_printable(names, SIZE_MAX);
    struct view view = {both, AFTER, .title = title, .row_limit = options->row_limit,
                        .comparison = &comparison};
    return outputs_write(&options->outputs, &view) && passes_gate(&comparison, options->fail_above)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
