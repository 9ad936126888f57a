/* From annotators' curves to a target, and from scores to a curve. */
#include "models/importance/importance.h"

#include <math.h>

static double sum_of_annotators(kino_curve curve, size_t step)
{
    double sum = 0;
    for (int u = 0; u < curve.annotators; u++)
        sum += curve.values[step * curve.annotators + u];
    return sum;
}

bool kino_importance_target(kino_curve curve, float *target)
{
    KINO_SCOPED_ARENA(scratch);
    double *sums = KINO_NEW(&scratch, double, curve.steps), low = INFINITY, high = -INFINITY;
    for (size_t t = 0; t < (size_t)curve.steps; t++) {
        sums[t] = sum_of_annotators(curve, t);
        low = KINO_MIN(low, sums[t]);
        high = KINO_MAX(high, sums[t]);
    }
    for (int t = 0; t < curve.steps; t++)
        target[t] = low < high ? (float)((sums[t] - low) / (high - low)) : 0;
    return low < high;
}

kino_tensor *kino_importance_loss(const kino_model_context *model __attribute__((unused)), kino_model_outputs outputs)
{
    kino_tensor *scores = kino_name(outputs.at[0], "scores");
    kino_graph *graph = kino_graph_of(scores);
    kino_tensor *errors = kino_item_mse(scores, kino_input(graph, "target", kino_per_row(scores)));
    return kino_add_term(NULL, "mse", 1, kino_mean_where(errors, kino_input(graph, "labelled", kino_per_item(scores))));
}

void kino_importance_targets(const kino_model_context *model __attribute__((unused)), const kino_item *items, int count,
                             kino_progress progress __attribute__((unused)), kino_batch *batch)
{
    float *target = kino_batch_floats(batch, "target"), *labelled = kino_batch_floats(batch, "labelled");
    for (int i = 0; i < count; target += items[i++].timeline.steps) {
        const kino_curve unlabelled = {.steps = items[i].timeline.steps};
        kino_importance_target(items[i].labels ? items[i].labels->curve : unlabelled, target);
        labelled[i] = items[i].labels != NULL;
    }
}

static bool lies_in_unit_range(kino_curve curve)
{
    for (size_t i = 0; i < (size_t)curve.steps * curve.annotators; i++)
        if (!(curve.values[i] >= 0 && curve.values[i] <= 1))
            return false;
    return curve.annotators > 0;
}

void kino_unscaled_importance_targets(const kino_model_context *model, const kino_item *items, int count,
                                      kino_progress progress, kino_batch *batch)
{
    kino_importance_targets(model, items, count, progress, batch);
    float *target = kino_batch_floats(batch, "target");
    for (int i = 0; i < count; target += items[i++].timeline.steps) {
        if (!items[i].labels || !lies_in_unit_range(items[i].labels->curve))
            continue;
        const kino_curve curve = items[i].labels->curve;
        for (int t = 0; t < curve.steps; t++)
            target[t] = (float)(sum_of_annotators(curve, t) / curve.annotators);
    }
}

kino_labels kino_decode_importance(const kino_model_context *model __attribute__((unused)),
                                   const kino_item *item __attribute__((unused)), const kino_values *outputs,
                                   kino_arena *arena)
{
    double *scores = KINO_NEW(arena, double, outputs->rows);
    for (int t = 0; t < outputs->rows; t++)
        scores[t] = outputs->values[t];
    return (kino_labels){.curve = {scores, outputs->rows, .annotators = 1}};
}
