/* The figures of detections: mAP at each IoU, and the recall of each video. */
#include "eval/metrics/detection.h"
#include "eval/benchmarks/proposals/joined.h"
#include "eval/metrics/recall.h"

#include <math.h>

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
    const double *instances = kino_instance_counts(both, result);
    double *recall = KINO_NEW(result->arena, double, both->videos);
    for (int label = 0; label < all->classes; label++)
        for (size_t i = 0; i < all->matches[label].rows.count; i++) {
            const kino_verdict *row = &all->matches[label].rows.items[i];
            if (row->hits)
                recall[row->video] += 100.0 * __builtin_popcount(row->hits) / all->thresholds / instances[row->video];
        }
    kino_add_metric(result, (kino_metric){"recall", .of_unit = recall, .weight = instances});
}

void kino_add_detection_figures(const kino_segment_task *task, const kino_joined_segments *both,
                                const kino_strings *labels, kino_result *result)
{
    kino_arena *arena = result->arena;
    const kino_thresholds thresholds =
        task->thumos ? (kino_thresholds){5, {0.3, 0.4, 0.5, 0.6, 0.7}} : kino_activitynet_thresholds();
    detections *all = KINO_NEW(arena, detections, 1);
    *all = (detections){.classes = (int)labels->count, .thresholds = thresholds.count};
    all->matches = kino_match_detections(both->truth, both->videos, &both->rows, all->classes, &thresholds, arena);
    for (int t = 0; t <= thresholds.count; t++) {
        const char *name = t < thresholds.count ? kino_format(arena, "mAP@%g", thresholds.at[t]) : "mAP";
        const bool minor = !task->thumos && t % 5 != 0 && t != thresholds.count - 1; /* all but 0.5, 0.75 and 0.95 */
        kino_add_metric(result, (kino_metric){name, .minor = minor, .pooled = mean_ap, .data = all, .which = t});
        for (int label = 0; label < all->classes; label++)
            if (all->matches[label].instances.count)
                KINO_PUSH(
                    arena, &result->classes,
                    (kino_figure){kino_format(arena, "%s", labels->items[label]), name, class_ap(all, label, t, NULL)});
    }
    add_detection_recall(all, both, result);
}
