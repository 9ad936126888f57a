/* What the readers and the scorers of the four proposal and detection benchmarks share. */
#pragma once /* private to eval/benchmarks/proposals */

#include "data/video_names.h"
#include "eval/benchmarks/proposals/proposals.h"

/* A benchmark's `variant`. */
typedef struct {
    bool thumos;    /* or ActivityNet */
    bool detection; /* or proposals */
} kino_segment_task;

static inline bool kino_counts_frames(const kino_segment_task *task) { return task->thumos && !task->detection; }

#define KINO_SEGMENT_EXTENSIONS ".json .csv .tsv"
/* Rather than JSON. A file of an unknown extension is in the benchmark's usual form. */
bool kino_is_segment_table(const kino_segment_task *task, const char *path);

bool kino_read_segment_predictions(const kino_scoring *job, kino_arena *arena, kino_segment_set *predictions,
                                   kino_error *err);
