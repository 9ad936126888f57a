/* The figures of proposals: AR at each AN, its curve, and the area under that. */
#include "eval/metrics/recall.h"
#include "eval/benchmarks/proposals/joined.h"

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

void kino_add_recall_figures(const kino_segment_task *task, const kino_joined_segments *both, kino_result *result,
                             kino_arena *arena)
{
    static const int activitynet_points[] = {1, 5, 10, 50, 100}, thumos_points[] = {50, 100, 200, 500, 1000};
    const kino_segments *lists = kino_segments_by_video(&both->rows, both->videos, arena);
    const double mean_rows = (double)both->rows.count / both->lists, *weights = kino_instance_counts(both, result);
    const kino_recall_curves curves =
        task->thumos ? kino_thumos_recall(both->truth, lists, both->videos, mean_rows, arena)
                     : kino_activitynet_recall(both->truth, lists, both->videos, both->rows.count, arena);
    for (size_t i = 0; i < KINO_COUNT(thumos_points); i++) {
        const int an = task->thumos ? thumos_points[i] : activitynet_points[i];
        double *recall = kino_unit_values(result);
        for (int v = 0; v < both->videos; v++)
            recall[v] =
                100 * (task->thumos ? kino_recall_at(&curves, v, an) : curves.recall[v * curves.points + an - 1]);
        if (!isnan(recall[0]))
            kino_add_metric(
                result, (kino_metric){kino_format(result->arena, "AR@%d", an), .of_unit = recall, .weight = weights});
    }
    if (!task->thumos) {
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
