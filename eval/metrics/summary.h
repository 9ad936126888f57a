/* Video summarization: a score per step -> a mean per shot -> a knapsack -> the F-score against the annotators. */
#pragma once

#include "kino/base.h"

#include <stdint.h>

/* How a video's frames are sampled and cut. */
typedef struct {
    int frames, steps, shots;
    const int *picks;  /* [steps] the frame of each step, rising */
    const int *bounds; /* [shots + 1] rising from 0: shot s is the frames [bounds[s], bounds[s + 1]) */
} kino_summary_timeline;

typedef struct {
    int start, end; /* the frames [start, end) */
} kino_excerpt;

/* The frames that are kept, as disjoint excerpts in order. */
typedef KINO_LIST(kino_excerpt) kino_summary;

/* The summary of the frames whose mark is above 0. */
kino_summary kino_summary_of_marks(const double *marks, int frames, kino_arena *arena);
/* Adds 1 to counts [frames] for each frame that the summary keeps. */
void kino_summary_tally(const kino_summary *summary, int frames, double *counts);

typedef enum {
    KINO_KNAPSACK_FLOAT, /* values as they are */
    KINO_KNAPSACK_MILLI, /* the published code's: values in whole thousandths, and shot 0 whenever it still fits */
} kino_knapsack;

/* The summary of the most valuable shots within the share `budget` of the frames, given values [shots].
 * Earlier shots win ties. Each excerpt is one shot. */
kino_summary kino_choose_shots(const kino_summary_timeline *timeline, const double *values, kino_knapsack knapsack,
                               double budget, kino_arena *arena);

/* Each frame takes the score of the last step at or before it, or 0. */
float *kino_frame_scores(const kino_summary_timeline *timeline, const float *scores, kino_arena *arena);
/* The summary for scores [steps]. */
kino_summary kino_summarize(const kino_summary_timeline *timeline, const float *scores, kino_knapsack knapsack,
                            double budget, kino_arena *arena);
/* TVSum's truth: the summary that one annotator's ratings [frames] imply. */
kino_summary kino_summarize_ratings(const kino_summary_timeline *timeline, const uint8_t *ratings, kino_arena *arena);

typedef enum { KINO_BEST_ANNOTATOR, KINO_MEAN_ANNOTATOR } kino_reduction;

typedef struct {
    double f, precision, recall; /* fractions */
} kino_f_score;

/* Against the annotators' summaries of a video of `frames` frames. What lies beyond those is cropped. */
kino_f_score kino_summary_f_score(const kino_summary *summary, const kino_summary *annotators, int count, int frames,
                                  kino_reduction reduction);
