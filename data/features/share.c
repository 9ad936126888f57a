/* Keeps the videos that one store has read for the process's other stores. */
#include "data/features/share.h"

#include "kino/base.h"

#include <stdlib.h>

static struct share {
    kino_arena arena;
    kino_names keys;
    KINO_LIST(kino_scanned_video) videos; /* as the keys */
    atomic_size_t bytes;
} * share;

static void end_sharing(void *ended)
{
    kino_arena_free(&((struct share *)ended)->arena);
    share = NULL;
}

void kino_share_features(kino_arena *arena)
{
    if (share)
        return;
    share = KINO_NEW(arena, struct share, 1);
    kino_defer(arena, end_sharing, share);
}

atomic_size_t *kino_shared_bytes(void) { return share ? &share->bytes : NULL; }

void kino_recall_video(const char *key, kino_scanned_video *video)
{
#pragma omp critical(kino_feature_share)
    {
        const int known = kino_names_find(&share->keys, key);
        if (known >= 0)
            *video = share->videos.items[known];
    }
}

void kino_share_video(const char *key, kino_scanned_video scanned)
{
#pragma omp critical(kino_feature_share)
    {
        const size_t place = (size_t)kino_names_add(&share->arena, &share->keys, key);
        if (place == share->videos.count)
            KINO_PUSH(&share->arena, &share->videos, (kino_scanned_video){0});
        if (scanned.video.cached)
            kino_defer(&share->arena, free, scanned.video.cached);
        share->videos.items[place] = scanned;
    }
}
