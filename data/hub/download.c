/* The hub's HTTP protocol: asks about a file, downloads or resumes it, and checks its hash. */
#include "base/plugins.h"
#include "base/progress.h"
#include "base/text.h"
#include "data/formats/elements.h"
#include "data/hub/http_plugin.h"
#include "data/hub/steps.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_REDIRECTS = 10, ATTEMPTS = 3, MOST_WAITS = 4, LONGEST_WAIT = 60 /* seconds */ };
enum {
    OK = 200,
    PARTIAL = 206,
    UNAUTHORIZED = 401,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    BAD_RANGE = 416,
    TOO_MANY_REQUESTS = 429
};

static const char *header(const kino_http_response *response, const char *name)
{
    for (size_t i = 0; i < response->headers.count; i += 2)
        if (strcasecmp(response->headers.items[i], name) == 0)
            return response->headers.items[i + 1];
    return NULL;
}

static const char *url_of(const kino_hub_model *model, const char *file)
{
    const char *revision = "";
    for (const char *at = model->revision; *at; at++)
        revision = *at == '/' ? kino_format(model->arena, "%s%%2F", revision)
                              : kino_format(model->arena, "%s%c", revision, *at);
    return kino_format(model->arena, "%s/%s/resolve/%s/%s", model->endpoint, model->name, revision, file);
}

/* Whether the address has the endpoint's scheme, host and port. */
static bool is_at_endpoint(const kino_hub_model *model, const char *url)
{
    const char *slashes = strstr(model->endpoint, "//");
    const size_t length = slashes ? strchrnul(slashes + 2, '/') - model->endpoint : 0;
    return length && strncasecmp(url, model->endpoint, length) == 0 && url[length] == '/';
}

/* A server that limits its rate says how long to wait. If it does not, the wait doubles. */
static bool send_in_turn(const kino_http_plugin *http, const kino_http_request *request, kino_arena *arena,
                         kino_http_response *response, kino_error *err)
{
    for (int waits = 0; http->send(request, arena, response, err); waits++) {
        if (response->status != TOO_MANY_REQUESTS || waits == MOST_WAITS)
            return true;
        const char *asked = header(response, "retry-after");
        const long wanted = asked && isdigit((unsigned char)*asked) ? strtol(asked, NULL, 10) : 1L << waits;
        const unsigned seconds = (unsigned)KINO_MIN(wanted, LONGEST_WAIT);
        kino_note("the hub has too many requests; asking again in %u s", seconds);
        sleep(seconds);
    }
    return false;
}

/* Follows redirects, except past one that already describes the file when that is all that is wanted. */
static bool send(const kino_hub_model *model, kino_http_request request, kino_http_response *response, kino_error *err)
{
    const kino_http_plugin *http = kino_load_plugin("http", err);
    if (!http)
        return kino_fail_at(err, "this build cannot download");
    for (int hops = 0; hops <= MOST_REDIRECTS; hops++) {
        request.token = is_at_endpoint(model, request.url) ? model->token : NULL;
        if (!send_in_turn(http, &request, model->arena, response, err))
            return false;
        if (!response->redirect || (!request.receive && header(response, "x-linked-etag")))
            return true;
        if (kino_starts_with(request.url, "https:") && !kino_starts_with(response->redirect, "https:"))
            return kino_fail(err, "the hub redirects from https to an address without it");
        request.url = response->redirect;
    }
    return kino_fail(err, "the hub redirects more than %d times", MOST_REDIRECTS);
}

static bool refused(const kino_hub_model *model, long status, kino_error *err)
{
    if (status != UNAUTHORIZED && status != FORBIDDEN)
        return kino_fail(err, "the hub answers with status %ld", status);
    return kino_fail(err, "the hub has no such model, or it is private or gated (status %ld); %s", status,
                     model->token ? "check the name and the token" : "check the name, or set HF_TOKEN");
}

/* W/"abc" is abc. */
static const char *bare_tag(const char *tag, kino_arena *arena)
{
    tag += strspn(tag, "W/\"");
    return kino_copy_text(arena, tag, strcspn(tag, "\""));
}

bool kino_hub_ask(const kino_hub_model *model, const char *name, kino_hub_file *file, kino_error *err)
{
    kino_http_response response;
    if (!send(model, (kino_http_request){url_of(model, name), .timeout = model->header_timeout}, &response, err))
        return false;
    const char *commit = header(&response, "x-repo-commit"), *linked = header(&response, "x-linked-etag");
    *file = (kino_hub_file){name, .commit = kino_is_hub_hash(commit) ? commit : NULL};
    if (response.status == NOT_FOUND)
        return true;
    if (response.status != OK && !response.redirect)
        return refused(model, response.status, err);
    const char *tag = linked ? linked : header(&response, "etag");
    const char *size = header(&response, response.redirect ? "x-linked-size" : "content-length");
    file->hash = tag ? bare_tag(tag, model->arena) : NULL;
    file->size = size ? KINO_MAX(strtol(size, NULL, 10), 0) : 0;
    return (file->commit && kino_is_hub_hash(file->hash)) ||
           kino_fail(err, "the server does not give the commit and the hash of %s, as a hub does; check HF_ENDPOINT",
                     name);
}

typedef struct {
    const kino_hub_file *file;
    FILE *stream;
    long size;         /* that the stream holds */
    bool answered;     /* this request has brought some of the body */
    const char *fault; /* of the disk or the server, which another attempt would meet again */
    kino_progress_bar progress;
} download;

static void close_stream(void *stream) { fclose(stream); }

static bool start_over(download *job)
{
    job->size = 0;
    job->fault = ftruncate(fileno(job->stream), 0) == 0 ? NULL : strerror(errno);
    return !job->fault;
}

static bool receive(void *context, long status, const char *bytes, size_t size)
{
    download *job = context;
    if (!job->answered && status != PARTIAL && !start_over(job)) /* the server knows no ranges */
        return false;
    job->answered = true;
    job->size += (long)size;
    if (job->file->size && job->size > job->file->size)
        job->fault = "the hub sends more than it announced";
    else if (fwrite(bytes, 1, size, job->stream) != size || fflush(job->stream) != 0)
        job->fault = strerror(errno);
    kino_progress_show(&job->progress, KINO_MIN(job->size, job->progress.total), "");
    return !job->fault;
}

static bool request_rest(const kino_hub_model *model, download *job, kino_error *err)
{
    const char *url = url_of(model, job->file->name);
    kino_http_response response;
    job->answered = false;
    job->progress = kino_progress_start(job->file->name, job->size, KINO_MAX(job->file->size, 1));
    const bool sent =
        send(model, (kino_http_request){url, NULL, model->download_timeout, job->size, receive, job}, &response, err);
    kino_progress_clear();
    if (job->fault)
        return kino_fail(err, "%s", job->fault);
    /* If there is no rest, the hash tells whether the file is whole. */
    return sent && (response.status == OK || response.status == PARTIAL || response.status == BAD_RANGE ||
                    refused(model, response.status, err));
}

/* A large file is named by its SHA-256, and a small one by Git's SHA-1 of its size and content. */
static bool has_its_hash(const kino_hub_file *file, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_http_plugin *http = kino_load_plugin("http", err);
    kino_bytes pieces[2];
    if (!http || !kino_map_file(path, &scratch, &pieces[1], err))
        return false;
    pieces[0].data = kino_format(&scratch, "blob %zu", pieces[1].size);
    pieces[0].size = strlen(pieces[0].data) + 1;
    const char *found = strlen(file->hash) == KINO_SHA256_DIGITS ? http->digest("SHA256", &pieces[1], 1, &scratch)
                                                                 : http->digest("SHA1", pieces, 2, &scratch);
    return strcmp(found, file->hash) == 0 ||
           kino_fail(err, "the download is damaged: its hash is %s, but the hub gives %s", found, file->hash);
}

bool kino_hub_download(const kino_hub_model *model, const kino_hub_file *file, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    download job = {file, .stream = fopen(path, "abe")};
    if (!job.stream)
        return kino_fail(err, "%s: cannot write: %s", path, strerror(errno));
    kino_defer(&scratch, close_stream, job.stream);
    job.size = ftell(job.stream);
    for (int attempt = 0; attempt < ATTEMPTS && !job.fault; attempt++) {
        const bool resumes = job.size > 0;
        if (!request_rest(model, &job, err))
            continue;
        if (has_its_hash(file, path, err))
            return fsync(fileno(job.stream)) == 0 || kino_fail(err, "%s: cannot write: %s", path, strerror(errno));
        if (!start_over(&job) || !resumes) /* otherwise the fault may lie in the earlier part */
            break;
    }
    if (!job.size || job.fault)
        unlink(path);
    return false;
}
