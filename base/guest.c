/* The host program, and the files that it lends from its memory. */
#include "base/guest.h"

#include "base/crash.h"

#include <pthread.h>
#include <string.h>

static const kino_host_program no_host;
static const kino_host_program *present = &no_host;

void kino_become_guest(const kino_host_program *host) { present = host; }
const kino_host_program *kino_host(void) { return present; }
bool kino_has_host(void) { return present != &no_host; }
bool kino_is_guest(void) { return kino_has_host() && !kino_owns_process(); }

typedef struct lent_file {
    const char *path;
    kino_bytes bytes;
    struct lent_file *older;
} lent_file;

static lent_file *newest;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void take_back(void *file)
{
    pthread_mutex_lock(&turn);
    lent_file **link = &newest;
    while (*link != file)
        link = &(*link)->older;
    *link = (*link)->older;
    pthread_mutex_unlock(&turn);
}

void kino_lend_file(const char *path, const void *bytes, size_t size, kino_arena *arena)
{
    lent_file *file = KINO_NEW(arena, lent_file, 1);
    *file = (lent_file){kino_format(arena, "%s", path), .bytes = {(char *)bytes, size}};
    kino_defer(arena, take_back, file);
    pthread_mutex_lock(&turn);
    file->older = newest;
    newest = file;
    pthread_mutex_unlock(&turn);
}

bool kino_find_lent_file(const char *path, kino_bytes *bytes)
{
    pthread_mutex_lock(&turn);
    const lent_file *file = newest;
    while (file && strcmp(file->path, path) != 0)
        file = file->older;
    if (file && bytes)
        *bytes = file->bytes;
    pthread_mutex_unlock(&turn);
    return file != NULL;
}
