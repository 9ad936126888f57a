/* An index is a folder with the embeddings of videos and a copy of the model that made them. docs/formats.md describes
 * its files. */
#pragma once

#include "eval/retrieve.h"
#include "train/run.h"

enum { KINO_INDEX_FORMAT = 2 };

/* The videos of some inputs: video files, folders of them, or features as kino_list_input takes them. */
typedef struct {
    kino_strings inputs;
    const char *key;               /* of the videos' arrays; NULL for the task's own */
    const kino_names *only, *skip; /* each may be NULL */
} kino_video_choice;

typedef struct {
    long added, known;   /* of the chosen videos: those embedded now, and those that were there already */
    long total;          /* in the index */
    kino_strings failed; /* why video files were left out */
} kino_index_tally;

/* Makes the index, or adds to it. What is embedded is committed every `shard_videos` videos or about every minute's
 * work, and before a failure; so the same call goes on where an earlier one ended, however that was. */
bool kino_add_to_index(const char *folder, const char *run_folder, const kino_trained *run,
                       const kino_video_choice *videos, int shard_videos, kino_index_tally *tally, kino_error *err);

/* Opens the index's own copy of its model, on this machine's threads and device. */
bool kino_open_indexed_run(const char *folder, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                           kino_trained *run, kino_error *err);

typedef struct {
    kino_video_choice videos;
    kino_strings sentences; /* further queries, for an index of CLIP's own features */
    int top;
} kino_search;

/* In seconds; NaN where the features have no times. */
typedef struct {
    double start, end;
} kino_stretch;

typedef struct {
    int video;
    kino_stretch in_video, in_query; /* that match best */
} kino_search_hit;
typedef KINO_LIST(kino_search_hit) kino_search_hits;

typedef struct {
    kino_score_table table; /* every query against every video of the index */
    kino_search_hits *hits; /* [queries] the best first */
    kino_strings failed;    /* why video files were no queries */
} kino_search_result;

bool kino_search_index(const char *folder, const kino_trained *run, const kino_search *search, kino_arena *arena,
                       kino_search_result *out, kino_error *err);
