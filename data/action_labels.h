/* The targets of a boundary-matching network for one clip of T steps and segments of up to D steps. */
#pragma once

#include <stddef.h>

/* In units of the clip, which runs from 0 to 1. */
typedef struct {
    double start, end;
} kino_clip_segment;

/* Cell (d, s) is the steps [s, s + d + 1). The valid ones, s + d < T, are packed row by row: d = 0 ... D - 1, and
 * s = 0 ... T - d - 1 within each. */
size_t kino_label_cells(int length, int durations);

/* start [T] and end [T]: the largest share of the two steps around t + 0.5 that lies within 1.5 steps of a boundary.
 * iou [kino_label_cells]: each cell's largest IoU with a segment. */
void kino_action_labels(const kino_clip_segment *segments, size_t count, int length, int durations, float *start,
                        float *end, float *iou);

/* The same as G-TAD's THUMOS'14 loader has them. A boundary is held against the one step from t to t + 1, wherever it
 * lies; the IoU is with the segments moved by `shift` and cut off at the clip's ends. */
void kino_gtad_labels(const kino_clip_segment *segments, size_t count, double shift, int length, int durations,
                      float *start, float *end, float *iou);
