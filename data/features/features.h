/* The features of a list of videos (or of queries), [steps, width] each. Opening finds and checks every video and fills
 * the cache; after that nothing changes, so any thread may read. docs/data.md describes the layouts. */
#pragma once

#include "data/features/recipe.h"
#include "data/formats/array.h"

#include <stdint.h>

typedef struct {
    const char *name;
    int width;
} kino_named_stream;

typedef struct {
    const char *root;
    /* Joined side by side in this order, and cut to the shortest. Each is a name or a glob under `root`, for HDF5
     * files with a dataset or a group per video, or folders with a .npy, .npz, .csv, .pt, .pkl or HDF5 file per video.
     */
    kino_strings streams;
    int width;          /* of all streams together; 0 takes the first video's */
    int row_step;       /* step i is row i * row_step; 0 is the same as 1 */
    size_t cache_bytes; /* videos that do not fit are read from their files each time */
    /* Shared equally among the videos: so much of the start of each is checked at opening, cached or not, and makes
     * the fingerprint. */
    size_t scan_bytes;
    /* Which array of a video's group or file: the first that it has of "last_hidden_state|features". NULL or "" is
     * "features". A file with only one array needs no key. */
    const char *key;
    bool transposed; /* every array is stored as [width, time]; the option is data.transposed */
    bool of_queries; /* its entries are queries, which a message then calls so */
    bool unit_rows;  /* divides each row of each stream by its L2 norm + 1e-5 */
    /* For images: 255 for bytes, or 1. Values are checked against it, and divided by it. */
    int white;
    /* For one pass over a huge dump: opening only finds the videos, each is checked when kino_features_load reads it,
     * and there are no steps, cache or fingerprint to ask for. */
    bool lazy;
    /* If there are any, the streams must be as many as these and each as wide, so that no two can change places. */
    KINO_LIST(kino_named_stream) named;
    kino_recipes *recipes; /* that must admit the features' own; may be NULL */
} kino_feature_config;

typedef struct kino_features kino_features;

/* The id of every video in the first stream. No values are read. */
bool kino_features_list(const kino_feature_config *config, kino_arena *arena, kino_strings *videos, kino_error *err);

/* Appends those of `videos` that the first stream lacks. */
bool kino_features_missing(const kino_feature_config *config, kino_strings videos, kino_arena *arena,
                           kino_strings *missing, kino_error *err);

/* The arena closes it. A video is known from here on by its place in `videos`. Its name is its id, such as
 * "1/1_1_Y", or the id's last part; an id lacks the extensions of "clip.mp4.hdf5". */
kino_features *kino_features_open(const kino_feature_config *config, kino_strings videos, kino_arena *arena,
                                  kino_error *err);
/* Until the arena is freed, a video that one store has read serves every later store of the process and of its forks,
 * and they share one cache. The files must not change meanwhile, and those stores must be closed first. */
void kino_share_features(kino_arena *arena);
/* One video, whose floats [steps, ...] stay the caller's. */
kino_features *kino_features_of(const kino_array *video, kino_arena *arena);

int kino_features_width(const kino_features *features);
/* The axes of one step, channels last: [9, 512] or [64, 64, 3]. A stored [3840, 3, 3], whose last two axes alone are
 * equal, has its channels first and is turned into [3, 3, 3840]. Joined streams give [width]. */
kino_array kino_features_step_shape(const kino_features *features);

int kino_features_steps(const kino_features *features, int video);
/* The same for any store, lazy or not. */
bool kino_features_measure(const kino_features *features, int video, int *steps, kino_error *err);
/* Fills out [count, width] from step `first` on. A value that is not finite is an error. */
bool kino_features_read(const kino_features *features, int video, int first, int count, float *out, kino_error *err);
/* [steps, width] if the cache holds the video, else NULL. */
const float *kino_features_cached(const kino_features *features, int video);
/* A whole video as floats: [steps, the axes of a step]. */
bool kino_features_load(const kino_features *features, int video, kino_arena *arena, kino_array *out, kino_error *err);

/* Where the steps lie in the video, by its first stream. `rows` is 0 unless `kino extract` wrote that. */
bool kino_features_times(const kino_features *features, int video, kino_arena *arena, kino_row_times *times,
                         kino_error *err);

/* Of the shapes and the scanned values. It does not depend on where or how they are stored, or on the cache. */
uint64_t kino_features_fingerprint(const kino_features *features);
/* 0 while features are shared, since the one cache then keeps to `cache_bytes` as a whole. */
size_t kino_features_cached_bytes(const kino_features *features);

/* What `unit_rows` does, for features from elsewhere. */
void kino_unit_features(float *values, size_t rows, size_t width);
