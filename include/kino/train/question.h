/* What `kino predict` hands to a task: one video, and perhaps a query. */
#pragma once

#include "kino/data/features.h"

/* How a task's inputs are read. It sets width, row_step, key and unit_rows, and with unit_rows the run's own streams,
 * since an input must then have as many. */
typedef struct {
    kino_feature_config video, query;
    bool needs_query; /* otherwise it takes none */
} kino_input_format;

typedef struct {
    const char *video, *query; /* their names; the second is NULL without a query */
    kino_array features;       /* floats [steps, the axes of a step], finite and of the right width */
    kino_array query_features; /* floats [tokens, width] */
    double duration;           /* of the video in seconds, from --duration or --rate; otherwise 0 */
} kino_question;
