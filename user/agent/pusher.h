/* Delivers push requests in order, and holds them while the server is away. */
#pragma once

#include "agent/http_client.h"
#include "agent/options.h"
#include "base/bytes.h"

enum push_result {
    PUSH_ACCEPTED,
    PUSH_RETRIED,
    PUSH_REFUSED,
    PUSH_DROPPED, /* from a full queue, or too old */
    PUSH_RESULTS,
};

struct queued_push {
    void *body;
    size_t size;
    uint64_t made_at;
};

struct pusher {
    const struct agent_options *options;
    struct http_client client;
    VEC(struct queued_push) queue;
    uint64_t queued_bytes;
    struct event *timer;
    bool is_sending, has_complained;
    unsigned failures;
    uint64_t results[PUSH_RESULTS];
};

/* Without --push it does nothing. Close it after a failure too. */
bool pusher_open(struct pusher *pusher, struct event_base *base,
                 const struct agent_options *options, struct error *error);
void pusher_close(struct pusher *pusher);
/* Queues what series_write() wrote. */
void pusher_add(struct pusher *pusher, struct bytes requests);
/* Ends any back-off, for a last try before the agent exits. */
void pusher_hurry(struct pusher *pusher);
