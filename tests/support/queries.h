/* Items and contexts for the models of grounding, as their task would make them. */
#pragma once

#include "models/grounding/grounding.h"
#include "support/support.h"

/* What is known of a query. A grade of NaN is that of a clip that is not relevant. */
typedef struct {
    const kino_segment *windows;
    const float *grades;
    int window_count, graded;
} query_truth;

typedef struct {
    int clips;
    double clip_seconds, duration, min_seconds;
} query_video;

#define WINDOW(from, to)  \
    {                     \
        from, .end = (to) \
    }

kino_item labelled_item(query_truth truth, query_video video);
/* `span` is as in kino_corpus. */
kino_item item_of_features(const float *features, int clips, const float *tokens, int words, int span);

/* With the model's default options, and a task that has windows. Its `task` may be changed. */
kino_model_context grounding_context(const kino_model *model, int width, kino_capacity batch);
