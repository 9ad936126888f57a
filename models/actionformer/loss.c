/* ActionFormer's loss: (focal + weight x distance-IoU) / N, summed over the points of a batch. */
#include "models/actionformer/actionformer.h"
#include "models/inputs.h"

static const float FOCAL_ALPHA = 0.25F, NORMALIZER_RATE = 0.1F;

/* (alpha y + (1 - alpha)(1 - y)) (y + p - 2 p y)^2 BCE(p, y), for p = sigmoid(logit) */
static kino_tensor *focal_loss(kino_tensor *logit, kino_tensor *y)
{
    kino_tensor *miss = kino_add(y, kino_multiply(kino_sigmoid(logit), kino_plus(kino_scale(y, -2), 1)));
    kino_tensor *balance = kino_plus(kino_scale(y, 2 * FOCAL_ALPHA - 1), 1 - FOCAL_ALPHA);
    return kino_multiply(balance, kino_multiply(kino_square(miss), kino_binary_cross_entropy(logit, y)));
}

/* 1 - IoU + (the gap between the centres / the hull)^2. Both segments hold the point, so their hull is their union. */
kino_tensor *kino_distance_iou_loss(kino_tensor *distances, kino_tensor *goal)
{
    const kino_shape points = kino_per_row(distances);
    kino_tensor *hull = kino_sum_to(kino_maximum(distances, goal), points);
    kino_tensor *iou = kino_divide(kino_sum_to(kino_minimum(distances, goal), points), hull);
    kino_tensor *error = kino_subtract(distances, goal);
    kino_tensor *gap = kino_scale(kino_subtract(kino_columns(error, 1, 1), kino_columns(error, 0, 1)), 0.5F);
    return kino_add(kino_one_minus(iou), kino_square(kino_divide(gap, hull)));
}

/* N is a moving average of the batches' positive points, which checkpoints keep. Validation must not move it, and takes
 * its batch's own count. */
static kino_tensor *normalizer(const kino_model_context *model, kino_tensor *is_positive)
{
    const kino_actionformer *cfg = model->self;
    kino_graph *graph = kino_graph_of(is_positive);
    kino_tensor *count = kino_at_least(kino_sum(is_positive), 1);
    const kino_mode mode = kino_set_mode(graph, KINO_INFERENCE);
    kino_set_mode(graph, mode);
    if (mode == KINO_INFERENCE)
        return count;
    kino_arena *arena = kino_graph_arena(graph);
    const char *name = kino_format(arena, KINO_MODEL_STATE "%s", kino_input_name(model, "normalizer", arena));
    kino_tensor *average = kino_parameter(graph, name, .dims = {1}, .init = {.center = (float)cfg->first_normalizer});
    return kino_detach(kino_blend_update(average, count, kino_scalar(graph, NORMALIZER_RATE)));
}

kino_tensor *kino_actionformer_loss(const kino_model_context *model, kino_model_outputs outputs)
{
    const kino_actionformer *cfg = model->self;
    kino_tensor *logits = kino_name(outputs.at[KINO_LOGITS], "logits");
    kino_tensor *distances = kino_name(outputs.at[KINO_DISTANCES], "distances");
    kino_graph *graph = kino_graph_of(logits);
    kino_tensor *classes = kino_model_input(model, graph, "target_classes", kino_shape_of(logits));
    kino_tensor *goal = kino_model_input(model, graph, "target_distances", kino_shape_of(distances));
    kino_tensor *weight = kino_model_input(model, graph, "target_weights", kino_per_row(logits));
    kino_tensor *is_positive = kino_above(weight, 0), *n = normalizer(model, is_positive);

    kino_tensor *focal = kino_sum_to(focal_loss(logits, classes), kino_per_row(logits));
    focal = kino_sum(kino_multiply(focal, kino_where(is_positive, weight, kino_scalar(graph, 1))));
    kino_tensor *regression = kino_sum(kino_multiply(kino_distance_iou_loss(distances, goal), weight));
    kino_tensor *loss = kino_add_term(NULL, "classification", 1, kino_divide(focal, n));
    return kino_add_term(loss, "regression", cfg->regression_weight, kino_divide(regression, n));
}
