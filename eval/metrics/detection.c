/* Matches detections to true actions, class by class, and gives ActivityNet's average precision. */
#include "eval/metrics/detection.h"

#include <math.h>

/* `taken` is [thresholds, instances]; `ious` has room for the instances. */
static unsigned claim_instances(const kino_segment *row, const kino_segments *instances,
                                const kino_thresholds *thresholds, bool *taken, double *ious)
{
    const int count = (int)instances->count;
    bool near = false;
    for (int i = 0; i < count; i++) {
        ious[i] = instances->items[i].label == row->label ? kino_iou(row, &instances->items[i]) : 0;
        near |= ious[i] != 0;
    }
    unsigned hits = 0;
    for (int t = 0; near && t < thresholds->count; t++)
        hits |= (unsigned)kino_claim_instance(ious, count, thresholds->at[t], taken + (size_t)t * count) << t;
    return hits;
}

kino_class_matches *kino_match_detections(const kino_segments *truth, int videos, const kino_segments *rows,
                                          int classes, const kino_thresholds *thresholds, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    kino_class_matches *matches = KINO_NEW(arena, kino_class_matches, classes);
    bool **taken = KINO_NEW(&scratch, bool *, videos);
    size_t most = 0;
    for (int v = 0; v < videos; v++) {
        taken[v] = KINO_NEW(&scratch, bool, truth[v].count * thresholds->count);
        most = KINO_MAX(most, truth[v].count);
        for (size_t i = 0; i < truth[v].count; i++)
            KINO_PUSH(arena, &matches[truth[v].items[i].label].instances, v);
    }
    double *ious = KINO_NEW(&scratch, double, most);
    const int *order = kino_rank_segments(rows, KINO_LATER_FIRST, &scratch);
    for (size_t rank = 0; rank < rows->count; rank++) {
        const kino_segment *row = &rows->items[order[rank]];
        const int v = row->video;
        KINO_PUSH(arena, &matches[row->label].rows,
                  (kino_verdict){v, v < 0 ? 0 : claim_instances(row, &truth[v], thresholds, taken[v], ious)});
    }
    return matches;
}

static int times_of(int video, const int *times) { return times && video >= 0 ? times[video] : 1; }

double kino_detection_ap(const kino_class_matches *matches, int threshold, const int *times)
{
    const kino_verdict *rows = matches->rows.items;
    long instances = 0, seen = 0, right = 0;
    for (size_t i = 0; i < matches->instances.count; i++)
        instances += times_of(matches->instances.items[i], times);
    for (size_t i = 0; i < matches->rows.count; i++) {
        seen += times_of(rows[i].video, times);
        right += rows[i].hits >> threshold & 1 ? times_of(rows[i].video, times) : 0;
    }
    /* Backwards, so that `best` is the highest precision from this rank on. */
    double best = 0, sum = 0;
    for (size_t i = matches->rows.count; right > 0 && i-- > 0;) {
        const int copies = times_of(rows[i].video, times);
        if (rows[i].hits >> threshold & 1) {
            best = KINO_MAX(best, (double)right / (double)seen);
            sum += copies * best;
            right -= copies;
        }
        seen -= copies;
    }
    return instances ? sum / (double)instances : NAN;
}
