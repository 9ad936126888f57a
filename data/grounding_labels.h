/* UniVTG's unified labels. Whether a query was annotated with points, intervals or a curve, each clip of its video
 * gets a foreground flag, a target window and a grade. */
#pragma once

#include "kino/base.h"

typedef struct {
    double start, end; /* seconds */
} kino_time_window;

/* What is known of one query. With a curve alone, the clips of a grade above 0 are the foreground. */
typedef struct {
    const kino_time_window *windows;
    const float *curve; /* [curve_clips]: a grade for each clip, or NaN for one that is not relevant */
    int window_count, curve_clips;
} kino_query_truth;

/* A video as the model sees it. */
typedef struct {
    int clips;
    double clip_seconds, duration;
    double min_seconds;  /* shorter windows are widened to this */
    bool shifted_anchor; /* the authors' anchor, i + clip_seconds / 2, in place of the centre i + 0.5 */
} kino_clip_timeline;

/* Times are fractions of clips x clip_seconds. */
typedef struct {
    float *foreground;   /* [clips], 1 or 0 */
    float *window;       /* [clips, 2]; zeros in the background */
    float *grade;        /* [clips]; only their order matters */
    kino_ints positives; /* the clips from which the contrastive losses draw theirs */
} kino_unified_labels;

/* The point of a clip from which its window reaches out. */
float kino_clip_anchor(const kino_clip_timeline *timeline, int clip);

kino_unified_labels kino_unify_labels(const kino_query_truth *truth, const kino_clip_timeline *timeline,
                                      kino_arena *arena);

/* Moment-DETR's labels, which are drawn anew at each visit. */
typedef struct {
    float *windows; /* [window_count, 2], as such fractions */
    int window_count;
    int *pairs; /* [2, 2]: twice a clip and one that should be less salient; NULL if there is no such pair */
} kino_drawn_moments;

/* At most `most` of the windows. With a curve, the pairs are its highest and lowest relevant clip, and any relevant and
 * any other clip. Without, they are two clips inside the first window against two outside. */
kino_drawn_moments kino_draw_moments(const kino_query_truth *truth, const kino_clip_timeline *timeline, int most,
                                     kino_random *random, kino_arena *arena);
