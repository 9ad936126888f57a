/* Stretches of time in a video, and how far two of them overlap. */
#pragma once

#include "eval/metrics/ranking.h"
#include "kino/annotations.h"

static inline double kino_length(const kino_segment *a) { return a->end - a->start; }

/* Negative for the gap between two that are apart. */
static inline double kino_signed_overlap(const kino_segment *a, const kino_segment *b)
{
    return KINO_MIN(a->end, b->end) - KINO_MAX(a->start, b->start);
}

/* Rounded as the official tools round it, and like theirs NaN where both have no length. */
static inline double kino_iou(const kino_segment *a, const kino_segment *b)
{
    const double overlap = KINO_MAX(kino_signed_overlap(a, b), 0);
    return overlap / ((kino_length(a) + kino_length(b)) - overlap);
}

/* The instance that a prediction claims, given its IoU with each: the highest that reaches the threshold and is not
 * taken, and the later on a tie. A NaN beats all, as in the official tools. Marks it taken; false if there is none. */
bool kino_claim_instance(const double *ious, int count, double threshold, bool *taken);

/* The segment with the mean ends of the voters that overlap it by at least `least_iou`, or as it is without any. A vote
 * weighs its score, and with `by_iou` also that IoU. */
typedef struct {
    double least_iou;
    bool by_iou, within_class;
} kino_voting;
kino_segment kino_vote(kino_segment segment, const kino_segments *voters, kino_voting rule);

/* Their indices by falling score. */
int *kino_rank_segments(const kino_segments *segments, kino_ties ties, kino_arena *arena);

/* The IoUs at which a benchmark counts a match. */
enum { KINO_MAX_THRESHOLDS = 20 };
typedef struct {
    int count;
    double at[KINO_MAX_THRESHOLDS];
} kino_thresholds;
