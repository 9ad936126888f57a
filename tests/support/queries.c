#include "support/queries.h"

#include <math.h>

kino_item labelled_item(query_truth truth, query_video video)
{
    const int graded = KINO_MIN(truth.graded, video.clips);
    double *curve = KINO_NEW(arena, double, graded);
    for (int clip = 0; clip < graded; clip++)
        curve[clip] = isnan(truth.grades[clip]) ? 0 : truth.grades[clip];
    const kino_labels labels = {{(kino_segment *)truth.windows, .count = truth.window_count}, {curve, graded, 1}};
    const kino_corpus corpus = {.min_seconds = video.min_seconds};
    const kino_query_detail detail = {kino_copy(arena, &corpus, 1, sizeof corpus), .grades = truth.grades};
    return (kino_item){.labels = kino_copy(arena, &labels, 1, sizeof labels),
                       .timeline = {video.clips, video.duration, .frames_per_step = video.clip_seconds, .fps = 1},
                       .detail = kino_copy(arena, &detail, 1, sizeof detail)};
}

kino_item item_of_features(const float *features, int clips, const float *tokens, int words, int span)
{
    const kino_query_detail detail = {.corpus = kino_copy(arena, &(kino_corpus){.span = span}, 1, sizeof(kino_corpus))};
    return (kino_item){.timeline = {clips, .frames_per_step = 2, .fps = 1},
                       .words = words,
                       .features = features,
                       .tokens = tokens,
                       .detail = kino_copy(arena, &detail, 1, sizeof detail)};
}

kino_model_context grounding_context(const kino_model *model, int width, kino_capacity batch)
{
    void *self = kino_alloc(arena, 1, model->size);
    for (const kino_section *section = model->sections; section->options; section++)
        kino_options_preset(section->options, false, (char *)self + section->offset, arena);
    const kino_grounding_data data = {.has_windows = true};
    return (kino_model_context){self, .task = kino_copy(arena, &data, 1, sizeof data), .width = width,
                                .text_width = width, .batch = batch};
}
