/* An index is a folder with the embeddings of videos and a copy of the model that made them. docs/search.md describes
 * its files. */
#pragma once

#include "kino/score/retrieval.h"
#include "kino/train/run.h"

enum { KINO_INDEX_FORMAT = 1 };

/* The videos of some inputs, as kino_list_input takes them. */
typedef struct {
    kino_strings inputs;
    const char *key;               /* of the videos' arrays; NULL for the task's own */
    const kino_names *only, *skip; /* each may be NULL */
} kino_video_choice;

typedef struct {
    long added, known; /* of the chosen videos: those embedded now, and those that were there already */
    long total;        /* in the index */
} kino_index_tally;

/* Makes the index, or adds to it. What is embedded is committed every `shard_videos` videos or every minute, and before
 * a failure; so the same call goes on where an earlier one ended, however that was. */
bool kino_add_to_index(const char *folder, const char *run_folder, const kino_trained *run,
                       const kino_video_choice *videos, int shard_videos, kino_index_tally *tally, kino_error *err);

/* Opens the index's own copy of its model, on this machine's threads and device. */
bool kino_open_indexed_run(const char *folder, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                           kino_trained *run, kino_error *err);

/* Scores every query against every video of the index. */
bool kino_search_index(const char *folder, const kino_trained *run, const kino_video_choice *queries, kino_arena *arena,
                       kino_score_table *out, kino_error *err);
