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

kino_segments *kino_segments_by_video(const kino_segments *rows, int videos, kino_arena *arena)
{
    kino_segments *lists = KINO_NEW(arena, kino_segments, videos);
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].video >= 0)
            lists[rows->items[i].video].capacity++;
    for (int v = 0; v < videos; v++)
        lists[v].items = KINO_NEW(arena, kino_segment, lists[v].capacity);
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].video >= 0) {
            kino_segments *list = &lists[rows->items[i].video];
            list->items[list->count++] = rows->items[i];
        }
    return lists;
}

int *kino_rank_segments(const kino_segments *segments, kino_ties ties, kino_arena *arena)
{
    return kino_rank(segments->count ? &segments->items->score : NULL, sizeof(kino_segment), (int)segments->count, ties,
                     arena);
}
