/* The features of a list of videos (or of queries), [steps, width] each. Opening finds and checks every video and fills
 * the cache; after that nothing changes, so any thread may read. docs/data.md describes the layouts. */
#pragma once

#include "kino/base.h"

typedef struct {
    const char *name;
    int width;
} kino_named_stream;

typedef struct {
    const char *root;
    /* Joined side by side in this order, and cut to the shortest. Each is a name or a glob under `root`, for HDF5
     * files with a dataset or a group per video, or folders with a .npy, .npz, .csv, .pt, .pkl or HDF5 file per
     * video. */
    kino_strings streams;
    int width;          /* of all streams together; 0 takes the first video's */
    int row_step;       /* step i is row i * row_step; 0 is the same as 1 */
    bool average_rows;  /* or else the mean of the rows from that one up to the next step's */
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
    struct kino_recipes *recipes; /* that must admit the features' own; may be NULL */
} kino_feature_config;

typedef struct kino_features kino_features;

/* The id of every video in the first stream. No values are read. */
bool kino_features_list(const kino_feature_config *config, kino_arena *arena, kino_strings *videos, kino_error *err);

/* The arena closes it. A video is known from here on by its place in `videos`. Its name is its id, such as
 * "1/1_1_Y", or the id's last part; an id lacks the extensions of "clip.mp4.hdf5". */
kino_features *kino_features_open(const kino_feature_config *config, kino_strings videos, kino_arena *arena,
                                  kino_error *err);

int kino_features_width(const kino_features *features);
/* The size of one axis of a step, such as 9 and 512 for regions; 0 past the last. Their product is the width. */
int kino_features_axis(const kino_features *features, int axis);
int kino_features_steps(const kino_features *features, int video);
/* Fills out [count, width] from step `first` on. A value that is not finite is an error. */
bool kino_features_read(const kino_features *features, int video, int first, int count, float *out, kino_error *err);
/* Of the shapes and the scanned values. It does not depend on where or how they are stored, or on the cache. */
uint64_t kino_features_fingerprint(const kino_features *features);

/* The rows of one video or query: in memory, or else in a store. */
typedef struct {
    const float *values; /* [count, width], or NULL */
    const kino_features *store;
    int number; /* in the store */
    int count, width;
    /* [2, width] or NULL: kino_read_rows takes the first row off the values, and multiplies them by the second. */
    const float *standard;
} kino_rows;

kino_rows kino_rows_of(const kino_features *features, int video);
/* Fills out [count, width] from row `first` on. */
bool kino_copy_rows(const kino_rows *rows, int first, int count, float *out, kino_error *err);
/* The same without a copy, where the rows are in memory and stay as they are. NULL after a failure. */
const float *kino_read_rows(const kino_rows *rows, int first, int count, kino_arena *arena, kino_error *err);
