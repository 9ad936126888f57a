/* What libkino-http.so gives: single HTTP requests, and the hashes that check what they bring.
 * Messages give the cause alone, since an address can hold a secret. */
#pragma once /* private to data/hub */

#include "base/files.h"

typedef struct {
    const char *url;
    const char *token; /* or NULL */
    long timeout;      /* in seconds, for a connection and then for each sign of life */
    long from;         /* the first byte that is wanted */
    /* Takes the body, piece by piece, if the status is 2xx; false stops. Without it, only the headers are asked for. */
    bool (*receive)(void *context, long status, const char *bytes, size_t size);
    void *context;
} kino_http_request;

typedef struct {
    long status;
    const char *redirect; /* a whole address, or NULL */
    kino_strings headers; /* name, value, name, value, ... */
} kino_http_response;

typedef struct {
    /* Follows no redirect. Any status is a success. */
    bool (*send)(const kino_http_request *request, kino_arena *arena, kino_http_response *response, kino_error *err);
    /* Of the pieces joined, in lower-case hex. `hash` is "SHA1" or "SHA256". */
    const char *(*digest)(const char *hash, const kino_bytes *pieces, size_t count, kino_arena *arena);
} kino_http_plugin;
