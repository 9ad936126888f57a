/* A store of features. open.c finds its videos, video.c reads one of them, scan.c checks and caches them all, and
 * features.c hands them out. */
#pragma once /* private to data/features */

#include "data/features/features.h"
#include "data/features/rows.h"

#include <stdatomic.h>

typedef struct {
    const kino_feature_place **places; /* one per stream */
    int steps;
    float *cached; /* [steps, width] from malloc, or NULL */
    uint64_t fingerprint;
    uint64_t head;   /* kino_rows_head */
    uint64_t sketch; /* kino_rows_sketch */
    bool is_uneven;  /* its streams differ by more rows than their ends explain */
} kino_stored_video;

struct kino_features {
    size_t stream_count, width, row_step;
    const char *keys;
    bool of_queries, unit_rows, average_rows, timed;
    int white;
    const kino_named_stream *named; /* or NULL */
    kino_array step_shape;          /* of the first video, and so of all */
    const char *width_origin;
    kino_feature_stream first_stream;
    kino_stored_video *videos;
    size_t video_count;
    atomic_size_t cached_bytes;
    bool shared; /* what is cached then belongs to the share */
};

/* A video's streams, open and checked against each other. */
typedef struct {
    kino_feature_rows *streams;
    size_t steps;
    kino_array step_shape;
    const kino_feature_rows *shortest, *longest;
} kino_video_streams;

bool kino_open_streams(const kino_features *features, const kino_stored_video *stored, kino_arena *arena,
                       kino_video_streams *video, kino_error *err);
/* Is false, and says that the video's streams have different rates. */
bool kino_fail_uneven_streams(const kino_video_streams *video, kino_error *err);
/* Fills out [count, width]. */
bool kino_read_steps(const kino_features *features, const kino_video_streams *video, size_t first, size_t count,
                     float *out, kino_error *err);

/* Fails if the stream is NAME.h5, and the folder NAME has newer and other features of its videos. */
bool kino_check_packed_is_current(const kino_feature_stream *packed, kino_error *err);

/* The digest of `size` values of a video of so many steps; 0 if they are all one number. */
uint64_t kino_digest_values(size_t steps, const float *values, size_t size);

/* Gives each video its steps and its fingerprint, and caches those that fit. */
bool kino_scan_features(kino_features *features, const kino_feature_config *config, kino_error *err);
