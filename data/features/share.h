/* What the stores of one process have read, kept for each other while kino_share_features lasts. Any thread may call.
 */
#pragma once /* private to data/features */

#include "data/features/store.h"

#include <stdatomic.h>

typedef struct {
    kino_stored_video video; /* without its places */
    size_t scanned;          /* the steps that its fingerprint is of */
} kino_scanned_video;

/* The bytes that all stores together have cached, or NULL if they share nothing. */
atomic_size_t *kino_shared_bytes(void);

/* `key` names the video's files and how they are read. Without it there, `video` stays. */
void kino_recall_video(const char *key, kino_scanned_video *video);
/* Takes over the cached values. */
void kino_share_video(const char *key, kino_scanned_video scanned);
