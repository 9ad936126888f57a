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

static const kino_op adam_op = {"Adam", KINO_OPTIMIZE, .storage = KINO_UPDATE};
static const kino_op sgd_op = {"SGD", KINO_OPTIMIZE, .storage = KINO_UPDATE};
static const kino_op accumulate_op = {"accumulate", KINO_MAP, .storage = KINO_UPDATE};
static const kino_op blend_op = {"blend", KINO_MAP, .storage = KINO_UPDATE};

static bool is_state_like(const kino_tensor *state, const kino_tensor *other)
{
    return state->variable && kino_same_shape(state->shape, other->shape);
}

static bool is_scalar(const kino_tensor *x) { return kino_same_shape(x->shape, kino_matrix(1, 1)); }

void kino_set_update_condition(kino_graph *graph, kino_tensor *condition)
{
    if (condition && !is_scalar(condition))
        kino_reject(graph, "the condition of updates is one number, not %s", kino_describe(condition));
    graph->updates_due = condition ? kino_select(condition)->shape.count : NULL;
}

/* Under a condition the state counts as one item, which is in use only when the update is due. So no kernel knows of
 * conditions, and a step that updates nothing pays nothing. */
static kino_tensor *record_update(kino_tensor node)
{
    const kino_shape whole = node.input[0]->shape;
    node.graph = node.input[0]->graph;
    node.shape = whole;
    if (!node.graph->updates_due)
        return kino_record_node(node);
    node.shape = kino_sequences(1, (int)whole.rows, whole.width);
    node.shape.count = node.graph->updates_due;
    return kino_view_as(kino_record_node(node), whole);
}

kino_tensor *kino_adam_update(kino_tensor *parameter, kino_tensor *gradient, kino_tensor *mean, kino_tensor *square,
                              kino_adam_args args)
{
    if (!is_state_like(parameter, gradient) || !is_state_like(mean, gradient) || !is_state_like(square, gradient) ||
        !kino_same_shape(args.rates->shape, kino_matrix(1, 3)) || !is_scalar(args.factor))
        return kino_reject(parameter->graph, "Adam's tensors do not fit the gradient %s", kino_describe(gradient));
    return record_update((kino_tensor){
        .op = &adam_op,
        .input = {parameter, gradient, mean, square, args.rates, args.factor},
        .settings.adam = {1 - args.beta1, 1 - args.beta2, args.eps, args.coupled_decay, args.decoupled_decay},
    });
}

kino_tensor *kino_sgd_update(kino_tensor *parameter, kino_tensor *gradient, kino_tensor *velocity, kino_sgd_args args)
{
    if (!is_state_like(parameter, gradient) || !is_state_like(velocity, gradient) || !is_scalar(args.rate) ||
        !is_scalar(args.factor))
        return kino_reject(parameter->graph, "SGD's tensors do not fit the gradient %s", kino_describe(gradient));
    return record_update((kino_tensor){
        .op = &sgd_op,
        .input = {parameter, gradient, velocity, NULL, args.rate, args.factor},
        .settings.sgd = {args.momentum, args.decay, args.nesterov},
    });
}

kino_tensor *kino_blend_update(kino_tensor *state, kino_tensor *goal, kino_tensor *rate)
{
    kino_span span;
    if (!is_state_like(state, goal) || !kino_spreads_over(rate->shape, state->shape, &span))
        return kino_reject(state->graph, "cannot blend %s into %s", kino_describe(goal), kino_describe(state));
    return record_update((kino_tensor){
        .op = &blend_op,
        .input = {state, goal, rate},
        .settings.map = {KINO_BLEND, .spans = {KINO_ONE_ROW, KINO_ONE_ROW, span}},
    });
}

kino_tensor *kino_accumulate_update(kino_tensor *sum, kino_tensor *gradient, kino_tensor *restart)
{
    if (!is_state_like(sum, gradient) || !is_scalar(restart))
        return kino_reject(sum->graph, "cannot accumulate %s in %s", kino_describe(gradient), kino_describe(sum));
    return kino_record(sum->graph, &accumulate_op, sum->shape, .input = {sum, gradient, restart},
                       .settings.map = {KINO_ACCUMULATE, .spans = {KINO_ONE_ROW, KINO_ONE_ROW, KINO_ALL_ROWS}});
}
