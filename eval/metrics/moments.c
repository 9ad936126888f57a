/* A query's predicted windows: their rounding and suppression, their best IoU and their average precision. */
#include "eval/metrics/moments.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BEFORE_NMS = 1000 };

static kino_segments first_of(const kino_segments *windows, size_t most)
{
    return (kino_segments){.items = windows->items, .count = KINO_MIN(windows->count, most)};
}

/* Through text, as the published code does it: multiplying by 10^4 would round some halves the other way. */
static double four_decimals(double value)
{
    char text[64];
    return snprintf(text, sizeof text, "%.4f", value) < (int)sizeof text ? strtod(text, NULL) : value;
}

kino_segments kino_tidy_moments(const kino_segments *windows, double duration, kino_arena *arena)
{
    const int *order = kino_rank_segments(windows, KINO_EARLIER_FIRST, arena);
    kino_segments tidy = {0};
    for (size_t i = 0; i < windows->count; i++) {
        const kino_segment *window = &windows->items[order[i]];
        KINO_PUSH(arena, &tidy,
                  (kino_segment){four_decimals(fmin(fmax(window->start, 0), duration)),
                                 four_decimals(fmin(fmax(window->end, 0), duration)),
                                 .score = four_decimals(window->score)});
    }
    return tidy;
}

void kino_snap_moments(kino_segments *windows, double step)
{
    for (size_t i = 0; i < windows->count; i++) {
        windows->items[i].start = nearbyint(windows->items[i].start / step) * step;
        windows->items[i].end = nearbyint(windows->items[i].end / step) * step;
    }
}

/* Overlap over the hull. Where two windows meet this is their IoU, but it rounds differently, which thresholds feel. */
static double hull_iou(const kino_segment *a, const kino_segment *b)
{
    const double hull = KINO_MAX(a->end, b->end) - KINO_MIN(a->start, b->start);
    return hull != 0 ? KINO_MAX(kino_signed_overlap(a, b), 0) / hull : 0;
}

static double iou_or_zero(const kino_segment *a, const kino_segment *b)
{
    const double iou = kino_iou(a, b);
    return isnan(iou) ? 0 : iou;
}

kino_segments kino_suppress_moments(const kino_segments *windows, double threshold, int most, kino_arena *arena)
{
    const kino_segments first = first_of(windows, MOST_BEFORE_NMS);
    const int *order = kino_rank_segments(&first, KINO_EARLIER_FIRST, arena);
    kino_segments kept = {0};
    for (size_t i = 0; i < first.count && kept.count < (size_t)most; i++) {
        bool alone = true;
        for (size_t k = 0; k < kept.count; k++)
            alone = alone && hull_iou(&kept.items[k], &first.items[order[i]]) <= threshold;
        if (alone)
            KINO_PUSH(arena, &kept, first.items[order[i]]);
    }
    return kept;
}

double kino_best_moment_iou(const kino_segments *windows, int top, const kino_segments *truth)
{
    double best = 0, reported = 0;
    for (size_t w = 0; w < first_of(windows, top).count; w++)
        for (size_t t = 0; t < truth->count; t++) {
            const double iou = kino_iou(&windows->items[w], &truth->items[t]);
            if (iou > best) {
                best = iou;
                reported = hull_iou(&windows->items[w], &truth->items[t]);
            }
        }
    return reported;
}

void kino_moment_ap(const kino_segments *windows, const kino_segments *truth, const kino_thresholds *thresholds,
                    bool points_match, double *ap)
{
    KINO_SCOPED_ARENA(arena);
    const kino_segments first = first_of(windows, KINO_SCORED_MOMENTS);
    const int *order = kino_rank_segments(&first, KINO_EARLIER_FIRST, &arena);
    const size_t count = truth->count;
    double *ious = KINO_NEW(&arena, double, first.count *count); /* [rank, true window] */
    for (size_t i = 0; i < first.count * count; i++)
        ious[i] = (points_match ? kino_iou : iou_or_zero)(&first.items[order[i / count]], &truth->items[i % count]);
    for (int t = 0; t < thresholds->count; t++) {
        bool *taken = KINO_NEW(&arena, bool, count);
        double precision[KINO_SCORED_MOMENTS], best = 0, sum = 0; /* at each hit */
        int hits = 0;
        for (size_t rank = 0; rank < first.count; rank++)
            if (kino_claim_instance(ious + rank * count, (int)count, thresholds->at[t], taken)) {
                precision[hits] = (hits + 1) / (double)(rank + 1);
                hits++;
            }
        while (hits--) {
            best = KINO_MAX(best, precision[hits]);
            sum += best;
        }
        ap[t] = sum / (double)count;
    }
}
