/* The softmax and the normalisation of each row. */
#include "autograd/node.h"

static const kino_op backward_op = {"rowwise backward", .kernel = KINO_ROWWISE};

static void rowwise_gradient(kino_tensor *y, kino_tensor *dy)
{
    kino_tensor *x = y->input[0];
    kino_settings backward = y->settings;
    const bool softmax = backward.rowwise.function == KINO_SOFTMAX;
    backward.rowwise.function = softmax ? KINO_SOFTMAX_BACKWARD : KINO_NORM_BACKWARD;
    kino_add_gradient(
        x, kino_record(y->graph, &backward_op, y->shape, .input = {softmax ? y : x, dy}, .settings = backward));
}

static const kino_op softmax_op = {"softmax", KINO_ROWWISE, .gradient = rowwise_gradient};
static const kino_op normalize_op = {"normalize", KINO_ROWWISE, .gradient = rowwise_gradient};

kino_tensor *kino_softmax_with(kino_tensor *x, kino_softmax_args args)
{
    const int parts = KINO_MAX(args.parts, 1);
    if (kino_width(x) % parts || args.scale < 0)
        return kino_reject(x->graph, "%s has no softmax in %d parts at a scale of %g", kino_describe(x), parts,
                           args.scale);
    return kino_record(x->graph, &softmax_op, x->shape, .input = {x},
                       .settings.rowwise = {KINO_SOFTMAX, parts, .scale = args.scale ? args.scale : 1});
}

kino_tensor *kino_normalize_with(kino_tensor *x, kino_normalize_args args)
{
    return kino_record(x->graph, &normalize_op, x->shape, .input = {x},
                       .settings.rowwise = {KINO_NORM, 1, .eps = args.eps, .by_deviation = args.by_deviation});
}
