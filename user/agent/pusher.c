#include "agent/pusher.h"

#include "base/clock.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <openssl/evp.h>

#define PUSH_PATH "/push.v1.PusherService/Push"
#define TIMEOUT_SECONDS 20
#define LONGEST_PAUSE_MS 30000
#define OLDEST_ACCEPTED (3600 * NS_PER_SECOND)

/* NULL with an error if the file cannot be read; empty without credentials. Read anew each time. */
static char *authorization(const struct agent_options *options, struct error *error)
{
    const char *path =
        options->push_token_file ? options->push_token_file : options->push_basic_file;
    if (!path)
        return xstrdup("");
    AUTO_FREE char *secret = read_secret(path, error);
    if (!secret || options->push_token_file)
        return secret ? xasprintf("Bearer %s", secret) : NULL;
    if (!strchr(secret, ':')) {
        error_format(error, "%s has no colon; write USER:PASSWORD in it", path);
        return NULL;
    }
    AUTO_FREE unsigned char *encoded = xcalloc(strlen(secret) + 4, 2);
    EVP_EncodeBlock(encoded, (const unsigned char *)secret, (int)strlen(secret));
    return xasprintf("Basic %s", encoded);
}

static void remove_at(struct pusher *pusher, size_t position, enum push_result result)
{
    struct queued_push *entry = &pusher->queue.items[position];
    pusher->results[result]++;
    pusher->queued_bytes -= entry->size;
    free(entry->body);
    memmove(entry, entry + 1, (--pusher->queue.count - position) * sizeof(*entry));
}

static void send_after(struct pusher *pusher, uint32_t milliseconds)
{
    evtimer_add(pusher->timer,
                (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000L}));
}

static void complain(struct pusher *pusher, const char *trouble, const char *consequence)
{
    if (!pusher->has_complained)
        log_line("cannot push to %s (%s); %s", pusher->client.host, trouble, consequence);
    pusher->has_complained = true;
}

static void back_off(struct pusher *pusher, const char *trouble)
{
    complain(pusher, trouble, "profiles are queued, and sent when it answers");
    pusher->results[PUSH_RETRIED]++;
    uint32_t pause = pusher->failures < 6 ? 500U << pusher->failures++ : LONGEST_PAUSE_MS;
    send_after(pusher, pause / 2 + arc4random_uniform(pause / 2));
}

/* The answer's body is never logged: a proxy may echo the credentials in it. */
static void on_answer(struct evhttp_request *request, void *context)
{
    struct pusher *pusher = context;
    int status = request ? evhttp_request_get_response_code(request) : 0;
    struct error trouble;
    http_client_describe(&pusher->client, request, &trouble);
    pusher->is_sending = false;
    if (!status || status == 408 || status == 429 || status >= 500) {
        back_off(pusher, trouble.text);
        return;
    }
    bool is_accepted = status / 100 == 2;
    if (!is_accepted)
        complain(pusher, trouble.text,
                 "it refuses the profiles: check the URL, the credentials and the tenant");
    else if (pusher->has_complained)
        log_line("pushing to %s works again", pusher->client.host);
    pusher->has_complained = !is_accepted;
    pusher->failures = 0;
    remove_at(pusher, 0, is_accepted ? PUSH_ACCEPTED : PUSH_REFUSED);
    send_after(pusher, 0);
}

static void send_next(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct pusher *pusher = context;
    while (pusher->queue.count && monotonic_ns() - pusher->queue.items[0].made_at > OLDEST_ACCEPTED)
        remove_at(pusher, 0, PUSH_DROPPED);
    if (!pusher->queue.count)
        return;
    struct error error;
    AUTO_FREE char *credentials = authorization(pusher->options, &error);
    if (!credentials) {
        back_off(pusher, error.text);
        return;
    }
    struct evhttp_request *request = evhttp_request_new(on_answer, pusher);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "application/proto");
    if (*credentials)
        evhttp_add_header(headers, "Authorization", credentials);
    if (pusher->options->tenant)
        evhttp_add_header(headers, "X-Scope-OrgID", pusher->options->tenant);
    evbuffer_add(evhttp_request_get_output_buffer(request), pusher->queue.items[0].body,
                 pusher->queue.items[0].size);
    pusher->is_sending = true;
    if (!http_client_send(&pusher->client, request, EVHTTP_REQ_POST, PUSH_PATH, TIMEOUT_SECONDS) &&
        pusher->is_sending) {
        pusher->is_sending = false;
        back_off(pusher, "no connection");
    }
}

bool pusher_open(struct pusher *pusher, struct event_base *base,
                 const struct agent_options *options, struct error *error)
{
    *pusher = (struct pusher){options};
    if (!options->push_url)
        return true;
    pusher->timer = evtimer_new(base, send_next, pusher);
    AUTO_FREE char *credentials = authorization(options, error);
    return credentials &&
           http_client_open(&pusher->client, base, options->push_url, options->push_ca_file, error);
}

void pusher_close(struct pusher *pusher)
{
    if (pusher->queue.count)
        log_line("%zu push requests were never delivered; --dir keeps profiles in any case",
                 pusher->queue.count);
    http_client_close(&pusher->client);
    if (pusher->timer)
        event_free(pusher->timer);
    vec_foreach (entry, &pusher->queue)
        free(entry->body);
    vec_free(&pusher->queue);
}

void pusher_add(struct pusher *pusher, struct bytes requests)
{
    requests.big_endian = HOST_IS_BIG_ENDIAN;
    for (size_t size; (size = bytes_uint(requests, 0, 4)) && size <= requests.size - 4;
         requests = bytes_from(requests, 4 + size)) {
        vec_push(&pusher->queue,
                 (struct queued_push){memcpy(xcalloc(size, 1), requests.data + 4, size), size,
                                      monotonic_ns()});
        pusher->queued_bytes += size;
    }
    while (pusher->queued_bytes > pusher->options->queue_size &&
           pusher->queue.count > 1U + pusher->is_sending)
        remove_at(pusher, pusher->is_sending, PUSH_DROPPED);
    if (pusher->queue.count && !evtimer_pending(pusher->timer, NULL))
        pusher_hurry(pusher);
}

void pusher_hurry(struct pusher *pusher)
{
    if (pusher->timer && !pusher->is_sending)
        send_after(pusher, 0);
}
