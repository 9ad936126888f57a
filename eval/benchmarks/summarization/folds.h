/* Which prediction is scored for which video in which fold. */
#pragma once /* private to eval/benchmarks/summarization */

#include "eval/benchmarks/summarization/files.h"
#include "kino/score.h"

typedef struct {
    int video;
    const kino_summary_prediction *prediction; /* NULL for a miss */
} kino_summary_unit;

typedef KINO_LIST(kino_summary_unit) kino_summary_units;

/* Reads job->pred, and gives the result its units, in the order of `units`, and its coverage. */
bool kino_list_summary_units(const kino_scoring *job, const kino_summary_set *set, kino_result *result,
                             kino_summary_units *units, kino_error *err);
