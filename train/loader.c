/* The thread that fills batches ahead of the steps. */
#include "train/loader.h"

#include "train/batches.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

/* The two semaphores hand the other fields back and forth. */
struct kino_loader {
    kino_setup *setup;
    pthread_t thread;
    sem_t requested, filled;
    kino_batch *batches[3]; /* one runs, one is queued behind it, and one is being filled */
    int turn;
    kino_progress progress;
    bool succeeded;
    _Atomic bool stopping;
    kino_error error;
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) /* a signal cut it short */
        continue;
}

static void *work(void *argument)
{
    kino_loader *loader = argument;
    for (wait_for(&loader->requested); !loader->stopping; wait_for(&loader->requested)) {
        loader->succeeded =
            kino_fill_batch(loader->setup, loader->progress, loader->batches[loader->turn], &loader->error);
        sem_post(&loader->filled);
    }
    return NULL;
}

static void stop(void *argument)
{
    kino_loader *loader = argument;
    loader->stopping = true;
    sem_post(&loader->requested);
    pthread_join(loader->thread, NULL);
}

kino_loader *kino_loader_start(kino_setup *setup, const kino_graph *graph, kino_arena *arena, kino_error *err)
{
    kino_loader *loader = KINO_NEW(arena, kino_loader, 1);
    loader->setup = setup;
    for (size_t i = 0; i < KINO_COUNT(loader->batches); i++)
        loader->batches[i] = kino_batch_new(graph, arena);
    sem_init(&loader->requested, false, 0);
    sem_init(&loader->filled, false, 0);
    const int refusal = pthread_create(&loader->thread, NULL, work, loader);
    if (refusal) {
        kino_set_error(err, KINO_STATUS_FAILED, "cannot start the loading thread: %s", strerror(refusal));
        return NULL;
    }
    kino_defer(arena, stop, loader);
    return loader;
}

void kino_loader_request(kino_loader *loader, kino_progress progress)
{
    loader->turn = (loader->turn + 1) % (int)KINO_COUNT(loader->batches);
    loader->progress = progress;
    sem_post(&loader->requested);
}

kino_batch *kino_loader_await(kino_loader *loader, kino_error *err)
{
    wait_for(&loader->filled);
    if (!loader->succeeded)
        *err = loader->error;
    return loader->succeeded ? loader->batches[loader->turn] : NULL;
}
