/* The features that a user names on the command line. */
#pragma once

#include "app/extract/extractor.h"
#include "train/run.h"

typedef struct {
    kino_feature_config format;
    kino_strings names;
    const kino_features *features; /* lazy: kino_features_load reads each */
} kino_input_videos;

/* `input` is a file of one video, an HDF5 file of many, a folder or a glob; or several such streams, joined by commas.
 * Of `format`, the width, row_step, key and unit_rows count. */
bool kino_list_input(const char *input, kino_feature_config format, kino_arena *arena, kino_input_videos *out,
                     kino_error *err);

/* Opens the features of `names`, from which the caller may have taken some: those are never read. */
bool kino_open_input(kino_input_videos *input, kino_arena *arena, kino_error *err);

/* What turns a video file, or a query's text, into the features that the run takes. */
kino_extractor *kino_extractor_of_run(const kino_trained *run, bool of_queries, kino_arena *arena, kino_error *err);
