#include "agent/kubernetes.h"

#include "base/alloc.h"
#include "base/units.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <string.h>

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"
#define WATCH_SECONDS 300
#define LIST_SECONDS 60
#define LONGEST_PAUSE_SECONDS 30
#define EVENT_LIMIT (8 * MIB)
#define HTTP_GONE 410

static void remember_version(struct kubernetes *api, const json_t *object)
{
    const char *version =
        json_string_value(json_object_get(json_object_get(object, "metadata"), "resourceVersion"));
    free(api->version);
    api->version = version ? evhttp_uriencode(version, -1, false) : NULL;
}

/* An ERROR event, such as 410 Gone, has no version. That makes the next request a list. */
static void take_event(struct kubernetes *api, const char *line)
{
    json_t *event = json_loads(line, 0, NULL), *object = json_object_get(event, "object");
    const char *type = json_string_value(json_object_get(event, "type"));
    if (type)
        pods_update(api->pods, object, strcmp(type, "DELETED") == 0);
    if (api->version)
        remember_version(api, object);
    json_decref(event);
}

static void on_chunk(struct evhttp_request *request, void *context)
{
    struct kubernetes *api = context;
    if (evhttp_request_get_response_code(request) != HTTP_OK)
        return;
    evbuffer_add_buffer(api->pending, evhttp_request_get_input_buffer(request));
    for (char *line; (line = evbuffer_readln(api->pending, NULL, EVBUFFER_EOL_LF)); free(line))
        take_event(api, line);
    if (evbuffer_get_length(api->pending) > EVENT_LIMIT)
        evbuffer_drain(api->pending, SIZE_MAX);
}

static bool take_list(struct kubernetes *api, struct evbuffer *body)
{
    json_t *list =
        json_loadb((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), 0, NULL);
    const json_t *items = json_object_get(list, "items");
    if (list)
        pods_doubt(api->pods);
    for (size_t i = 0; i < json_array_size(items); i++)
        pods_update(api->pods, json_array_get(items, i), false);
    remember_version(api, list);
    json_decref(list);
    return api->version;
}

static void try_again(struct kubernetes *api, const char *trouble)
{
    api->is_in_touch = !trouble;
    api->failures = trouble ? api->failures + 1 : 0;
    api->total_failures += trouble != NULL;
    if (trouble && !api->has_complained)
        log_line(
            "cannot follow pods through the Kubernetes API (%s), so pod labels may be missing; "
            "check that the service account may list and watch pods",
            trouble);
    api->has_complained = trouble;
    /* The jitter keeps a fleet from coming back all at once. */
    uint32_t milliseconds =
        api->failures < 6 ? 500U << api->failures : LONGEST_PAUSE_SECONDS * 1000;
    milliseconds =
        api->is_watching || trouble ? milliseconds / 2 + arc4random_uniform(milliseconds / 2) : 0;
    evtimer_add(api->timer, (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000L}));
}

static void on_end(struct evhttp_request *request, void *context)
{
    struct kubernetes *api = context;
    int status = request ? evhttp_request_get_response_code(request) : 0;
    struct error trouble;
    http_client_describe(&api->client, request, &trouble);
    if (status == HTTP_GONE)
        remember_version(api, NULL);
    bool went_well =
        api->is_watching
            ? status == HTTP_OK || status == HTTP_GONE
            : status == HTTP_OK && take_list(api, evhttp_request_get_input_buffer(request));
    try_again(api, went_well ? NULL : trouble.text);
}

static void ask(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct kubernetes *api = context;
    struct error error;
    /* Read each time, because the kubelet replaces it. */
    AUTO_FREE char *token_path = xasprintf("%s/token", api->account);
    AUTO_FREE char *token = read_secret(token_path, &error);
    if (!token) {
        try_again(api, error.text);
        return;
    }
    api->is_watching = api->version;
    evbuffer_drain(api->pending, SIZE_MAX);
    AUTO_FREE char *authorization = xasprintf("Bearer %s", token);
    /* Version 0 lets the API server list from its cache. */
    AUTO_FREE char *path = xasprintf(
        "/api/v1/pods?fieldSelector=spec.nodeName%%3D%s&resourceVersion=%s%s&timeoutSeconds=%d",
        api->node, api->is_watching ? api->version : "0",
        api->is_watching ? "&watch=1&allowWatchBookmarks=true" : "", WATCH_SECONDS);
    struct evhttp_request *request = evhttp_request_new(on_end, api);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Authorization", authorization);
    if (api->is_watching)
        evhttp_request_set_chunked_cb(request, on_chunk);
    if (!http_client_send(&api->client, request, EVHTTP_REQ_GET, path,
                          LIST_SECONDS + (api->is_watching ? WATCH_SECONDS : 0)))
        try_again(api, "no connection");
}

void kubernetes_start(struct kubernetes *api, struct event_base *base, struct pods *pods,
                      const char *node)
{
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    const char *account = getenv("BPFPROF_SERVICE_ACCOUNT_DIR");
    *api = (struct kubernetes){.pods = pods, .account = account ? account : ACCOUNT_FOLDER};
    if (!host || !*host)
        return;
    AUTO_FREE char *url = xasprintf(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host,
                                    port ? port : "443");
    AUTO_FREE char *ca_file = xasprintf("%s/ca.crt", api->account);
    struct error error;
    if (!http_client_open(&api->client, base, url, ca_file, &error)) {
        log_line("pods get only the names that the node tells, since %s", error.text);
        return;
    }
    api->node = evhttp_uriencode(node, -1, false);
    api->pending = evbuffer_new();
    api->timer = evtimer_new(base, ask, api);
    ask(-1, 0, api);
}

void kubernetes_stop(struct kubernetes *api)
{
    http_client_close(&api->client);
    if (api->timer) {
        event_free(api->timer);
        evbuffer_free(api->pending);
    }
    free(api->node);
    free(api->version);
}
