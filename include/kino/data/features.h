/* The features of a list of videos, [steps, width] each. Opening finds and checks every video and fills the cache;
 * after that nothing changes, so any thread may read. */
#pragma once

#include "kino/base/arena.h"

#include <stdint.h>

typedef struct {
    const char *root;
    /* Joined side by side in this order, and cut to the shortest. Each is a name or a glob under `root`, for HDF5
     * files with a dataset per video or folders with a .npy or .csv file per video. */
    kino_strings streams;
    int width;          /* of all streams together */
    int row_step;       /* step i is row i * row_step */
    size_t cache_bytes; /* videos that do not fit are read from their files each time */
    /* Shared equally among the videos: so much of the start of each is checked at opening, cached or not, and makes
     * the fingerprint. */
    size_t scan_bytes;
} kino_feature_config;

typedef struct kino_features kino_features;

/* The arena closes it. A video is known from here on by its place in `videos`. */
kino_features *kino_features_open(const kino_feature_config *config, kino_strings videos, kino_arena *arena,
                                  kino_error *err);

int kino_features_steps(const kino_features *features, int video);
/* Fills out [count, width] from step `first` on. A value that is not finite is an error. */
bool kino_features_read(const kino_features *features, int video, int first, int count, float *out, kino_error *err);

/* Of the shapes and the scanned values. It does not depend on where or how they are stored, or on the cache. */
uint64_t kino_features_fingerprint(const kino_features *features);
size_t kino_features_cached_bytes(const kino_features *features);
