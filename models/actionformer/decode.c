/* From the points' outputs to a video's actions: each level's best candidates, Soft-NMS within each class, and voting.
 */
#include "eval/metrics/proposals.h"
#include "models/action_windows.h"
#include "models/actionformer/actionformer.h"

#include <math.h>

/* One level of one item. */
typedef struct {
    const kino_timeline *timeline;
    int level, points;
    const float *logits, *distances; /* [points, classes] and [points, 2] */
} level_outputs;

/* The point at step t proposes [t - left stride, t + right stride] for each class. Appends the best, in seconds. */
static void add_candidates(const kino_model_context *model, level_outputs from, kino_arena *arena, kino_segments *pool)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_actionformer *cfg = model->self;
    const double least_logit = log(cfg->min_score / (1 - cfg->min_score));
    kino_numbers logits = {0};
    KINO_LIST(size_t) pairs = {0};
    for (size_t pair = 0; pair < (size_t)from.points * model->classes; pair++)
        if (from.logits[pair] > least_logit) {
            KINO_PUSH(&scratch, &logits, from.logits[pair]);
            KINO_PUSH(&scratch, &pairs, pair);
        }

    const int *order = kino_rank(logits.items, sizeof(double), (int)logits.count, KINO_EARLIER_FIRST, &scratch);
    const size_t most = kino_most_for_video(model->task, cfg->candidates, from.timeline->steps);
    for (size_t i = 0; i < KINO_MIN(logits.count, most); i++) {
        const size_t pair = pairs.items[order[i]], point = pair / model->classes;
        const double start = ldexp((double)point - from.distances[2 * point], from.level);
        const double end = ldexp((double)point + from.distances[2 * point + 1], from.level);
        if (end - start > cfg->shortest)
            KINO_PUSH(arena, pool,
                      (kino_segment){kino_seconds_at(from.timeline, start), kino_seconds_at(from.timeline, end),
                                     1 / (1 + exp(-logits.items[order[i]])), .label = (int)(pair % model->classes)});
    }
}

kino_labels kino_actionformer_decode(const kino_model_context *model, const kino_item *items,
                                     const kino_values *const *outputs, int count, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_actionformer *cfg = model->self;
    const kino_window_rules *rules = model->task;
    kino_segments candidates = {0};
    for (int i = 0; i < count; i++) {
        level_outputs next = {&items[i].timeline, .logits = outputs[i][KINO_LOGITS].values,
                              .distances = outputs[i][KINO_DISTANCES].values};
        for (; next.level < kino_pyramid_levels(cfg); next.level++) {
            next.points = kino_level_points(next.timeline->steps, next.level);
            add_candidates(model, next, &scratch, &candidates);
            next.logits += (size_t)next.points * model->classes;
            next.distances += (size_t)next.points * 2;
        }
    }

    const int most = kino_most_for_video(rules, rules->proposals, items->video->timeline.steps);
    kino_segments best =
        kino_soft_nms(&candidates, (kino_soft_nms_rule){cfg->nms_sigma, .keep = most, .by_class = true}, arena);
    while (best.count && best.items[best.count - 1].score < cfg->min_score)
        best.count--;
    for (size_t i = 0; cfg->voting > 0 && i < best.count; i++)
        best.items[i] =
            kino_vote(best.items[i], &candidates, (kino_voting){cfg->voting, .by_iou = true, .within_class = true});
    return (kino_labels){.segments = best};
}
