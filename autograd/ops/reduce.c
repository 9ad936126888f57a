/* Sums, means and maxima over rows, items or everything. */
#include "autograd/node.h"

static kino_tensor *reduce(const kino_op *op, kino_fold fold, kino_tensor *x, kino_shape shape)
{
    kino_span span;
    if (!kino_spreads_over(shape, x->shape, &span))
        return kino_reject(x->graph, "%s cannot reduce %s to %s", op->name, kino_describe(x),
                           kino_describe_shape(x->graph, shape));
    return kino_record(x->graph, op, shape, .input = {x}, .settings.reduce = {fold, span});
}

kino_shape kino_per_row(const kino_tensor *x) { return kino_with_width(x->shape, 1); }
kino_shape kino_per_item(const kino_tensor *x) { return kino_with_length(x->shape, 1, 1); }

static void sum_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_broadcast(dy, y->input[0]->shape));
}

static const kino_op sum_op = {"sum", KINO_REDUCE, .gradient = sum_gradient};

kino_tensor *kino_sum_to(kino_tensor *x, kino_shape shape)
{
    return kino_same_shape(x->shape, shape) ? x : reduce(&sum_op, KINO_SUM, x, shape);
}

kino_tensor *kino_sum(kino_tensor *x) { return kino_sum_to(x, kino_matrix(1, 1)); }

kino_tensor *kino_mean_to(kino_tensor *x, kino_shape shape)
{
    const kino_shape from = x->shape;
    const float columns = (float)from.width / (float)shape.width;
    if (kino_same_rows(from, shape) || (!from.offsets && from.count == shape.count))
        return kino_scale(kino_sum_to(x, shape), (float)shape.rows / (float)from.rows / columns);
    kino_tensor *values = kino_sum_to(kino_full(x->graph, kino_per_row(x), columns), kino_with_width(shape, 1));
    return kino_divide(kino_sum_to(x, shape), kino_at_least(values, 1));
}

kino_tensor *kino_mean(kino_tensor *x) { return kino_mean_to(x, kino_matrix(1, 1)); }

static void squares_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_add_gradient(y->input[0], kino_multiply(y->input[0], kino_scale(dy, 2)));
}

static const kino_op squares_op = {"sum of squares", KINO_REDUCE, .gradient = squares_gradient};

kino_tensor *kino_sum_of_squares(kino_tensor *x)
{
    return reduce(&squares_op, KINO_SUM_OF_SQUARES, x, kino_matrix(1, 1));
}

/* Equal largest values share the gradient. */
static void max_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *largest = kino_one_minus(kino_greater(y, y->input[0]));
    kino_add_gradient(y->input[0], kino_multiply(largest, kino_divide(dy, kino_sum_to(largest, y->shape))));
}

static const kino_op max_op = {"max", KINO_REDUCE, .gradient = max_gradient};

kino_tensor *kino_max_to(kino_tensor *x, kino_shape shape) { return reduce(&max_op, KINO_LARGEST, x, shape); }
