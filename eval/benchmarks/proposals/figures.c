/* The figures of proposals: AR at each AN, its curve, and the area under that. And those of detections: mAP at each
 * IoU, and the recall of each video. */
#include "eval/benchmarks/proposals/joined.h"
#include "eval/metrics/detection.h"
#include "eval/metrics/recall.h"

#include <math.h>

static void add_recall_curve(const kino_recall_curves *curves, const double *weights, kino_result *result)
{
    double *recall = KINO_NEW(result->arena, double, curves->points), instances = 0;
    for (size_t v = 0; v < result->units.count; v++)
        instances += weights[v];
    for (size_t v = 0; v < result->units.count; v++)
        for (int j = 0; j < curves->points; j++)
            recall[j] += 100 * weights[v] / instances * curves->recall[v * curves->points + j];
    const double *an = kino_copy(result->arena, curves->an, curves->points, sizeof *an);
    KINO_PUSH(result->arena, &result->curves, (kino_plotted_curve){"AR-AN", "AN", "AR", an, recall, curves->points});
}

void kino_add_recall_figures(const kino_joined_segments *both, kino_result *result)
{
    KINO_SCOPED_ARENA(scratch);
    static const int activitynet_points[] = {1, 5, 10, 50, 100}, thumos_points[] = {50, 100, 200, 500, 1000};
    const bool thumos = both->rules->thumos;
    const double mean_rows = (double)both->rows / (double)both->lists, *weights = both->instances;
    const kino_recall_curves curves =
        thumos ? kino_thumos_recall(both->truth, both->predicted, both->videos, mean_rows, &scratch)
               : kino_activitynet_recall(both->truth, both->predicted, both->videos, both->rows, &scratch);
    for (size_t i = 0; i < KINO_COUNT(thumos_points); i++) {
        const int an = thumos ? thumos_points[i] : activitynet_points[i];
        double *recall = kino_unit_values(result);
        for (int v = 0; v < both->videos; v++)
            recall[v] = 100 * (thumos ? kino_recall_at(&curves, v, an) : curves.recall[v * curves.points + an - 1]);
        if (!isnan(recall[0]))
            kino_add_metric(
                result, (kino_metric){kino_format(result->arena, "AR@%d", an), .of_unit = recall, .weight = weights});
    }
    if (!thumos) {
        double *auc = kino_unit_values(result);
        for (int v = 0; v < both->videos; v++)
            auc[v] = 100 * kino_recall_auc(&curves, v);
        kino_add_metric(result, (kino_metric){"AUC", .of_unit = auc, .weight = weights});
    } else if (result->metrics.count < KINO_COUNT(thumos_points)) {
        kino_add_note(result, "A video has %.6g proposals on average, so AR is known only for AN from %.6g to that.",
                      mean_rows, curves.an[0]);
    }
    add_recall_curve(&curves, weights, result);
}

typedef struct {
    const kino_class_matches *matches;
    int classes, thresholds;
} detections;

/* At one threshold, or for the index past the last their mean. */
static double class_ap(const detections *all, int label, int threshold, const int *times)
{
    if (threshold < all->thresholds)
        return 100 * kino_detection_ap(&all->matches[label], threshold, times);
    double sum = 0;
    for (int t = 0; t < all->thresholds; t++)
        sum += class_ap(all, label, t, times);
    return sum / all->thresholds;
}

static double mean_ap(const void *data, int threshold, const int *times)
{
    const detections *all = data;
    double sum = 0, present = 0;
    for (int label = 0; label < all->classes; label++) {
        const double ap = class_ap(all, label, threshold, times);
        sum += isnan(ap) ? 0 : ap;
        present += !isnan(ap);
    }
    return sum / present;
}

/* The share of instances that are claimed, averaged over the thresholds: unlike mAP, it exists for a single video. */
static void add_detection_recall(const detections *all, const kino_joined_segments *both, kino_result *result)
{
    const double *instances = both->instances;
    double *recall = KINO_NEW(result->arena, double, both->videos);
    for (int label = 0; label < all->classes; label++)
        for (size_t i = 0; i < all->matches[label].rows.count; i++) {
            const kino_verdict *row = &all->matches[label].rows.items[i];
            if (row->hits)
                recall[row->video] += 100.0 * __builtin_popcount(row->hits) / all->thresholds / instances[row->video];
        }
    kino_add_metric(result, (kino_metric){"recall", .of_unit = recall, .weight = instances});
}

/* Those that are asked for, or else the benchmark's own. */
static bool choose_thresholds(const kino_action_rules *rules, const kino_numbers *asked, kino_thresholds *thresholds,
                              kino_error *err)
{
    *thresholds = rules->thumos ? (kino_thresholds){5, {0.3, 0.4, 0.5, 0.6, 0.7}} : kino_activitynet_thresholds();
    if (asked->count > KINO_MAX_THRESHOLDS)
        return kino_fail_usage(err, "thresholds: there are %zu, but at most %d are scored at once", asked->count,
                               KINO_MAX_THRESHOLDS);
    for (size_t t = 0; t < asked->count; t++) {
        if (t > 0 && asked->items[t] <= asked->items[t - 1])
            return kino_fail_usage(err, "thresholds: %g follows %g, but they must rise", asked->items[t],
                                   asked->items[t - 1]);
        thresholds->at[t] = asked->items[t];
    }
    if (asked->count)
        thresholds->count = (int)asked->count;
    return true;
}

bool kino_add_detection_figures(const kino_joined_segments *both, const kino_segments *rows,
                                const kino_strings *classes, const kino_numbers *asked, kino_result *result,
                                kino_error *err)
{
    kino_arena *arena = result->arena;
    kino_thresholds thresholds;
    if (!choose_thresholds(both->rules, asked, &thresholds, err))
        return false;
    const bool prints_all = both->rules->thumos || asked->count; /* ActivityNet's papers have 0.5, 0.75 and 0.95 */
    detections *all = KINO_NEW(arena, detections, 1);
    *all = (detections){.classes = (int)classes->count, .thresholds = thresholds.count};
    all->matches = kino_match_detections(both->truth, both->videos, rows, all->classes, &thresholds, arena);
    for (int t = 0; t <= thresholds.count; t++) {
        const char *name = t < thresholds.count ? kino_format(arena, "mAP@%g", thresholds.at[t]) : "mAP";
        const bool minor = !prints_all && t % 5 != 0 && t != thresholds.count - 1;
        kino_add_metric(result, (kino_metric){name, .minor = minor, .pooled = mean_ap, .data = all, .which = t});
        for (int label = 0; label < all->classes; label++)
            if (all->matches[label].instances.count)
                KINO_PUSH(arena, &result->classes,
                          (kino_figure){kino_format(arena, "%s", classes->items[label]), name,
                                        class_ap(all, label, t, NULL)});
    }
    add_detection_recall(all, both, result);
    return true;
}
