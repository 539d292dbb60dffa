#include "agent/server.h"

#include "agent/routes.h"
#include "base/text.h"
#include "base/units.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#define CONNECTION_LIMIT 64
#define HEADERS_LIMIT (16 * KIB)
#define IDLE_SECONDS 30

static bool is_same_secret(const char *a, const char *b)
{
    unsigned char digests[2][SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)a, strlen(a), digests[0]);
    SHA256((const unsigned char *)b, strlen(b), digests[1]);
    return CRYPTO_memcmp(digests[0], digests[1], SHA256_DIGEST_LENGTH) == 0;
}

/* A browser cannot send a bearer token, so it may give the same as the password of any user. */
static bool is_authorized(const struct server *server, struct evhttp_request *request)
{
    const char *path = server->agent->options->token_file;
    const char *given =
        evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
    struct error error;
    AUTO_FREE char *token = path && given ? read_secret(path, &error) : NULL;
    if (!token)
        return !path;
    if (strncasecmp(given, "Bearer ", 7) == 0)
        return is_same_secret(given + 7, token);
    AUTO_FREE char *decoded = xcalloc(strlen(given) + 1, 1);
    return strncasecmp(given, "Basic ", 6) == 0 &&
           EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)given + 6,
                           (int)strlen(given + 6)) > 0 &&
           strchr(decoded, ':') && is_same_secret(strchr(decoded, ':') + 1, token);
}

/* A web page can point its own name at 127.0.0.1, and would then read the profiles. */
static bool is_rebound(const struct server *server, struct evhttp_request *request)
{
    const char *host = evhttp_request_get_host(request);
    struct in_addr address;
    return server->is_loopback && !server->agent->options->token_file && !server->tls && host &&
           host[0] != '[' && strcasecmp(host, "localhost") != 0 &&
           !inet_pton(AF_INET, host, &address);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Cache-Control", "no-store");
    if (is_rebound(server, request)) {
        reply_text(request, 403, "without --token-file, use the name localhost or an address");
    } else if (path && strcmp(path, "/healthz") != 0 && !is_authorized(server, request)) {
        evhttp_add_header(headers, "WWW-Authenticate", "Basic realm=\"bpfprof\"");
        reply_text(request, 401,
                   "send the token as `Authorization: Bearer TOKEN`, or as a password");
    } else {
        route(server, request, path ? path : "");
    }
}

/* libevent 2.1 does not tell when a connection ends, so the sockets that are still open are
 * counted. */
static void count_connections(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct server *server = context;
    size_t open = 0;
    vec_foreach (stream, &server->streams) {
        bufferevent_event_cb on_event;
        bufferevent_getcb(*stream, NULL, NULL, &on_event, NULL);
        if (on_event)
            server->streams.items[open++] = *stream;
        else
            bufferevent_decref(*stream);
    }
    server->streams.count = open;
    if (open < CONNECTION_LIMIT && server->listener)
        evconnlistener_enable(server->listener);
    if (open)
        evtimer_add(server->counter, (&(struct timeval){0, 200000}));
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct server *server = context;
    struct bufferevent *stream =
        server->tls
            ? bufferevent_openssl_socket_new(base, -1, SSL_new(server->tls),
                                             BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
            : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_incref(stream);
    vec_push(&server->streams, stream);
    /* Further ones wait in the kernel's queue. */
    if (server->streams.count >= CONNECTION_LIMIT)
        evconnlistener_disable(server->listener);
    event_active(server->counter, EV_TIMEOUT, 0);
    return stream;
}

static bool open_tls(struct server *server, const struct agent_options *options,
                     struct error *error)
{
    if (!options->certificate_file)
        return true;
    server->tls = SSL_CTX_new(TLS_server_method());
    SSL_CTX_set_min_proto_version(server->tls, TLS1_2_VERSION);
    return (SSL_CTX_use_certificate_chain_file(server->tls, options->certificate_file) == 1 &&
            SSL_CTX_use_PrivateKey_file(server->tls, options->key_file, SSL_FILETYPE_PEM) == 1) ||
           fail(error, "cannot use %s with %s; give a PEM certificate and its unencrypted key",
                options->certificate_file, options->key_file);
}

static bool listen_on(struct server *server, const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    bool is_bracketed = address[0] == '[';
    AUTO_FREE char *host =
        xstrndup(address + is_bracketed, (size_t)(colon - address) - (is_bracketed ? 2 : 0));
    /* Names are not looked up: a static program cannot rely on that. */
    const char *numeric = !*host ? "0.0.0.0" : strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    struct sockaddr_in6 six = {AF_INET6, htons((uint16_t)strtoul(colon + 1, NULL, 10))};
    struct sockaddr_in four = {AF_INET, six.sin6_port};
    bool is_six = inet_pton(AF_INET6, numeric, &six.sin6_addr) == 1;
    if (!is_six && inet_pton(AF_INET, numeric, &four.sin_addr) != 1)
        return fail(error, "cannot listen on the name %s; give its IP address", host);
    struct sockaddr *bound = is_six ? (struct sockaddr *)&six : (struct sockaddr *)&four;
    socklen_t size = is_six ? sizeof(six) : sizeof(four);
    server->listener =
        evconnlistener_new_bind(server->agent->base, NULL, NULL,
                                LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
                                CONNECTION_LIMIT, bound, (int)size);
    if (!server->listener)
        return fail(error, "cannot listen on %s: %s; give another --listen, or --listen off",
                    address, strerror(errno));
    evhttp_bind_listener(server->http, server->listener);
    getsockname(evconnlistener_get_fd(server->listener), bound, &size);
    server->is_loopback = starts_with(numeric, "127.") || strcmp(numeric, "::1") == 0;
    log_line(is_six ? "listening on %s://[%s]:%d" : "listening on %s://%s:%d",
             server->tls ? "https" : "http", numeric,
             ntohs(is_six ? six.sin6_port : four.sin_port));
    return true;
}

bool server_open(struct server *server, struct agent *agent, struct error *error)
{
    const struct agent_options *options = agent->options;
    *server = (struct server){agent};
    if (!strchr(options->listen, ':'))
        return true;
    AUTO_FREE char *token = options->token_file ? read_secret(options->token_file, error) : NULL;
    if ((options->token_file && !token) || !open_tls(server, options, error))
        return false;
    server->counter = evtimer_new(agent->base, count_connections, server);
    server->http = evhttp_new(agent->base);
    evhttp_set_gencb(server->http, on_request, server);
    evhttp_set_bevcb(server->http, on_connection, server);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(server->http, HEADERS_LIMIT);
    evhttp_set_max_body_size(server->http, 0);
    evhttp_set_timeout(server->http, IDLE_SECONDS);
    return listen_on(server, options->listen, error);
}

void server_close(struct server *server)
{
    routes_cancel(server);
    server->listener = NULL;
    if (server->http) {
        evhttp_free(server->http);
        count_connections(-1, 0, server);
        event_free(server->counter);
    }
    vec_free(&server->streams);
    SSL_CTX_free(server->tls);
}
