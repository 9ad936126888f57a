/* Where one stream of features keeps each video, and how its rows are read. A video is looked up among the names that
 * the files and folders list, so no name can lead out of them. */
#pragma once

#include "kino/base/names.h"
#include "kino/data/h5.h"

typedef struct kino_feature_place {
    const char *label; /* "file.h5: video" or "folder/video.npy" */
    kino_h5 *file;     /* NULL for a file of its own, whose path is the label */
    const char *key;
    const char *twin; /* the label of a second place with the same name, or NULL */
} kino_feature_place;

typedef struct {
    const char *pattern; /* with its root */
    kino_names videos;
    KINO_LIST(kino_feature_place) places; /* of each video */
} kino_feature_stream;

bool kino_feature_stream_open(const char *root, const char *pattern, kino_arena *arena, kino_feature_stream *stream,
                              kino_error *err);

/* A place that is open for reading. */
typedef struct {
    const kino_feature_place *place;
    kino_array array; /* the shape, and a CSV file's values, since they must be parsed to learn it */
} kino_feature_rows;

bool kino_feature_rows_open(const kino_feature_place *place, kino_arena *arena, kino_feature_rows *rows,
                            kino_error *err);
/* Fills out [range.count, the array's width]. A value that is not finite is an error. */
bool kino_feature_rows_read(const kino_feature_rows *rows, kino_row_range range, float *out, kino_error *err);
