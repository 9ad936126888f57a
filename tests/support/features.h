/* Features that come from no file. */
#pragma once

#include "data/features/store.h"

#include <string.h>

/* One video, whose floats [steps, ...] stay the caller's. */
static inline kino_features *features_of_array(const kino_array *video, kino_arena *owner)
{
    const kino_stored_video stored = {.steps = (int)kino_array_rows(video), .cached = video->floats};
    const size_t width = kino_array_width(video);
    kino_features *features = KINO_NEW(owner, kino_features, 1);
    *features = (kino_features){.width = width,
                                .step_shape = {.rank = video->rank - 1},
                                .videos = kino_copy(owner, &stored, 1, sizeof stored),
                                .video_count = 1};
    memcpy(features->step_shape.shape, video->shape + 1, (size_t)(video->rank - 1) * sizeof *video->shape);
    return features;
}
