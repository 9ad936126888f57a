/* The gradient check: central differences against the recorded gradients. */
#include "kino/graph.h"

#include "autograd/node.h"
#include "autograd/weights.h"
#include "kino/base.h"

#include <math.h>

/* The loss is the sum of the result times fixed random weights, so that no two errors cancel. */
typedef struct {
    kino_gradient_check check;
    kino_graph *graph;
    kino_plan *plan;
    kino_batch *batch;
    kino_tensor *result;
    const float *probe;
} checker;

static const float *random_probe(kino_shape shape, kino_arena *arena)
{
    kino_random random = kino_random_stream(7, "probe", 0);
    float *values = KINO_NEW(arena, float, shape.rows *shape.width);
    for (long i = 0; i < shape.rows * shape.width; i++)
        values[i] = (float)(2 * kino_random_uniform(&random) - 1);
    return values;
}

/* Summed in double precision. */
static double loss_at(const checker *c, const char *name, const float *values)
{
    kino_weights_set(c->graph->weights, name, values);
    kino_run(c->plan, c->batch, 0);
    int rows;
    const float *result = kino_read(c->plan, c->result, &rows);
    double sum = 0;
    for (size_t i = 0; i < (size_t)rows * kino_width(c->result); i++)
        sum += (double)result[i] * c->probe[i];
    return sum;
}

static bool check_parameter(const checker *c, const kino_tensor *parameter, const kino_tensor *gradient,
                            kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *name = parameter->variable->name;
    const size_t size = kino_weight_size(parameter->variable->spec.dims);
    float *values = (float *)kino_weights_get(c->graph->weights, name, &scratch);
    double *slopes = KINO_NEW(&scratch, double, size), steepest = 0;
    for (size_t i = 0; i < size; i++) {
        const float own = values[i], high = own + c->check.step, low = own - c->check.step;
        values[i] = high;
        slopes[i] = loss_at(c, name, values);
        values[i] = low;
        slopes[i] = (slopes[i] - loss_at(c, name, values)) / (high - low);
        values[i] = own;
        steepest = fmax(steepest, fabs(slopes[i]));
    }
    loss_at(c, name, values);
    const float *computed = kino_as_weight(parameter, kino_read(c->plan, gradient, NULL), &scratch).values;
    for (size_t i = 0; i < size; i++)
        if (!(fabs(computed[i] - slopes[i]) <= c->check.tolerance * steepest))
            return kino_fail(err, "%s: value %zu has the gradient %.6g, but the slope %.6g", name, i, computed[i],
                             slopes[i]);
    return true;
}

bool kino_check_gradients_with(kino_gradient_check check, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    check.step = check.step ? check.step : 0x1p-8F;
    check.tolerance = check.tolerance ? check.tolerance : 1e-3F;
    kino_weights *weights = kino_weights_new(&arena, kino_cpu(kino_widest_isa()), 1);
    checker c = {check, .graph = kino_graph_new(&arena, weights, KINO_TRAINING)};
    kino_tensor *y = check.record(c.graph, check.context);
    c.result = kino_output(y, "result");
    c.probe = random_probe(y->shape, &arena);

    const kino_tensors parameters =
        kino_backward(kino_sum(kino_multiply(y, kino_constant(c.graph, y->shape, c.probe))));
    kino_tensors gradients = {0};
    for (size_t i = 0; i < parameters.count; i++)
        KINO_PUSH(&arena, &gradients, kino_output(kino_gradient(parameters.items[i]), "gradient"));
    for (size_t i = 0; i < c.graph->nodes.count; i++)
        if (c.graph->nodes.items[i]->variable && !c.graph->nodes.items[i]->gradient && !c.graph->error)
            return kino_fail(err, "%s: no gradient reaches it", c.graph->nodes.items[i]->variable->name);
    if (!(c.plan = kino_compile(c.graph, err)))
        return false;
    c.batch = kino_batch_new(c.graph, &arena);
    if (check.fill)
        check.fill(c.batch, check.context);
    for (size_t i = 0; i < gradients.count; i++)
        if (!check_parameter(&c, parameters.items[i], gradients.items[i], err))
            return false;
    return true;
}
