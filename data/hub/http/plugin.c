/* The one caller of libcurl, and of OpenSSL for hashes. */
#include "data/hub/http_plugin.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    CURL *curl;
    const kino_http_request *request;
    char cause[CURL_ERROR_SIZE];
} transfer;

static void close_curl(void *curl) { curl_easy_cleanup(curl); }

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    const transfer *from = context;
    long status = 0;
    curl_easy_getinfo(from->curl, CURLINFO_RESPONSE_CODE, &status);
    return status / 100 != 2 || from->request->receive(from->request->context, status, bytes, one * size) ? one * size
                                                                                                          : 0;
}

static void set_from_environment(CURL *curl, CURLoption option, const char *variable)
{
    const char *value = getenv(variable);
    if (value && *value)
        curl_easy_setopt(curl, option, value);
}

/* libcurl reads the other proxy variables itself, and leaves the certificates' to its caller. The last set wins. */
static void follow_environment(CURL *curl, const char *url)
{
    set_from_environment(curl, CURLOPT_CAPATH, "SSL_CERT_DIR");
    set_from_environment(curl, CURLOPT_CAINFO, "CURL_CA_BUNDLE");
    set_from_environment(curl, CURLOPT_CAINFO, "REQUESTS_CA_BUNDLE");
    set_from_environment(curl, CURLOPT_CAINFO, "SSL_CERT_FILE");
    if (strncmp(url, "http:", strlen("http:")) == 0 && !getenv("http_proxy"))
        set_from_environment(curl, CURLOPT_PROXY, "HTTP_PROXY");
}

static void prepare(transfer *job, kino_arena *arena)
{
    const kino_http_request *request = job->request;
    CURL *curl = job->curl;
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "kino");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, job->cause);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, request->timeout);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, request->timeout);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)!request->receive);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, job);
    if (request->from)
        curl_easy_setopt(curl, CURLOPT_RANGE, kino_format(arena, "%ld-", request->from));
    if (request->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request->token);
    }
    follow_environment(curl, request->url);
}

static bool send_request(const kino_http_request *request, kino_arena *arena, kino_http_response *response,
                         kino_error *err)
{
    transfer job = {curl_easy_init(), request, ""};
    if (!job.curl)
        return kino_fail(err, "libcurl cannot start");
    KINO_SCOPED_ARENA(scratch);
    kino_defer(&scratch, close_curl, job.curl);
    prepare(&job, &scratch);
    const CURLcode outcome = curl_easy_perform(job.curl);
    if (outcome != CURLE_OK)
        return kino_fail(err, "%s", *job.cause ? job.cause : curl_easy_strerror(outcome));

    *response = (kino_http_response){0};
    const char *redirect = NULL;
    curl_easy_getinfo(job.curl, CURLINFO_RESPONSE_CODE, &response->status);
    curl_easy_getinfo(job.curl, CURLINFO_REDIRECT_URL, &redirect);
    response->redirect = redirect ? kino_format(arena, "%s", redirect) : NULL;
    for (struct curl_header *header = NULL; (header = curl_easy_nextheader(job.curl, CURLH_HEADER, -1, header));) {
        KINO_PUSH(arena, &response->headers, kino_format(arena, "%s", header->name));
        KINO_PUSH(arena, &response->headers, kino_format(arena, "%s", header->value));
    }
    return true;
}

static const char *digest(const char *hash, const kino_bytes *pieces, size_t count, kino_arena *arena)
{
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    if (state && EVP_DigestInit(state, EVP_get_digestbyname(hash))) {
        for (size_t i = 0; i < count; i++)
            EVP_DigestUpdate(state, pieces[i].data, pieces[i].size);
        EVP_DigestFinal(state, bytes, &size);
    }
    EVP_MD_CTX_free(state);
    const char *hex = "";
    for (unsigned i = 0; i < size; i++)
        hex = kino_format(arena, "%s%02x", hex, bytes[i]);
    return hex;
}

const kino_http_plugin kino_http = {send_request, digest};
