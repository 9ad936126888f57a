/* What the readers and the scorers of the four proposal and detection benchmarks share. */
#pragma once

#include "kino/data/video_names.h"
#include "kino/score/proposals.h"

/* A benchmark's `variant`. */
typedef struct {
    bool thumos;    /* or ActivityNet */
    bool detection; /* or proposals */
} kino_segment_task;

static inline bool kino_counts_frames(const kino_segment_task *task) { return task->thumos && !task->detection; }

bool kino_read_segment_predictions(const kino_scoring *job, kino_arena *arena, kino_segment_set *predictions,
                                   kino_error *err);
