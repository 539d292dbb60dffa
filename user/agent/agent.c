#include "agent/agent.h"

#include "agent/series.h"
#include "base/files.h"
#include "base/units.h"
#include "output/measure.h"
#include "profile/extract.h"

#include <event2/event.h>
#include <malloc.h>
#include <signal.h>
#include <sys/stat.h>

#define AGENT_DRAIN_INTERVAL (250 * NS_PER_MS)
#define FLUSH_PATIENCE (10 * NS_PER_SECOND)
#define CLOSING_LIMIT 4
#define REQUESTS_LIMIT (256 * MIB)

struct interval {
    struct agent *agent;
    struct profile *profile;
    struct stored_file file;
    uint64_t samples;
    bool was_filtered;
};

static int store_and_cut(void *context, FILE *output)
{
    struct interval *interval = context;
    struct agent *agent = interval->agent;
    struct error error;
    symbolize(interval->profile, &agent->symbolizer);
    /* Not even the names of what was filtered out may stay. */
    if (interval->was_filtered)
        interval->profile = extract_counted(interval->profile);
    if (agent->options->push_url)
        series_write(interval->profile, output);
    if (!interval->file.path || archive_write(interval->file.path, interval->profile, &error))
        return INTERVAL_DONE;
    if (!agent->has_complained)
        log_line("%s; until then, intervals are not stored", error.text);
    return INTERVAL_NOT_STORED;
}

static void finish_interval(void *context, int status, int output)
{
    AUTO_FREE struct interval *interval = context;
    struct agent *agent = interval->agent;
    enum interval_result result =
        status < INTERVAL_LOST ? (enum interval_result)status : INTERVAL_LOST;
    agent->closing--;
    agent->intervals[result]++;
    agent->has_complained = result == INTERVAL_NOT_STORED;
    if (result == INTERVAL_LOST) {
        agent->lost_samples += interval->samples;
        log_line(
            "an interval was lost, since naming or storing it failed or fell behind; check the "
            "disk and the memory limit");
    }
    size_t size;
    AUTO_FREE char *requests =
        result == INTERVAL_LOST ? NULL : read_all(output, REQUESTS_LIMIT, &size);
    if (requests)
        pusher_add(&agent->pusher, (struct bytes){(const uint8_t *)requests, size});
    struct stat file;
    if (interval->file.path && stat(interval->file.path, &file) == 0) {
        interval->file.size = (uint64_t)file.st_size;
        archive_add(&agent->archive, interval->file);
    } else {
        free(interval->file.path);
    }
    archive_retire(&agent->archive);
}

static void hand_over(struct agent *agent, struct profile *profile)
{
    uint64_t filtered = labels_complete(&agent->labelling, profile);
    agent->filtered_samples += filtered;
    struct interval *interval = xcalloc(1, sizeof(*interval));
    *interval = (struct interval){agent,
                                  profile,
                                  {NULL, profile->start, profile->duration},
                                  (uint64_t)measure_total(profile, 0),
                                  filtered > 0};
    if (strcmp(profile_text(profile, profile->types[1].unit), "nanoseconds") == 0)
        interval->file.cpu = (uint64_t)measure_total(profile, 1);
    if (agent->options->folder)
        interval->file.path = store_path(agent->options->folder, profile->start, profile->duration,
                                         interval->file.cpu);
    if (agent->closing++ >= CLOSING_LIMIT ||
        !jobs_start(&agent->jobs, (struct job){store_and_cut, finish_interval, interval}))
        finish_interval(interval, INTERVAL_LOST, -1);
}

/* Samples wait in the ring meanwhile, so each falls into exactly one interval. */
static void close_interval(struct agent *agent)
{
    recorder_drain(agent->recorder);
    recorder_settle(agent->recorder);
    struct recording *ended = agent->recording;
    agent->recording = recording_begin(agent->recorder);
    struct profile *profile = recording_end(agent->recorder, ended);
    if (agent->options->folder || agent->options->push_url)
        hand_over(agent, profile);
    /* This releases the files of the programs that have ended. */
    profile_destroy(profile);
    processes_trim(&agent->recorder->processes);
    pods_sweep(&agent->pods);
    malloc_trim(0);
}

static void on_event(int fd_or_signal, short what, void *context)
{
    struct agent *agent = context;
    if (!(what & EV_SIGNAL)) {
        recorder_drain(agent->recorder);
    } else if (fd_or_signal == SIGCHLD) {
        jobs_reap(&agent->jobs);
    } else if (!agent->stop_by) {
        agent->stop_by = monotonic_ns() + FLUSH_PATIENCE;
        recorder_stop(agent->recorder);
        close_interval(agent);
        pusher_hurry(&agent->pusher);
    }
    bool has_flushed = !agent->closing && !agent->pusher.queue.count;
    if (agent->stop_by && (has_flushed || monotonic_ns() > agent->stop_by))
        event_base_loopbreak(agent->base);
}

static void on_interval(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct agent *agent = context;
    if (!agent->stop_by)
        close_interval(agent);
}

static void watch(struct agent *agent, int fd, short what, event_callback_fn callback,
                  uint64_t period)
{
    struct event *event = event_new(agent->base, fd, (short)(what | EV_PERSIST), callback, agent);
    struct timeval every = {(time_t)(period / NS_PER_SECOND),
                            (suseconds_t)(period % NS_PER_SECOND / NS_PER_US)};
    event_add(event, period ? &every : NULL);
    vec_push(&agent->events, event);
}

static void log_nothing(int severity, const char *message)
{
    (void)severity, (void)message;
}

bool agent_open(struct agent *agent, const struct agent_options *options,
                const struct capture_options *capture, enum unwind_mode mode,
                enum symbol_level symbols, struct error *error)
{
    event_set_log_callback(log_nothing);
    signal(SIGPIPE, SIG_IGN);
    *agent = (struct agent){options, event_base_new(), .labelling = {options, &agent->pods},
                            .archive.lock = -1};
    if (!host_allows_profiling(&capture->host, error) ||
        !pusher_open(&agent->pusher, agent->base, options, error) ||
        !archive_open(&agent->archive, options, error) ||
        !(agent->recorder = recorder_create(capture, mode, error)))
        return false;
    agent->recorder->labeller = (struct labeller){&agent->labelling, label_process};
    agent->symbolizer = (struct symbolizer){symbols, agent->recorder};
    kubernetes_start(&agent->kubernetes, agent->base, &agent->pods, options->node);
    watch(agent, agent->recorder->capture->wake_fd, EV_READ, on_event, AGENT_DRAIN_INTERVAL);
    watch(agent, SIGCHLD, EV_SIGNAL, on_event, 0);
    watch(agent, SIGTERM, EV_SIGNAL, on_event, 0);
    watch(agent, SIGINT, EV_SIGNAL, on_event, 0);
    return true;
}

void agent_run(struct agent *agent)
{
    agent->recording = recording_begin(agent->recorder);
    capture_set_sampling(agent->recorder->capture, true);
    watch(agent, -1, 0, on_interval, agent->options->interval);
    event_base_dispatch(agent->base);
}

void agent_close(struct agent *agent)
{
    jobs_free(&agent->jobs);
    vec_foreach (event, &agent->events)
        event_free(*event);
    vec_free(&agent->events);
    kubernetes_stop(&agent->kubernetes);
    pusher_close(&agent->pusher);
    archive_close(&agent->archive);
    pods_free(&agent->pods);
    recorder_destroy(agent->recorder);
    event_base_free(agent->base);
}
