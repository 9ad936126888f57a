/* What all metrics of segments share: ranking by score, and claiming the free instance of the highest IoU. */
#include "eval/metrics/segments.h"

#include <math.h>

bool kino_claim_instance(const double *ious, int count, double threshold, bool *taken)
{
    int best = -1;
    for (int i = 0; i < count; i++) {
        const double iou = isnan(ious[i]) ? INFINITY : ious[i];
        if (!taken[i] && iou >= threshold) {
            best = i;
            threshold = iou;
        }
    }
    if (best >= 0)
        taken[best] = true;
    return best >= 0;
}

int *kino_rank_segments(const kino_segments *segments, kino_ties ties, kino_arena *arena)
{
    return kino_rank(segments->count ? &segments->items->score : NULL, sizeof(kino_segment), (int)segments->count, ties,
                     arena);
}

kino_segment kino_vote(kino_segment segment, const kino_segments *voters, kino_voting rule)
{
    double start = 0, end = 0, total = 0;
    for (const kino_segment *voter = voters->items; voter < voters->items + voters->count; voter++) {
        const double iou = !rule.within_class || voter->label == segment.label ? kino_iou(voter, &segment) : 0;
        const double weight = iou >= rule.least_iou ? voter->score * (rule.by_iou ? iou : 1) : 0;
        start += weight * voter->start;
        end += weight * voter->end;
        total += weight;
    }
    if (total > 0) {
        segment.start = start / total;
        segment.end = end / total;
    }
    return segment;
}
