#include "agent/http_client.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <event2/bufferevent_ssl.h>
#include <event2/dns.h>
#include <openssl/ssl.h>

#define BODY_LIMIT (64 * MIB)
#define HEADERS_LIMIT (64 * KIB)

bool http_client_open(struct http_client *client, struct event_base *base, const char *url,
                      const char *ca_file, struct error *error)
{
    *client = (struct http_client){base, .url = evhttp_uri_parse(url)};
    const char *scheme = client->url ? evhttp_uri_get_scheme(client->url) : NULL;
    const char *host = scheme ? evhttp_uri_get_host(client->url) : NULL;
    /* The URL is never quoted: it may hold a password. */
    if (!host || !*host || (strcasecmp(scheme, "http") != 0 && strcasecmp(scheme, "https") != 0))
        return fail(error,
                    "the server's URL is not valid; write it as http://HOST:PORT or https://HOST");
    if (evhttp_uri_get_userinfo(client->url))
        return fail(error, "every user can read credentials in a URL; put USER:PASSWORD in a file, "
                           "and give --push-basic-file");
    client->host = host[0] == '[' ? xstrndup(host + 1, strlen(host) - 2) : xstrdup(host);
    client->dns = evdns_base_new(base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    evdns_base_resolv_conf_parse(client->dns, DNS_OPTIONS_ALL, "/etc/resolv.conf");
    if (strcasecmp(scheme, "http") == 0)
        return true;
    client->tls = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_verify(client->tls, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_min_proto_version(client->tls, TLS1_2_VERSION);
    if (!ca_file)
        return SSL_CTX_set_default_verify_paths(client->tls);
    return SSL_CTX_load_verify_file(client->tls, ca_file) ||
           fail(error, "%s holds no CA certificate; give a readable PEM file", ca_file);
}

void http_client_close(struct http_client *client)
{
    if (client->connection)
        evhttp_connection_free(client->connection);
    if (client->dns)
        evdns_base_free(client->dns, 0);
    if (client->url)
        evhttp_uri_free(client->url);
    SSL_CTX_free(client->tls);
    free(client->host);
}

static struct bufferevent *open_tls(const struct http_client *client)
{
    SSL *session = SSL_new(client->tls);
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), client->host)) {
        SSL_set1_host(session, client->host);
        SSL_set_tlsext_host_name(session, client->host);
    }
    struct bufferevent *stream =
        bufferevent_openssl_socket_new(client->base, -1, session, BUFFEREVENT_SSL_CONNECTING,
                                       BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
    bufferevent_openssl_set_allow_dirty_shutdown(stream, 1);
    return stream;
}

bool http_client_send(struct http_client *client, struct evhttp_request *request,
                      enum evhttp_cmd_type method, const char *path, int timeout_seconds)
{
    if (client->connection)
        evhttp_connection_free(client->connection);
    int stated_port = evhttp_uri_get_port(client->url);
    int port = stated_port > 0 ? stated_port : client->tls ? 443 : 80;
    client->connection = evhttp_connection_base_bufferevent_new(
        client->base, client->dns, client->tls ? open_tls(client) : NULL, client->host,
        (uint16_t)port);
    evhttp_connection_set_timeout(client->connection, timeout_seconds);
    evhttp_connection_set_max_body_size(client->connection, BODY_LIMIT);
    evhttp_connection_set_max_headers_size(client->connection, HEADERS_LIMIT);

    const char *name = evhttp_uri_get_host(client->url), *prefix = evhttp_uri_get_path(client->url);
    AUTO_FREE char *host = stated_port > 0 ? xasprintf("%s:%d", name, port) : xstrdup(name);
    AUTO_FREE char *target =
        ends_with(prefix, path)
            ? xstrdup(prefix)
            : xasprintf("%.*s%s", (int)strlen(prefix) - ends_with(prefix, "/"), prefix, path);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Host", host);
    evhttp_add_header(headers, "User-Agent", "bpfprof/" VERSION);
    evhttp_add_header(headers, "Connection", "close");
    return evhttp_make_request(client->connection, request, method, target) == 0;
}

void http_client_describe(const struct http_client *client, struct evhttp_request *request,
                          struct error *description)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(client->connection);
    if (request && evhttp_request_get_response_code(request))
        error_format(description, "HTTP %d", evhttp_request_get_response_code(request));
    else if (client->tls && bufferevent_get_openssl_error(stream))
        error_format(description,
                     "TLS failed: is its certificate for this name, from a trusted CA?");
    else
        error_format(description, "no answer");
}

char *read_secret(const char *path, struct error *error)
{
    AUTO_FREE char *text = read_text_file(path, NULL);
    if (!text) {
        error_format(error, "cannot read %s: %s; check the path", path, strerror(errno));
        return NULL;
    }
    const char *start = text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0),
               *end = text + strlen(text);
    start += strspn(start, " \t\r\n");
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    if (end > start && text_is_printable(start, (size_t)(end - start)))
        return xstrndup(start, (size_t)(end - start));
    error_format(error, "%s is empty or has several lines; put just the secret in it", path);
    return NULL;
}
