/* A truth and its predictions, joined: videos are numbered as the result's units, and labels as the truth's. */
#pragma once /* private to eval/benchmarks/proposals */

#include "eval/benchmarks/proposals/files.h"

typedef struct {
    int videos;
    const kino_segments *truth; /* [videos] */
    kino_segments rows; /* in their own order; those of unknown videos have a negative one, skipped ones are gone */
    const char *axis;   /* the unit of time */
    int lists;          /* videos, known or not, that have rows */
} kino_joined_segments;

/* Gives the result its units and its coverage. */
bool kino_join_segments(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                        kino_result *result, kino_arena *arena, kino_joined_segments *out, kino_error *err);

/* [videos], which weigh them in a recall. */
const double *kino_instance_counts(const kino_joined_segments *both, kino_result *result);

void kino_add_recall_figures(const kino_segment_task *task, const kino_joined_segments *both, kino_result *result,
                             kino_arena *arena);
void kino_add_detection_figures(const kino_segment_task *task, const kino_joined_segments *both,
                                const kino_strings *labels, kino_result *result);
