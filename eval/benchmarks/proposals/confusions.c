/* Which classes a detector confuses. A true action is named by the best detection that lies on it, of whatever class.
 */
#include "eval/benchmarks/proposals/joined.h"
#include "eval/metrics/segments.h"

#include <stdlib.h>
#include <string.h>

static const double LEAST_IOU = 0.5;

/* Whether the video has an action of that class where the detection lies. */
static bool is_right(const kino_segment *detection, int true_class, const kino_segments *actions)
{
    for (const kino_segment *action = actions->items; action < actions->items + actions->count; action++)
        if (action->label == true_class && kino_iou(detection, action) >= LEAST_IOU)
            return true;
    return false;
}

/* NULL if there is none. Actions may overlap, so a detection that is right about another does not count. */
static const kino_segment *best_detection(const kino_segment *action, const kino_segments *actions,
                                          const kino_segments *detections, const int *true_classes)
{
    const kino_segment *best = NULL;
    for (const kino_segment *one = detections->items; one < detections->items + detections->count; one++) {
        if ((best && one->score <= best->score) || !(kino_iou(one, action) >= LEAST_IOU))
            continue;
        if (true_classes[one->label] == action->label || !is_right(one, true_classes[one->label], actions))
            best = one;
    }
    return best;
}

static int commonest_first(const void *left, const void *right)
{
    const kino_confusion *a = left, *b = right;
    if (a->count != b->count)
        return b->count - a->count;
    const int order = strcmp(a->truth, b->truth);
    return order ? order : strcmp(a->named, b->named);
}

void kino_add_confusions(const kino_joined_segments *both, const kino_names *classes, const kino_strings *predicted,
                         kino_result *result)
{
    KINO_SCOPED_ARENA(scratch);
    int *true_classes = KINO_NEW(&scratch, int, predicted->count);
    for (size_t i = 0; i < predicted->count; i++)
        true_classes[i] = kino_names_find(classes, predicted->items[i]);
    int *sizes = KINO_NEW(&scratch, int, classes->list.count);
    for (int v = 0; v < both->videos; v++)
        for (size_t i = 0; i < both->truth[v].count; i++)
            sizes[both->truth[v].items[i].label]++;

    kino_names pairs = {0};
    for (int v = 0; v < both->videos; v++) {
        const kino_segments *actions = &both->truth[v];
        for (const kino_segment *action = actions->items; action < actions->items + actions->count; action++) {
            const kino_segment *best = best_detection(action, actions, &both->predicted[v], true_classes);
            if (!best || true_classes[best->label] == action->label)
                continue;
            const size_t pair =
                kino_names_add(&scratch, &pairs, kino_format(&scratch, "%d %d", action->label, best->label));
            if (pair == result->confusions.count)
                KINO_PUSH(result->arena, &result->confusions,
                          (kino_confusion){kino_format(result->arena, "%s", classes->list.items[action->label]),
                                           kino_format(result->arena, "%s", predicted->items[best->label]),
                                           .of = sizes[action->label]});
            result->confusions.items[pair].count++;
        }
    }
    if (result->confusions.count)
        qsort(result->confusions.items, result->confusions.count, sizeof *result->confusions.items, commonest_first);
}
