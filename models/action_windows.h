/* What the tasks about actions share with their built-in models. */
#pragma once

#include "kino/model.h"

/* A context's `task`. */
typedef struct {
    int proposals;  /* the most that are kept for a video */
    bool rescales;  /* whole videos to the model's window, if it has one */
    int limits_per; /* if not 0, such limits are for so many steps */

    /* A model's `open` may set these, where its authors' loader departs from the usual one. */
    double lead;                /* a window's labels begin so many steps before its first step does */
    int uncovered;              /* so many steps at a video's end may go without a window */
    bool trains_on_ambiguous;   /* as if they were actions */
    bool trusts_frames;         /* of a file, even where they contradict its seconds */
    bool outputs_span_duration; /* of a rescaled video, whatever its labels span */
} kino_window_rules;

/* A limit on what is kept for a video of so many steps. */
static inline int kino_most_for_video(const kino_window_rules *rules, int limit, int steps)
{
    const double spans = rules->limits_per ? KINO_MAX((double)steps / rules->limits_per, 1) : 1;
    return (int)KINO_MIN(limit * spans, 1e9);
}

/* An item's `detail`. It is empty for a model without a window. */
typedef struct {
    /* The item's labels in units of the window, which runs from 0 to 1. They come from a file's own frames where it has
     * those, so that they round as in published code. */
    kino_segments actions;
    /* So many of the video's steps are rescaled to the window, and stand for `span` seconds from `start`. All three are
     * 0 for a window that is cut from the video. */
    int rescaled_steps;
    double start, span;
} kino_action_window;
