#include "agent/routes.h"

#include "agent/metrics.h"
#include "base/text.h"
#include "input/input.h"
#include "output/html.h"
#include "output/pprof_write.h"
#include "profile/extract.h"

#include <event2/event.h>
#include <event2/keyvalq_struct.h>
#include <fcntl.h>
#include <math.h>

#define SLOW_REQUEST_LIMIT 16
#define DEFAULT_SECONDS 30
#define TIMELINE_POINTS 2000
#define HTTP_TOO_MANY 429

/* A request that records for a while, or reads the store, and is then answered by a job. */
struct pull {
    struct server *server;
    struct evhttp_request *request;
    const char *content_type;
    struct selection selection;
    struct recording *recording;
    struct event *timer;
    struct profile *profile;
    uint64_t ranges[2][2]; /* for each side of a comparison */
};

static void reply(struct evhttp_request *request, int status, const char *content_type)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", content_type);
    evhttp_send_reply(request, status, NULL, NULL);
}

void reply_text(struct evhttp_request *request, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    evbuffer_add_vprintf(evhttp_request_get_output_buffer(request), format, arguments);
    va_end(arguments);
    evbuffer_add(evhttp_request_get_output_buffer(request), "\n", 1);
    /* With this header, `go tool pprof` shows the text. */
    evhttp_add_header(evhttp_request_get_output_headers(request), "X-Go-Pprof", "1");
    reply(request, status, "text/plain; charset=utf-8");
}

static struct pull *pull_create(struct server *server, struct evhttp_request *request,
                                const char *content_type)
{
    if (server->pulls.count >= SLOW_REQUEST_LIMIT) {
        reply_text(request, HTTP_TOO_MANY, "%d profiles are being made already; try again later",
                   SLOW_REQUEST_LIMIT);
        return NULL;
    }
    struct pull *pull = xcalloc(1, sizeof(*pull));
    *pull = (struct pull){server, request, content_type};
    vec_push(&server->pulls, pull);
    return pull;
}

static void pull_destroy(struct pull *pull)
{
    struct server *server = pull->server;
    vec_foreach (each, &server->pulls)
        if (*each == pull)
            *each = server->pulls.items[--server->pulls.count];
    if (pull->recording)
        profile_destroy(recording_end(server->agent->recorder, pull->recording));
    if (pull->timer)
        event_free(pull->timer);
    selection_free(&pull->selection);
    free(pull);
}

/* libevent keeps a request until it is answered, even if its client has gone. */
static void send_result(void *context, int status, int output)
{
    struct pull *pull = context;
    if (status == 0) {
        while (evbuffer_read(evhttp_request_get_output_buffer(pull->request), output, -1) > 0)
            ;
        reply(pull->request, HTTP_OK, pull->content_type);
    } else {
        reply_text(pull->request, HTTP_SERVUNAVAIL,
                   "the profile could not be made; ask for a shorter time");
    }
    pull_destroy(pull);
}

static void start_job(struct pull *pull, int (*work)(void *context, FILE *output))
{
    if (!jobs_start(&pull->server->agent->jobs, (struct job){work, send_result, pull}))
        send_result(pull, -1, -1);
}

static int write_pulled(void *context, FILE *output)
{
    struct pull *pull = context;
    struct profile *profile = pull->profile;
    labels_complete(&pull->server->agent->labelling, profile);
    for (size_t id = 1; id < profile->samples.count; id++) {
        struct label_set set = profile->label_sets.items[profile->samples.items[id].labels];
        if (!selection_takes_labels(&pull->selection, profile, &profile->labels.items[set.first],
                                    set.count))
            memset(profile_values(profile, id), 0, profile->type_count * sizeof(int64_t));
    }
    symbolize(profile, &pull->server->agent->symbolizer);
    /* Not even the names of what was filtered out may stay. */
    AUTO_PROFILE struct profile *kept = extract_counted(profile);
    pprof_write(kept, output);
    return 0;
}

static void on_recorded(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct pull *pull = context;
    struct recorder *recorder = pull->server->agent->recorder;
    recorder_drain(recorder);
    recorder_settle(recorder);
    struct profile *profile = pull->profile = recording_end(recorder, pull->recording);
    pull->recording = NULL;
    start_job(pull, write_pulled);
    profile_destroy(profile);
}

/* `absent` if it is not given, and -1 if it is no number. */
static double number_in(struct evkeyvalq *query, const char *key, double absent)
{
    const char *text = evhttp_find_header(query, key);
    char *end;
    double number = text ? strtod(text, &end) : absent;
    return text && (end == text || *end || !(number >= 0 && number < 1e10)) ? -1 : number;
}

static void serve_pprof(struct server *server, struct evhttp_request *request,
                        struct evkeyvalq *query)
{
    double limit = (double)server->agent->options->seconds_limit / NS_PER_SECOND;
    double seconds = number_in(query, "seconds", fmin(DEFAULT_SECONDS, limit));
    if (seconds <= 0 || seconds > limit) {
        reply_text(request, HTTP_BADREQUEST,
                   "seconds must be above 0 and at most %g (--max-seconds)", limit);
        return;
    }
    struct pull *pull = pull_create(server, request, "application/octet-stream");
    if (!pull)
        return;
    for (struct evkeyval *pair = query->tqh_first; pair; pair = pair->next.tqe_next) {
        if (strcmp(pair->key, "label") == 0 &&
            !selection_add_label(&pull->selection, pair->value)) {
            reply_text(request, HTTP_BADREQUEST, "write a filter as label=KEY=VALUE");
            pull_destroy(pull);
            return;
        }
    }
    recorder_drain(server->agent->recorder);
    recorder_settle(server->agent->recorder);
    pull->recording = recording_begin(server->agent->recorder);
    pull->timer = evtimer_new(server->agent->base, on_recorded, pull);
    evtimer_add(pull->timer,
                (&(struct timeval){(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)}));
}

static struct profile *read_range(const struct agent *agent, const uint64_t range[2])
{
    struct profile *profile = profile_create();
    const struct profile *current = agent->recording->profile;
    for (size_t i = 0; i < current->type_count; i++)
        profile_add_type(profile, profile_text(current, current->types[i].type),
                         profile_text(current, current->types[i].unit));
    struct error error;
    vec_foreach (file, &agent->archive.files) {
        AUTO_CLOSE int fd = stored_file_overlaps(file, range[0], range[1])
                                ? open(file->path, O_RDONLY | O_CLOEXEC)
                                : -1;
        if (fd >= 0)
            input_read_fd(profile, fd, &(struct selection){.drops_ids = true}, &error);
    }
    return profile;
}

/* Its memory goes with the job's process. */
static int write_stored(void *context, FILE *output)
{
    struct pull *pull = context;
    const struct agent *agent = pull->server->agent;
    AUTO_FREE char *title = text_printable(agent->options->node, SIZE_MAX);
    struct view view = {read_range(agent, pull->ranges[AFTER]), 1, .title = title};
    struct comparison comparison;
    if (pull->ranges[BEFORE][1]) {
        struct profile *sides[] = {
            [AFTER] = view.profile, [BEFORE] = read_range(agent, pull->ranges[BEFORE])};
        comparison = compare_profiles(sides, (size_t[]){1, 1}, NORMALIZE_DURATION);
        view = (struct view){comparison.profile, AFTER, .title = title, .comparison = &comparison};
    }
    html_write_data(&view, output);
    return 0;
}

static void serve_stored(struct server *server, struct evhttp_request *request,
                         struct evkeyvalq *query)
{
    static const char *const keys[2][2] = {
        [AFTER] = {"since", "until"}, [BEFORE] = {"base_since", "base_until"}};
    struct pull *pull = pull_create(server, request, "application/json");
    for (int i = 0; pull && i < 4; i++)
        pull->ranges[i / 2][i % 2] =
            (uint64_t)(fmax(0, number_in(query, keys[i / 2][i % 2], 0)) * NS_PER_SECOND);
    if (pull)
        start_job(pull, write_stored);
}

static void serve_timeline(struct server *server, struct evhttp_request *request,
                           struct evkeyvalq *query)
{
    if (!server->agent->options->folder) {
        reply_text(request, HTTP_NOTFOUND,
                   "this agent keeps no history; start it with --dir FOLDER");
        return;
    }
    struct evbuffer *output = evhttp_request_get_output_buffer(request);
    double now = (double)wall_ns() / NS_PER_SECOND, seconds = number_in(query, "seconds", 900);
    evbuffer_add_printf(output, "{\"now\":%.3f,\"intervals\":[", now);
    const stored_list *files = &server->agent->archive.files;
    const char *separator = "";
    for (size_t i = 0; i < files->count;) {
        double start = (double)files->items[i].start / NS_PER_SECOND, length = 0, cpu = 0;
        do {
            length += (double)files->items[i].duration / NS_PER_SECOND;
            cpu += (double)files->items[i].cpu / NS_PER_SECOND;
        } while (++i < files->count &&
                 (double)files->items[i].start / NS_PER_SECOND < start + seconds / TIMELINE_POINTS);
        if (start + length < now - seconds)
            continue;
        evbuffer_add_printf(output, "%s[%.3f,%.3f,%.3f]", separator, start, length, cpu);
        separator = ",";
    }
    evbuffer_add(output, "]}", 2);
    reply(request, HTTP_OK, "application/json");
}

static void serve_page(struct server *server, struct evhttp_request *request,
                       struct evkeyvalq *query)
{
    (void)server, (void)query;
    AUTO_FREE char *page = NULL;
    size_t size;
    FILE *stream = open_memstream(&page, &size);
    html_write(NULL, stream);
    fclose(stream);
    evbuffer_add(evhttp_request_get_output_buffer(request), page, size);
    reply(request, HTTP_OK, "text/html; charset=utf-8");
}

static void serve_metrics(struct server *server, struct evhttp_request *request,
                          struct evkeyvalq *query)
{
    (void)query;
    metrics_write(server->agent, evhttp_request_get_output_buffer(request));
    reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}

/* A full disk or an absent server is no reason for a restart, so only the sampling counts. */
static void serve_health(struct server *server, struct evhttp_request *request,
                         struct evkeyvalq *query)
{
    (void)query;
    bool is_sampling = server->agent->recorder->capture->is_sampling;
    reply_text(request, is_sampling ? HTTP_OK : HTTP_SERVUNAVAIL, is_sampling ? "ok" : "stopping");
}

void route(struct server *server, struct evhttp_request *request, const char *path)
{
    static const struct {
        const char *path;
        void (*serve)(struct server *server, struct evhttp_request *request,
                      struct evkeyvalq *query);
    } routes[] = {
        {"/", serve_page},
        {"/healthz", serve_health},
        {"/metrics", serve_metrics},
        {"/debug/pprof/profile", serve_pprof},
        {"/api/profile", serve_stored},
        {"/api/timeline", serve_timeline},
    };
    size_t i = 0;
    while (i < ARRAY_SIZE(routes) && strcmp(path, routes[i].path) != 0)
        i++;
    const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct evkeyvalq query;
    if (evhttp_parse_query_str(text ? text : "", &query) != 0)
        reply_text(request, HTTP_BADREQUEST,
                   "the query is not valid; write it as ?seconds=10&label=KEY=VALUE");
    else if (i == ARRAY_SIZE(routes))
        reply_text(request, HTTP_NOTFOUND,
                   "the routes are /, /debug/pprof/profile, /metrics and /healthz");
    else
        routes[i].serve(server, request, &query);
    evhttp_clear_headers(&query);
}

void routes_cancel(struct server *server)
{
    jobs_free(&server->agent->jobs);
    while (server->pulls.count)
        send_result(server->pulls.items[0], -1, -1);
    vec_free(&server->pulls);
}
