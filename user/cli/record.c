#include "base/text.h"
#include "base/units.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "output/measure.h"
#include "output/summary.h"

#define PROGRESS_INTERVAL (NS_PER_SECOND / 4)
#define CLEAR_LINE "\r\033[K"

static void sample_until_end(struct session *session)
{
    bool shows_progress = !session->options->is_quiet && isatty(STDERR_FILENO);
    for (uint64_t shown_at = 0; session_step(session, -1);) {
        uint64_t now = monotonic_ns();
        if (!shows_progress || now - shown_at < PROGRESS_INTERVAL)
            continue;
        shown_at = now;
        struct counters counters = recorder_counters(session->recorder);
        /* The cursor returns to the margin, so that the command's own output starts there. */
        fprintf(stderr,
                CLEAR_LINE "Recording for %s: %s samples, %.1f%% whole, %s lost. Ctrl-C ends it.\r",
                format_duration(now - session->sampling_since).text,
                format_count(counters.written).text,
                percent((double)counters.stops[STOP_WHOLE], (double)counters.written),
                format_count(counters.lost_ring_full).text);
    }
    if (shows_progress)
        fputs(CLEAR_LINE, stderr);
}

static char *title_of(const struct options *options, const struct profile *profile)
{
    const char *program =
        profile_text(profile, profile->mappings.items[profile->main_mapping].file);
    const char *target = options->wants_all             ? "all processes"
                         : options->capture.cgroup_path ? options->capture.cgroup_path
                         : options->arguments[0]        ? options->arguments[0]
                                                        : program;
    return text_printable(path_basename(*target ? target : "profile"), SIZE_MAX);
}

static bool write_results(struct session *session, struct options *options, struct profile *profile,
                          struct atomic_file *stats_file)
{
    symbolize(profile, &(struct symbolizer){options->symbols, session->recorder, true});
    AUTO_FREE char *title = title_of(options, profile);
    struct view view = {profile, measure_default(profile), .title = title};
    struct run_stats stats = {recorder_counters(session->recorder), profile->duration,
                              session->sampling_since - options->started};
    bool is_written = outputs_write(&options->outputs, &view);
    if (!options->is_quiet)
        summary_write_findings(&view, &stats, session->recorder, options->symbols != SYMBOLS_NONE,
                               stderr);
    stats.cpu = own_cpu_ns() - session->child.cpu;
    stats.peak_bytes = own_memory_bytes("VmHWM");
    if (!options->is_quiet)
        summary_write_cost(&stats, stderr);
    if (!options->is_quiet && is_written)
        summary_write_files(&options->outputs, stderr);
    if (!stats_file->stream)
        return is_written;
    struct error error;
    stats_write(&stats, stats_file->stream);
    if (atomic_file_commit(stats_file, &error))
        return is_written;
    log_line("%s", error.text);
    return false;
}

static int record(struct options *options, struct atomic_file *stats_file)
{
    struct session session;
    struct error error;
    bool is_written = false;
    if (session_open(&session, options, &error)) {
        sample_until_end(&session);
        AUTO_PROFILE struct profile *profile = session_stop(&session);
        is_written = write_results(&session, options, profile, stats_file);
    } else {
        log_line("%s", error.text);
    }
    int status = session_close(&session);
    return is_written ? status : EXIT_FAILURE;
}

int run_record(struct options *options)
{
    struct error error;
    struct atomic_file stats_file = {0};
    int status = EXIT_FAILURE;
    if (host_allows_profiling(&options->capture.host, &error) &&
        outputs_open(&options->outputs, &error) &&
        (!options->stats_path || atomic_file_open(&stats_file, options->stats_path, &error)))
        status = record(options, &stats_file);
    else
        log_line("%s", error.text);
    outputs_discard(&options->outputs);
    if (stats_file.stream)
        atomic_file_discard(&stats_file);
    return status;
}
