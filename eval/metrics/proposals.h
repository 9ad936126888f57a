/* From a boundary-matching network's outputs to proposals: candidates, Soft-NMS, and classes from a video classifier.
 */
#pragma once

#include "eval/metrics/segments.h"

/* One window of T steps. Cell (d, s) is the steps [s, s + d + 1). */
typedef struct {
    int steps, durations;     /* T and D */
    const float *start, *end; /* [T] */
    const float *map; /* [cells, 2] the cells with s + d < T, row by row: d = 0 ... D - 1, s = 0 ... T - d - 1 */
} kino_boundary_scores;

typedef struct {
    bool all_cells;        /* or only those whose two ends are peaks of their curves, or above half the highest */
    bool map_alone;        /* score = map[0] map[1], without the factor start[s] end[e] */
    int longest;           /* in steps; 0 for no limit */
    int first_step;        /* of the window in its video */
    double steps_per_unit; /* step t is the time (first_step + t) / steps_per_unit: T for shares of a video; 0 is 1 */
} kino_candidate_rule;

/* Appends the candidates, by d and then s. A cell that ends at T has no end score and is never one. */
void kino_add_candidates(const kino_boundary_scores *scores, kino_candidate_rule rule, kino_arena *arena,
                         kino_segments *candidates);

typedef struct {
    double sigma;            /* a score decays by exp(-IoU^2 / sigma) */
    double threshold, slope; /* where IoU > threshold + slope * the chosen one's length; both 0 for always */
    int keep;
    bool lose_last; /* stop when one candidate is left, as the published code does */
    bool by_class;  /* a chosen one decays only those of its own label */
} kino_soft_nms_rule;

/* The chosen candidates with their decayed scores, best first. No score may be negative or NaN; the earlier wins a tie.
 * Beyond one pass, the time depends only on the candidates that score above the last one chosen. */
kino_segments kino_soft_nms(const kino_segments *candidates, kino_soft_nms_rule rule, kino_arena *arena);

/* t becomes t * scale + offset. */
void kino_rescale_segments(kino_segments *segments, double scale, double offset);

/* A copy of each proposal for each of its video's classes, with that one's label and the product of the two scores. */
kino_segments kino_classify_proposals(const kino_segments *proposals, const kino_segments *classes, kino_arena *arena);
