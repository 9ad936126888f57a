/* Ops that overwrite parameters and their state, and the mean over ranks that may come before. */
#include "autograd/update.h"
#include "autograd/node.h"

static const kino_op average_op = {"mean over ranks", .kernel = KINO_AVERAGE};

kino_tensor *kino_mean_over_ranks(kino_tensor *x)
{
    if (!x->graph->weights->device->queue || !kino_is_fixed(x->shape))
        return kino_reject(x->graph, "%s cannot average %s over ranks", x->graph->weights->device->name,
                           kino_describe(x));
    return kino_record(x->graph, &average_op, x->shape, .input = {x});
}

static const kino_op adam_op = {"Adam", KINO_ADAM, .storage = KINO_UPDATE};
static const kino_op blend_op = {"blend", KINO_MAP, .storage = KINO_UPDATE};

static bool is_state_like(const kino_tensor *state, const kino_tensor *other)
{
    return state->variable && kino_same_shape(state->shape, other->shape);
}

kino_tensor *kino_adam_update(kino_tensor *parameter, kino_tensor *gradient, kino_tensor *mean, kino_tensor *square,
                              kino_adam_args args)
{
    if (!is_state_like(parameter, gradient) || !is_state_like(mean, gradient) || !is_state_like(square, gradient) ||
        !kino_same_shape(args.rates->shape, kino_matrix(1, 3)) ||
        !kino_same_shape(args.factor->shape, kino_matrix(1, 1)))
        return kino_reject(parameter->graph, "Adam's tensors do not fit the gradient %s", kino_describe(gradient));
    return kino_record(
        parameter->graph, &adam_op, parameter->shape,
        .input = {parameter, gradient, mean, square, args.rates, args.factor},
        .settings.adam = {1 - args.beta1, 1 - args.beta2, args.eps, args.coupled_decay, args.decoupled_decay});
}

kino_tensor *kino_blend_update(kino_tensor *state, kino_tensor *goal, kino_tensor *rate)
{
    kino_span span;
    if (!is_state_like(state, goal) || !kino_spreads_over(rate->shape, state->shape, &span))
        return kino_reject(state->graph, "cannot blend %s into %s", kino_describe(goal), kino_describe(state));
    return kino_record(state->graph, &blend_op, state->shape, .input = {state, goal, rate},
                       .settings.map = {KINO_BLEND, .spans = {KINO_ONE_ROW, KINO_ONE_ROW, span}});
}
