/* Soft-NMS, and classes for proposals. */
#include "eval/metrics/proposals.h"

#include <math.h>

/* Soft-NMS, lazily. Scores only fall, so a stale one is an upper bound: keep them in a heap, and bring only its top up
 * to date. If that stays on top, it is the best. Decays apply in the plain algorithm's order, so the bits are its own.
 */
typedef struct {
    double score;
    int candidate;
    int decays; /* how many of the chosen have had their effect on the score */
} contender;

static bool beats(const contender *a, const contender *b)
{
    return a->score > b->score || (a->score == b->score && a->candidate < b->candidate);
}

static void sift_down(contender *heap, size_t count, size_t at)
{
    const contender moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && beats(&heap[child + 1], &heap[child]);
        if (!beats(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void apply_decays(contender *top, const kino_segment *candidate, const kino_segments *chosen,
                         const kino_soft_nms_rule *rule)
{
    for (size_t i = top->decays; i < chosen->count; i++) {
        const kino_segment *better = &chosen->items[i];
        if (kino_signed_overlap(candidate, better) <= 0 || (rule->by_class && candidate->label != better->label))
            continue;
        const double iou = kino_iou(candidate, better);
        if (iou > rule->threshold + rule->slope * kino_length(better))
            top->score *= exp(-(iou * iou) / rule->sigma);
    }
    top->decays = (int)chosen->count;
}

kino_segments kino_soft_nms(const kino_segments *candidates, kino_soft_nms_rule rule, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    size_t left = candidates->count;
    contender *heap = KINO_NEW(&scratch, contender, left);
    for (size_t i = 0; i < left; i++)
        heap[i] = (contender){candidates->items[i].score, (int)i, 0};
    for (size_t i = left / 2; i-- > 0;)
        sift_down(heap, left, i);

    kino_segments chosen = {0};
    while (left > rule.lose_last && (int)chosen.count < rule.keep) {
        kino_segment top = candidates->items[heap->candidate];
        if (heap->decays < (int)chosen.count) {
            apply_decays(heap, &top, &chosen, &rule);
        } else {
            top.score = heap->score;
            KINO_PUSH(arena, &chosen, top);
            *heap = heap[--left];
        }
        sift_down(heap, left, 0);
    }
    return chosen;
}

void kino_rescale_segments(kino_segments *segments, double scale, double offset)
{
    for (size_t i = 0; i < segments->count; i++) {
        segments->items[i].start = segments->items[i].start * scale + offset;
        segments->items[i].end = segments->items[i].end * scale + offset;
    }
}

kino_segments kino_classify_proposals(const kino_segments *proposals, const kino_segments *classes, kino_arena *arena)
{
    kino_segments detections = {0};
    for (const kino_segment *proposal = proposals->items; proposal < proposals->items + proposals->count; proposal++)
        for (const kino_segment *top = classes->items; top < classes->items + classes->count; top++)
            KINO_PUSH(
                arena, &detections,
                (kino_segment){proposal->start, proposal->end, proposal->score * top->score, .label = top->label});
    return detections;
}
