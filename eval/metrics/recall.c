/* The official tools truncate products of doubles, so each expression here keeps their order of operations. */
#include "eval/metrics/recall.h"

#include <math.h>

enum { ACTIVITYNET_POINTS = 100, THUMOS_POINTS = 200 };

static kino_thresholds evenly_spaced(double first, double last, int count)
{
    kino_thresholds thresholds = {.count = count};
    for (int i = 0; i < count; i++)
        thresholds.at[i] = first + i * ((last - first) / (count - 1));
    return thresholds;
}

kino_thresholds kino_activitynet_thresholds(void) { return evenly_spaced(0.5, 0.95, 10); }

static double frame_iou(const kino_segment *a, const kino_segment *b)
{
    const double overlap = KINO_MAX(kino_signed_overlap(a, b) + 1, 0);
    return overlap / (((kino_length(a) + 1) + (kino_length(b) + 1)) - overlap);
}

typedef struct {
    kino_thresholds thresholds; /* rising */
    bool in_frames;
    int points;
    const double *shares; /* [points] of the kept rows that are used */
} recall_rule;

/* One video's curve, from its best `kept` rows. */
static void find_recall(const recall_rule *rule, const kino_segments *truth, const kino_segments *rows, int kept,
                        double *recall)
{
    KINO_SCOPED_ARENA(arena);
    const int *order = kino_rank_segments(rows, KINO_LATER_FIRST, &arena);
    /* found[n]: the pairs of an instance and a threshold that the best n rows meet. */
    long *found = KINO_NEW(&arena, long, kept + 1);
    for (size_t i = 0; i < truth->count; i++)
        for (int rank = 0, met = 0; rank < kept && met < rule->thresholds.count; rank++) {
            const kino_segment *row = &rows->items[order[rank]];
            const double iou = rule->in_frames ? frame_iou(row, &truth->items[i]) : kino_iou(row, &truth->items[i]);
            for (; met < rule->thresholds.count && iou >= rule->thresholds.at[met]; met++)
                found[rank + 1]++;
        }
    for (int n = 0; n < kept; n++)
        found[n + 1] += found[n];
    for (int j = 0; j < rule->points; j++)
        recall[j] = (double)found[(int)KINO_MIN(kept * rule->shares[j], kept)] /
                    ((double)truth->count * rule->thresholds.count);
}

/* Point j uses the share (j + 1) / points * reach of the kept [videos] rows, whose mean is `mean_rows`. */
static kino_recall_curves find_curves(recall_rule rule, double reach, const kino_segments *truth,
                                      const kino_segments *proposals, const int *kept, int videos, double mean_rows,
                                      kino_arena *arena)
{
    double *shares = KINO_NEW(arena, double, rule.points), *an = KINO_NEW(arena, double, rule.points);
    double *recall = KINO_NEW(arena, double, (size_t)videos *rule.points);
    for (int j = 0; j < rule.points; j++) {
        shares[j] = (j + 1) / (double)rule.points * reach;
        an[j] = shares[j] * mean_rows;
    }
    rule.shares = shares;
    for (int v = 0; v < videos; v++)
        find_recall(&rule, &truth[v], &proposals[v], kept[v], recall + (size_t)v * rule.points);
    return (kino_recall_curves){rule.points, an, recall};
}

kino_recall_curves kino_activitynet_recall(const kino_segments *truth, const kino_segments *proposals, int videos,
                                           size_t rows, kino_arena *arena)
{
    const double budget = (double)ACTIVITYNET_POINTS * videos, ratio = budget / (double)KINO_MAX(rows, 1);
    int *kept = KINO_NEW(arena, int, videos);
    double all_kept = 0;
    for (int v = 0; v < videos; v++) {
        const double count = (double)proposals[v].count;
        kept[v] = (int)KINO_MIN(count * ratio, count);
        all_kept += kept[v];
    }
    all_kept = KINO_MAX(all_kept, 1); /* with no rows, recall is 0 along the usual axis */
    const recall_rule rule = {kino_activitynet_thresholds(), .points = ACTIVITYNET_POINTS};
    return find_curves(rule, budget / all_kept, truth, proposals, kept, videos, all_kept / videos, arena);
}

kino_recall_curves kino_thumos_recall(const kino_segments *truth, const kino_segments *proposals, int videos,
                                      double mean_rows, kino_arena *arena)
{
    int *kept = KINO_NEW(arena, int, videos);
    for (int v = 0; v < videos; v++)
        kept[v] = (int)proposals[v].count;
    const recall_rule rule = {evenly_spaced(0.5, 1, 11), .in_frames = true, .points = THUMOS_POINTS};
    return find_curves(rule, 1, truth, proposals, kept, videos, mean_rows, arena);
}

double kino_recall_auc(const kino_recall_curves *curves, int video)
{
    const double *an = curves->an, *recall = curves->recall + (size_t)video * curves->points;
    double area = 0;
    for (int j = 1; j < curves->points; j++)
        area += (an[j] - an[j - 1]) * (recall[j] + recall[j - 1]) / 2;
    return area / an[curves->points - 1];
}

double kino_recall_at(const kino_recall_curves *curves, int video, double an)
{
    const double *x = curves->an, *y = curves->recall + (size_t)video * curves->points;
    for (int j = 1; j < curves->points; j++)
        if (x[j - 1] <= an && an <= x[j])
            return y[j - 1] + (an - x[j - 1]) / (x[j] - x[j - 1]) * (y[j] - y[j - 1]);
    return NAN;
}
