/* What `kino predict` hands to a task: one video, and perhaps a query. */
#pragma once

#include "data/features/features.h"

/* As the key of a query, this asks for its one vector in place of its tokens. */
#define KINO_SENTENCE_KEY "pooler_output"

/* How a task's inputs are read. It sets width, row_step, key and unit_rows, and with unit_rows the run's own streams,
 * since an input must then have as many. */
typedef struct {
    kino_feature_config video, query;
    bool needs_query;    /* otherwise it takes none */
    bool needs_duration; /* it has no rate of its own to fall back on */
} kino_input_format;

/* A task answers as if the steps covered the duration evenly. Where their true times are known, the "start" and "end"
 * of each item in the answer's lists are moved to those afterwards. */
typedef struct {
    const char *video, *query; /* their names; the second is NULL without a query */
    kino_array features;       /* floats [steps, the axes of a step], finite and of the right width */
    kino_array query_features; /* floats [tokens, width] */
    double duration;           /* of the video in seconds; 0 if unknown */
    double budget;             /* the share of the video that a summary may keep; 0 for the task's own */
    int window;                /* the steps that the model is to see at once; 0 for the task's own */
    int longest_seen;          /* as the run's training found it */
} kino_question;
