/* Against two servers on loopback: a hub, and the store to which it may redirect. */
#include "app/extract/extractor.h"
#include "data/hub/hub.h"
#include "support/support.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#define CONTENT "The quick brown fox jumps over the lazy dog"
#define SHA256 "d7a8fbb307d7809469ca9abcb0082e4f8d5651e46d3cdb762d02d0bf37c9e592"
#define GIT_SHA1 "ff3bb63948b4b24796d2acd259915f2a9d972638"
#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define MODEL "home/hub/models--us--net/"

typedef struct {
    int socket, port;
    pthread_t thread;
    atomic_int requests, downloads, with_token, resumed_at;
} server;

static server hub, store;

/* What the servers do; set between requests. */
static struct {
    const char *file, *content, *hash, *commit, *location;
    int status, broken_downloads, refusals; /* the last: so many requests get the status 429 */
    int config_status;
    bool redirects, ignores_ranges, stalls;
} mock;

static void send_content(server *self, int client, const char *request)
{
    const char *range = strstr(request, "Range: bytes=");
    const int size = (int)strlen(mock.content);
    const int from = range && !mock.ignores_ranges ? (int)strtol(strchr(range, '=') + 1, NULL, 10) : 0;
    const bool get = *request == 'G';
    self->downloads += get;
    self->resumed_at = from;
    if (from >= size) {
        dprintf(client, "HTTP/1.1 416 No\r\nContent-Length: 0\r\n\r\n");
        return;
    }
    const int sent = !get ? 0 : mock.broken_downloads-- > 0 ? 5 : size;
    dprintf(client, "HTTP/1.1 %d OK\r\nContent-Length: %d\r\nETag: W/\"%s\"\r\nX-Repo-Commit: %s\r\n", from ? 206 : 200,
            size - from, self == &hub ? mock.hash : "other", mock.commit);
    if (from)
        dprintf(client, "Content-Range: bytes %d-%d/%d\r\n", from, size - 1, size);
    dprintf(client, "\r\n%.*s", sent, mock.content + from);
}

static void answer(server *self, int client)
{
    char request[4096] = "";
    for (size_t size = 0; !strstr(request, "\r\n\r\n") && read(client, request + size, 1) == 1;)
        size++;
    self->requests++;
    self->with_token += strstr(request, "Authorization: Bearer secret\r\n") != NULL;
    if (mock.stalls)
        recv(client, request, 1, 0); /* until the client gives up */
    else if (mock.refusals-- > 0)
        dprintf(client, "HTTP/1.1 429 Wait\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n");
    else if (mock.config_status && strstr(request, "config.json"))
        dprintf(client, "HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n", mock.config_status);
    else if (mock.status || !strstr(request, mock.file))
        dprintf(client, "HTTP/1.1 %d No\r\nContent-Length: 2\r\n\r\n%s", mock.status ? mock.status : 404,
                *request == 'G' ? "no" : "");
    else if (mock.location)
        dprintf(client, "HTTP/1.1 307 Go\r\nContent-Length: 0\r\nLocation: %s\r\n\r\n", mock.location);
    else if (mock.redirects && self == &hub)
        dprintf(client,
                "HTTP/1.1 302 Go\r\nContent-Length: 0\r\nLocation: http://127.0.0.1:%d%s\r\nX-Repo-Commit: %s\r\n"
                "X-Linked-ETag: \"%s\"\r\nX-Linked-Size: %zu\r\n\r\n",
                store.port, mock.file, mock.commit, mock.hash, strlen(CONTENT));
    else
        send_content(self, client, request);
}

static void *serve(void *context)
{
    server *self = context;
    for (int client; (client = accept(self->socket, NULL, NULL)) >= 0; close(client))
        answer(self, client);
    return NULL;
}

static void stop(void *context)
{
    server *self = context;
    shutdown(self->socket, SHUT_RDWR);
    pthread_join(self->thread, NULL);
    close(self->socket);
}

static void start(server *self)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    *self = (server){.socket = socket(AF_INET, SOCK_STREAM, 0)};
    assert_int_equal(bind(self->socket, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(self->socket, 8), 0);
    getsockname(self->socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    self->port = ntohs(address.sin_port);
    pthread_create(&self->thread, NULL, serve, self);
    kino_defer(arena, stop, self);
}

/* With nothing of the user's environment, so that no test meets the real hub, a proxy, a token or a cache. */
static void begin(void)
{
    if (!kino_exists(BUILD_FOLDER "/libkino-http.so"))
        skip();
    mock = (__typeof__(mock)){"/us/net/resolve/main/model.safetensors", CONTENT, SHA256, .commit = COMMIT};
    signal(SIGPIPE, SIG_IGN);
    start(&hub);
    start(&store);
    clearenv();
    setenv("HOME", scratch_path("user"), true);
    setenv("HF_HOME", scratch_path("home"), true);
    setenv("HF_ENDPOINT", kino_format(arena, "http://127.0.0.1:%d/", hub.port), true);
}

static const char *path;
static bool fetch(const char *name) { return kino_find_weights(name, arena, &path, &err); }

static void assert_fetched(const char *name)
{
    assert_ok(fetch(name));
    assert_string_equal(file_text(path), CONTENT);
}

TEST(the_cache_has_the_layout_of_huggingface_hub)
{
    begin();
    assert_fetched("us/net");
    assert_string_equal(path, scratch_path(MODEL "snapshots/" COMMIT "/model.safetensors"));
    char target[256] = "";
    assert_true(readlink(path, target, sizeof target - 1) > 0);
    assert_string_equal(target, "../../blobs/" SHA256);
    assert_string_equal(file_text(scratch_path(MODEL "refs/main")), COMMIT);
    assert_fetched("us/net");
    mock.commit = GIT_SHA1; /* a later commit with the same file */
    assert_fetched("us/net");
    assert_string_equal(file_text(scratch_path(MODEL "refs/main")), GIT_SHA1);
    assert_int_equal(hub.downloads, 1);
}

TEST(a_cached_model_needs_no_hub)
{
    begin();
    scratch_file(MODEL "refs/main", COMMIT);
    scratch_file(MODEL "snapshots/" COMMIT "/pytorch_model.bin", CONTENT);
    assert_fetched("us/net");
    mock.status = 503;
    assert_fetched("us/net");
    mock.stalls = true;
    setenv("HF_HUB_ETAG_TIMEOUT", "1", true);
    assert_fetched("us/net");
    assert_fetched("us/net@" COMMIT);
    setenv("HF_HUB_OFFLINE", "True", true);
    assert_fetched("us/net");
    assert_fails(fetch("us/other"), "HF_HUB_OFFLINE is set");
    assert_int_equal(hub.requests, 3);
    assert_int_equal(hub.downloads, 0);
}

TEST(the_token_stays_at_the_endpoint)
{
    begin();
    mock.redirects = true;
    scratch_file("home/token", " secret\r\n");
    assert_fetched("us/net");
    assert_int_equal(hub.with_token, 2);
    assert_int_equal(store.downloads, 1);
    assert_int_equal(store.with_token, 0);

    setenv("HF_TOKEN", "another", true);
    assert_fetched("us/net");
    setenv("HF_TOKEN", "secret", true);
    assert_fetched("us/net");
    setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", true);
    assert_fetched("us/net");
    assert_int_equal(hub.with_token, 3);
}

TEST(variables_move_the_cache)
{
    begin();
    const char *steps[][3] = {{"HF_HOME", "~/a", "user/a/hub/"},
                              {"HF_HUB_CACHE", "${HOME}/b", "user/b/"},
                              {"XDG_CACHE_HOME", "$HOME/c", "user/c/huggingface/hub/"},
                              {"OTHER", "", "user/.cache/huggingface/hub/"}};
    for (size_t i = 0; i < KINO_COUNT(steps); i++) {
        setenv(steps[i][0], steps[i][1], true);
        assert_fetched("us/net");
        assert_contains(path, kino_format(arena, "%smodels--us--net/", scratch_path(steps[i][2])));
        unsetenv(steps[i][0]);
    }
}

TEST(a_proxy_is_used)
{
    begin();
    setenv("HTTP_PROXY", kino_format(arena, "http://127.0.0.1:%d", store.port), true);
    mock.status = 502;
    assert_fails(fetch("us/net"), "status 502");
    setenv("NO_PROXY", "127.0.0.1", true);
    assert_fails(fetch("us/net"), "status 502");
    assert_int_equal(store.requests, 1);
    assert_int_equal(hub.requests, 1);
}

TEST(other_files_and_revisions_are_found)
{
    begin();
    mock.file = "/us/net/resolve/main/pytorch_model.bin";
    setenv("HF_HUB_DISABLE_SYMLINKS", "1", true);
    assert_fetched("us/net");
    assert_false(kino_exists(scratch_path(MODEL "blobs/" SHA256)));
    mock.file = "/us/net/resolve/refs%2Fpr%2F1/merges.txt";
    mock.hash = GIT_SHA1;
    assert_ok(kino_find_pretrained("us/net@refs/pr/1", "merges.txt", arena, &path, &err));
    assert_string_equal(file_text(path), CONTENT);
    assert_string_equal(file_text(scratch_path(MODEL "refs/refs/pr/1")), COMMIT);
}

TEST(a_broken_download_resumes)
{
    begin();
    mock.broken_downloads = 4;
    assert_fails(fetch("us/net"), "model.safetensors");
    assert_string_equal(file_text(scratch_path(MODEL "blobs/" SHA256 ".incomplete")), "The quick brown");
    assert_fetched("us/net");
    assert_int_equal(hub.resumed_at, 20);
}

TEST(any_beginning_ends_in_the_right_file)
{
    begin();
    const char *beginnings[] = {"The quick", "garbage", CONTENT, CONTENT " and more"};
    for (size_t i = 0; i < 2 * KINO_COUNT(beginnings); i++) {
        mock.ignores_ranges = i % 2;
        unlink(scratch_path(MODEL "blobs/" SHA256));
        scratch_file(MODEL "blobs/" SHA256 ".incomplete", beginnings[i / 2]);
        assert_fetched("us/net");
    }
}

TEST(a_wrong_download_is_not_kept)
{
    begin();
    mock.content = "The quick brown fox jumps over the lazy cat";
    assert_fails(fetch("us/net"), "the download is damaged");
    mock.content = CONTENT "s";
    mock.redirects = true;
    assert_fails(fetch("us/net"), "more than it announced");
    kino_strings blobs;
    assert_ok(kino_list_folder(scratch_path(MODEL "blobs"), arena, &blobs, &err));
    assert_int_equal(blobs.count, 0);
    assert_false(kino_exists(scratch_path(MODEL "refs/main")));
}

TEST(nothing_leads_out_of_the_cache)
{
    begin();
    const char *names[] = {"",          "net",         "us/..",    "../absent", "a/b/c",
                           "us--x/net", "us/net@../x", "us/net?x", "us/net.pth"};
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        assert_fails(kino_find_pretrained(names[i], "a", arena, &path, &err), "no such file or folder");
    assert_int_equal(hub.requests, 0);
    mock.hash = "../../x";
    assert_fails(fetch("us/net"), "does not give the commit and the hash");
    mock.hash = SHA256;
    mock.commit = "../../x";
    assert_fails(fetch("us/net"), "does not give the commit and the hash");
    mock.location = kino_format(arena, "file://%s", scratch_file("own", CONTENT));
    assert_fails(fetch("us/net"), "\"file\"");
    mock.location = mock.file;
    assert_fails(fetch("us/net"), "redirects more than");
    assert_false(kino_exists(scratch_path("home")));
}

TEST(refusals_are_explained)
{
    begin();
    assert_fails(fetch("us/other"), "us/other: is no folder; as a model's name: the hub has no such model");
    mock.status = 401;
    assert_fails(fetch("us/net"), "set HF_TOKEN");
}

static void *fetch_aside(void *succeeded)
{
    KINO_SCOPED_ARENA(own);
    kino_error error;
    const char *found;
    *(bool *)succeeded = kino_find_weights("us/net", &own, &found, &error);
    return NULL;
}

TEST(two_fetchers_download_once)
{
    begin();
    FILE *held = fopen(scratch_file("home/hub/.locks/models--us--net/" SHA256 ".lock", ""), "ae");
    assert_int_equal(flock(fileno(held), LOCK_EX), 0);
    pthread_t threads[2];
    bool succeeded[2];
    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], NULL, fetch_aside, &succeeded[i]);
        while (hub.requests <= i)
            usleep(1000);
    }
    assert_int_equal(hub.downloads, 0);
    fclose(held);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_true(succeeded[0] && succeeded[1]);
    assert_int_equal(hub.downloads, 1);
}

TEST(a_folder_gives_its_weights)
{
    begin();
    scratch_file("net/notes.txt", "");
    assert_fails(fetch(scratch_path("net")), "has no file of weights");
    const char *only = scratch_file("net/googlenet.pth", CONTENT), *merges = scratch_file("net/merges.txt", "");
    assert_fetched(scratch_path("net"));
    scratch_file("net/other.pt", "");
    assert_fails(fetch(scratch_path("net")), "such as googlenet.pth and other.pt");
    assert_fetched(only);
    scratch_file("net/model.safetensors", CONTENT);
    assert_fetched(scratch_path("net"));
    assert_ok(kino_find_pretrained(only, "merges.txt.gz merges.txt", arena, &path, &err));
    assert_string_equal(path, merges);
    assert_int_equal(hub.requests, 0);
}

TEST(the_config_joins_the_weights)
{
    begin();
    kino_model_files files;
    assert_fetched("us/net");
    assert_ok(kino_find_model_config("us/net", arena, &files, &err));
    assert_null(files.config);
    mock.file = "/us/net/resolve/main/config.json";
    mock.hash = GIT_SHA1;
    mock.content = "The quick brown fox jumps over the lazy cat";
    assert_fails(kino_find_model_config("us/net", arena, &files, &err), "config.json: the download is damaged");
    mock.content = CONTENT;
    assert_ok(kino_find_model_config("us/net", arena, &files, &err));
    assert_string_equal(files.config, scratch_path(MODEL "snapshots/" COMMIT "/config.json"));
    assert_ok(kino_find_model_config(scratch_file(MODEL "snapshots/" COMMIT "/mine.pth", ""), arena, &files, &err));
    assert_null(files.config);
}

TEST(only_a_404_lets_weights_go_without_their_config)
{
    begin();
    kino_model_files files;
    assert_fetched("us/net");
    mock.config_status = 500;
    assert_fails(kino_find_model_config("us/net", arena, &files, &err), "config.json: the hub answers with status 500");
    setenv("HF_HUB_OFFLINE", "1", true);
    assert_fails(kino_find_model_config("us/net", arena, &files, &err), "config.json: HF_HUB_OFFLINE is set");
    unsetenv("HF_HUB_OFFLINE");
    mock.config_status = 404;
    assert_ok(kino_find_model_config("us/net", arena, &files, &err));
    setenv("HF_HUB_OFFLINE", "1", true);
    assert_ok(kino_find_model_config("us/net", arena, &files, &err));
}

TEST(too_many_requests_are_sent_again)
{
    begin();
    mock.refusals = 5;
    assert_fails(fetch("us/net"), "status 429");
    mock.refusals = 4;
    assert_fetched("us/net");
}

TEST(another_architecture_is_refused_before_its_download)
{
    begin();
    scratch_file(MODEL "snapshots/" COMMIT "/config.json", "{\"model_type\": \"vit\"}");
    const char *const recipes[] = {"resnet50", "clip", "dinov2", "googlenet"};
    for (size_t i = 0; i < KINO_COUNT(recipes); i++) {
        const kino_recipe recipe = {recipes[i], "us/net"};
        assert_fails(kino_extractor_open(recipe, kino_cpu(KINO_BASELINE), arena, &err), "model_type: is \"vit\"");
    }
    assert_int_equal(hub.downloads, 0);
}

RUN_TESTS(CASE(the_cache_has_the_layout_of_huggingface_hub), CASE(a_cached_model_needs_no_hub),
          CASE(the_token_stays_at_the_endpoint), CASE(variables_move_the_cache), CASE(a_proxy_is_used),
          CASE(other_files_and_revisions_are_found), CASE(a_broken_download_resumes),
          CASE(any_beginning_ends_in_the_right_file), CASE(a_wrong_download_is_not_kept),
          CASE(nothing_leads_out_of_the_cache), CASE(refusals_are_explained), CASE(two_fetchers_download_once),
          CASE(a_folder_gives_its_weights), CASE(the_config_joins_the_weights),
          CASE(only_a_404_lets_weights_go_without_their_config), CASE(too_many_requests_are_sent_again),
          CASE(another_architecture_is_refused_before_its_download))
