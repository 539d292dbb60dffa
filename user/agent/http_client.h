/* Requests to one HTTP or HTTPS server, whose certificate is verified. */
#pragma once

#include "base/error.h"

#include <event2/http.h>
#include <openssl/types.h>

struct http_client {
    struct event_base *base;
    struct evdns_base *dns;
    struct evhttp_uri *url;
    char *host;
    SSL_CTX *tls; /* NULL for plain HTTP */
    struct evhttp_connection *connection;
};

/* `ca_file` may be NULL for the system's roots. Close the client after a failure too. */
bool http_client_open(struct http_client *client, struct event_base *base, const char *url,
                      const char *ca_file, struct error *error);
void http_client_close(struct http_client *client);

/*
 * Sends on a new connection, and drops any request still in flight. The request's callback must
 * not call this. `path` follows the URL's own. False if the callback will never come.
 */
bool http_client_send(struct http_client *client, struct evhttp_request *request,
                      enum evhttp_cmd_type method, const char *path, int timeout_seconds);
/* "HTTP 503", or why no answer came. `request` is the callback's, and may be NULL. */
void http_client_describe(const struct http_client *client, struct evhttp_request *request,
                          struct error *description);

/* The file's text without the blanks around it, or NULL with an error that does not quote it. */
char *read_secret(const char *path, struct error *error);
