/* The agent's HTTP server: listening, limits, the token, and which route answers. */
#pragma once

#include "agent/agent.h"

struct server {
    struct agent *agent;
    struct evhttp *http;
    struct evconnlistener *listener;
    SSL_CTX *tls;
    bool is_loopback;
    VEC(struct bufferevent *) streams;
    struct event *counter;
    VEC(struct pull *) pulls;
};

/* Logs where it listens. Close the server after a failure too. */
bool server_open(struct server *server, struct agent *agent, struct error *error);
void server_close(struct server *server);
