/* Lists and watches this node's pods through the API, for as long as the agent runs. */
#pragma once

#include "agent/http_client.h"
#include "agent/pods.h"

struct kubernetes {
    struct http_client client;
    struct pods *pods;
    const char *account;  /* the folder with the token and the CA */
    char *node, *version; /* without a version, the next request lists */
    struct event *timer;
    struct evbuffer *pending;
    bool is_watching, is_in_touch, has_complained;
    unsigned failures;
    uint64_t total_failures;
};

/* Does nothing outside a pod. Without the API it logs once, and keeps trying. */
void kubernetes_start(struct kubernetes *api, struct event_base *base, struct pods *pods,
                      const char *node);
void kubernetes_stop(struct kubernetes *api);
