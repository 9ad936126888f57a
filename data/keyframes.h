/* A video's keyframes: a step of its features is a shot, as [height, width, 3] for its middle frame or as
 * [3, height, width, 3] for its first, middle and last. */
#pragma once

#include "data/features/features.h"

/* The keyframes that one scale sees. */
typedef struct {
    int size;            /* each way, after resizing without a crop */
    bool first_and_last; /* of each shot, in place of its middle */
} kino_keyframe_view;

static inline int kino_keyframes_in_shot(kino_keyframe_view view) { return view.first_and_last ? 2 : 1; }

/* Whether shots of that shape have what the view needs. */
bool kino_check_shots(kino_array shot, kino_keyframe_view view, kino_error *err);

/* Fills out [count, size, size, 3] from keyframe `first` on. The shape has been checked. */
bool kino_read_keyframes(const kino_features *features, int video, kino_keyframe_view view, int first, int count,
                         float *out, kino_error *err);
