/* Moment retrieval: the windows predicted for one query, from the model's output to recall and average precision. */
#pragma once

#include "eval/metrics/segments.h"

/* So many of a query's windows count in the benchmarks. */
enum { KINO_SCORED_MOMENTS = 10 };

/* Clamps the windows to [0, duration], sorts them by falling score, and rounds all three numbers to 4 decimals. */
kino_segments kino_tidy_moments(const kino_segments *windows, double duration, kino_arena *arena);
/* Moves each end to the nearest multiple of `step`, halves to even. */
void kino_snap_moments(kino_segments *windows, double step);
/* Of the first 1000 windows, the best `most` that overlap no better one of them by an IoU above `threshold`. */
kino_segments kino_suppress_moments(const kino_segments *windows, double threshold, int most, kino_arena *arena);

/* The IoU of the closest pair of a true window and one of the first `top` predicted, in their given order; 0 if there
 * is none. R1 and R5 are the shares of queries where it reaches a threshold, and mIoU is its mean for top = 1. */
double kino_best_moment_iou(const kino_segments *windows, int top, const kino_segments *truth);

/* Writes the AP of the first 10 windows at each threshold. Two windows without length have IoU 0, unless
 * `points_match`: the official tools count such a pair as a hit wherever the two lie. */
void kino_moment_ap(const kino_segments *windows, const kino_segments *truth, const kino_thresholds *thresholds,
                    bool points_match, double *ap);
