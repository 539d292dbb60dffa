/* What the agent answers on each path. */
#pragma once

#include "agent/server.h"

void route(struct server *server, struct evhttp_request *request, const char *path);
/* Answers the requests that still wait, as the agent ends. */
void routes_cancel(struct server *server);
void reply_text(struct evhttp_request *request, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
