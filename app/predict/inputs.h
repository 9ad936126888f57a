/* The videos and the features that a user names on the command line. */
#pragma once

#include "app/extract/extractor.h"
#include "train/run.h"

/* Lists the names in `input`, and points `format` to it, lazily. `input` is a file of one video, an HDF5 file of many,
 * a folder or a glob; or several such streams, joined by commas. */
bool kino_list_input(const char *input, kino_feature_config *format, kino_arena *arena, kino_strings *names,
                     kino_error *err);

/* Some videos of some inputs: video files, folders of them, or features as kino_list_input takes them. */
typedef struct {
    kino_strings inputs;
    const char *key;               /* of the videos' arrays; NULL for the task's own */
    const kino_names *only, *skip; /* each may be NULL */
} kino_video_choice;

/* A video file, or else an entry of some features. */
typedef struct {
    const char *name;
    const char *path;              /* of a video file; */
    const kino_features *features; /* or these, and */
    int number;                    /* its place among them */
    const char *input;             /* the file or the features, as the user called them */
} kino_chosen_video;
typedef KINO_LIST(kino_chosen_video) kino_chosen_videos;

/* No values are read. */
bool kino_choose_videos(const kino_video_choice *choice, kino_feature_config format, kino_arena *arena,
                        kino_chosen_videos *chosen, kino_error *err);
bool kino_has_video_files(kino_chosen_videos chosen);

/* What turns a video file, or a query's text, into the features that the run takes. */
kino_extractor *kino_extractor_of_run(const kino_trained *run, bool of_queries, kino_arena *arena, kino_error *err);
