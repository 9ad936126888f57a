/* Where one stream of features keeps each video. A video is looked up among the names that the files and folders list,
 * so no name can lead out of them. */
#pragma once

#include "data/features/recipe.h"
#include "data/formats/h5.h"
#include "data/formats/pickle.h"
#include "kino/base.h"

#define KINO_DEFAULT_KEY "features"
/* Files of features. A table or a pickle may also be something else, which only its content tells. */
#define KINO_FEATURE_EXTENSIONS ".npy .npz " KINO_H5_EXTENSIONS
#define KINO_PICKLED_EXTENSIONS ".pt .pth " KINO_PICKLE_EXTENSIONS
enum { KINO_MAX_ID_PARTS = 4 };

typedef struct {
    const char *label;        /* "file.h5: video" or "folder/video.npy" */
    kino_h5 *file;            /* NULL for a file of its own, whose path is the label */
    const char *entry;        /* the video's dataset or group in `file` */
    const char *twin;         /* the label of a second place with the same id, or NULL */
    const kino_array *loaded; /* of one of the videos that a .pt or .pkl file holds, or NULL */
    bool transposed;          /* it is stored as [width, time] */
} kino_feature_place;

typedef struct {
    const char *pattern; /* with its root */
    const char *keys;    /* "features|other" */
    kino_names videos;
    KINO_LIST(kino_feature_place) places; /* of each video */
    kino_names short_names;               /* the last parts of longer ids */
    kino_ints short_videos;               /* the video that each stands for, or -1 if several */
    kino_recipe recipe;                   /* of all its files */
} kino_feature_stream;

bool kino_feature_stream_open(const char *root, const char *pattern, const char *keys, kino_arena *arena,
                              kino_feature_stream *stream, kino_error *err);
/* NULL if it is missing. A video may go by the name of its file, "clip.mp4". */
const kino_feature_place *kino_feature_stream_find(const kino_feature_stream *stream, const char *video);

bool kino_names_video_file(const char *name);

/* The first of "a|b" that is among the names, or NULL. */
const char *kino_choose_key(const char *keys, kino_strings names);
