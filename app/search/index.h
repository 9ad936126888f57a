/* An index is a folder with the embeddings of videos and a copy of the model that made them. docs/formats.md describes
 * its files. */
#pragma once

#include "app/predict/inputs.h"
#include "eval/retrieve.h"

enum { KINO_INDEX_FORMAT = 2 };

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

/* The seconds that match best; NaN where the features have no times. */
typedef struct {
    int video;
    kino_segment in_video, in_query;
} kino_search_hit;
typedef KINO_LIST(kino_search_hit) kino_search_hits;

typedef struct {
    kino_score_table table; /* every query against every video of the index */
    kino_search_hits *hits; /* [queries] the best first */
    kino_strings failed;    /* why video files were no queries */
} kino_search_result;

bool kino_search_index(const char *folder, const kino_trained *run, const kino_search *search, kino_arena *arena,
                       kino_search_result *out, kino_error *err);

/* Two videos of an index. Where a score has a direction, the query is the one that gives the higher. */
typedef struct {
    int query;
    float score;
    kino_search_hit hit;
} kino_video_pair;

typedef struct {
    kino_strings videos;              /* of the index */
    KINO_LIST(kino_video_pair) pairs; /* the best first, and each once */
} kino_similar_pairs;

/* All pairs of two different videos that score at least the threshold. */
bool kino_find_similar_pairs(const char *folder, const kino_trained *run, double threshold, kino_arena *arena,
                             kino_similar_pairs *out, kino_error *err);

/* A copy scores 1 only to within a float's rounding. */
static inline bool kino_reaches_threshold(float score, double threshold) { return score >= threshold - 1e-6; }
