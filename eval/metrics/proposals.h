/* From candidates to proposals: Soft-NMS, and classes from a video classifier. */
#pragma once

#include "eval/metrics/segments.h"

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
