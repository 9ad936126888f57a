/* The losses that several models share. */
#include "kino/layers.h"

static kino_tensor *damped_mean(kino_tensor *values, kino_tensor *condition, float damping)
{
    kino_tensor *count = kino_at_least(kino_plus(kino_sum(condition), damping), 1);
    return kino_divide(kino_sum(kino_multiply(values, condition)), count);
}

kino_tensor *kino_mean_where(kino_tensor *values, kino_tensor *condition) { return damped_mean(values, condition, 0); }

kino_tensor *kino_squared_error(kino_tensor *a, kino_tensor *b) { return kino_square(kino_subtract(a, b)); }

kino_tensor *kino_item_mse(kino_tensor *a, kino_tensor *b)
{
    return kino_mean_to(kino_squared_error(a, b), kino_per_item(a));
}

static kino_tensor *safe_log(kino_tensor *probability) { return kino_log(kino_plus(probability, 1e-6F)); }

kino_tensor *kino_balanced_log_loss(kino_tensor *probability, kino_tensor *positive, float damping)
{
    kino_tensor *hit = damped_mean(safe_log(probability), positive, damping);
    kino_tensor *miss = damped_mean(safe_log(kino_one_minus(probability)), kino_one_minus(positive), damping);
    return kino_scale(kino_add(hit, miss), -0.5F);
}

kino_tensor *kino_binary_cross_entropy(kino_tensor *logit, kino_tensor *target)
{
    return kino_subtract(kino_softplus(logit), kino_multiply(target, logit));
}

/* 0, 1, 2, ... as one row or one column. */
static kino_tensor *counting(kino_graph *graph, int rows, int width)
{
    float *numbers = KINO_NEW(kino_graph_arena(graph), float, (size_t)rows *width);
    for (int i = 0; i < rows * width; i++)
        numbers[i] = (float)i;
    return kino_constant(graph, kino_matrix(rows, width), numbers);
}

kino_tensor *kino_cross_entropy(kino_tensor *logits, kino_tensor *classes)
{
    kino_graph *graph = kino_graph_of(logits);
    kino_tensor *wrong = kino_subtract(counting(graph, 1, kino_width(logits)), classes);

    kino_tensor *chosen = kino_where(wrong, kino_scalar(graph, 0), kino_log_softmax(logits));
    return kino_scale(kino_mean(kino_sum_to(chosen, kino_per_row(logits))), -1);
}

static kino_tensor *unit(kino_tensor *x) { return kino_unit_rows(x, 1e-8F); }

kino_tensor *kino_triplet_loss(kino_tensor *anchor, kino_tensor *positive, kino_tensor *negative, float margin)
{
    kino_tensor *apart = kino_subtract(unit(negative), unit(positive));
    kino_tensor *gap = kino_sum_to(kino_multiply(unit(anchor), apart), kino_per_row(anchor));
    return kino_mean(kino_relu(kino_plus(gap, margin)));
}

kino_tensor *kino_contrastive_loss(kino_tensor *anchors, kino_tensor *candidates, kino_tensor *left_out,
                                   float temperature)
{
    kino_graph *graph = kino_graph_of(anchors);
    kino_tensor *cosines = kino_matmul(unit(anchors), unit(candidates), .transpose_b = true);
    kino_tensor *logits = kino_scale(cosines, 1 / temperature);
    if (left_out)
        logits = kino_where(left_out, kino_scalar(graph, KINO_NO_SCORE), logits);
    return kino_cross_entropy(logits, counting(graph, (int)kino_shape_of(anchors).rows, 1));
}

kino_tensor *kino_add_term(kino_tensor *total, const char *name, double weight, kino_tensor *term)
{
    kino_tensor *weighted = kino_scale(kino_output(term, name), (float)weight);
    return total ? kino_add(total, weighted) : weighted;
}
