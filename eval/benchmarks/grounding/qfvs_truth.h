/* QFVS's annotations: the tags of every shot, and an oracle summary for each query. */
#pragma once /* private to eval/benchmarks/grounding */

#include "data/qfvs_files.h"
#include "kino/score.h"

enum { KINO_QFVS_VIDEOS = 4 };

typedef struct {
    const char *query; /* "Book_Street" */
    kino_ints shots;   /* from 0 */
} kino_oracle;

typedef struct {
    const char *name;
    kino_shot_tags tags;
    KINO_LIST(kino_oracle) oracles;
} kino_qfvs_video;

/* 0 to 3 for a text that has "P01" to "P04" in it; else -1. */
int kino_qfvs_video_in(const char *text);

/* Fills videos [KINO_QFVS_VIDEOS]. One without oracles may lack tags. */
bool kino_read_qfvs_truth(const kino_scoring *job, kino_qfvs_video *videos, kino_result *result, kino_error *err);
