/* Recording: a graph with its nodes, inputs, constants, outputs and first error. */
#include "autograd/node.h"
#include "autograd/plan.h"
#include "tensor/queue.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Of the nodes that come before any named tensor. */
static const char FIRST_PLACE[] = "the start";

static const kino_op float_input = {"input", .storage = KINO_INPUT};
static const kino_op integer_input = {"input", .storage = KINO_INPUT, .integers = true};
static const kino_op float_constant = {"constant", .storage = KINO_CONSTANT};
static const kino_op lent_constant = {"constant", .storage = KINO_CONSTANT};
static const kino_op integer_constant = {"constant", .storage = KINO_CONSTANT, .integers = true};

kino_graph *kino_graph_new(kino_arena *arena, kino_weights *weights, kino_mode mode)
{
    kino_graph *graph = KINO_NEW(arena, kino_graph, 1);
    *graph = (kino_graph){.arena = arena, .weights = weights, .mode = mode, .scope = "", .place = FIRST_PLACE};
    graph->poison = kino_record(graph, &float_input, kino_matrix(1, 1));
    graph->step = kino_record(graph, &integer_input, kino_matrix(1, 1));
    graph->cache = weights->device->queue ? weights->device->queue->new_cache(arena) : NULL;
    return graph;
}

kino_arena *kino_graph_arena(const kino_graph *graph) { return graph->arena; }
const char *kino_graph_error(const kino_graph *graph) { return graph->error; }
kino_graph *kino_graph_of(const kino_tensor *x) { return x->graph; }
kino_shape kino_shape_of(const kino_tensor *x) { return x->shape; }
int kino_width(const kino_tensor *x) { return x->shape.width; }
const char *kino_describe(const kino_tensor *x) { return kino_describe_shape(x->graph, x->shape); }
const char *kino_name_of(const kino_tensor *x) { return x->name; }
kino_tensors kino_outputs(const kino_graph *graph) { return graph->outputs; }

kino_mode kino_set_mode(kino_graph *graph, kino_mode mode)
{
    const kino_mode before = graph->mode;
    graph->mode = mode;
    return before;
}

kino_tensor *kino_reject(kino_graph *graph, const char *format, ...)
{
    char cause[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    if (!graph->error)
        graph->error = graph->place == FIRST_PLACE ? kino_format(graph->arena, "%s", cause)
                                                   : kino_format(graph->arena, "%s: %s", graph->place, cause);
    return graph->poison;
}

kino_tensor *kino_record_node(kino_tensor node)
{
    kino_graph *graph = node.graph;
    if (node.shape.rows < 1 || node.shape.rows > INT_MAX / 2 || node.shape.width < 1)
        kino_reject(graph, "%s would give the shape %s", node.op->name, kino_describe_shape(graph, node.shape));
    if (graph->error)
        return graph->poison;
    /* A gradient counts as learning whatever its ops, so that kino_backward sees a loss that depends on one. */
    const bool passes_learning = node.op->gradient || graph->backward;
    for (int i = 0; i < KINO_MAX_INPUTS; i++)
        node.learns |= passes_learning && node.input[i] && node.input[i]->learns;
    node.place = graph->place;
    node.backward = graph->backward;
    node.id = (int)graph->nodes.count;
    KINO_PUSH(graph->arena, &graph->nodes, kino_copy(graph->arena, &node, 1, sizeof node));
    return graph->nodes.items[node.id];
}

kino_tensor *kino_name(kino_tensor *x, const char *name)
{
    x->graph->place = x->place = x->name = kino_format(x->graph->arena, "%s", name);
    return x;
}

kino_tensor *kino_named(kino_graph *graph, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    const char *known = "";
    for (size_t i = 0; i < graph->nodes.count; i++) {
        kino_tensor *x = graph->nodes.items[i];
        if (x->name && strcmp(x->name, name) == 0)
            return x;
        if (x->name && !x->variable)
            known = kino_format(&scratch, "%s %s", known, x->name);
    }
    return kino_reject(graph, "no tensor is named %s; besides the parameters there are:%s", name, known);
}

/* Through a view of its own, so that one tensor can be put out under two names. */
kino_tensor *kino_output(kino_tensor *x, const char *name)
{
    kino_tensor *output = kino_name(kino_view_as(x, x->shape), name);
    output->output = true;
    KINO_PUSH(x->graph->arena, &x->graph->outputs, output);
    return output;
}

static kino_tensor *input_of(kino_graph *graph, const kino_op *op, const char *name, kino_shape shape)
{
    for (size_t i = 0; i < graph->inputs.count; i++) {
        kino_tensor *known = graph->inputs.items[i];
        if (strcmp(known->name, name) == 0)
            return known->op == op && kino_same_shape(known->shape, shape)
                       ? known
                       : kino_reject(graph, "the input %s is already %s", name, kino_describe(known));
    }
    kino_tensor *input = kino_name(kino_record(graph, op, shape), name);
    KINO_PUSH(graph->arena, &graph->inputs, input);
    return input;
}

kino_tensor *kino_input(kino_graph *graph, const char *name, kino_shape shape)
{
    return input_of(graph, &float_input, name, shape);
}

kino_tensor *kino_integer_input(kino_graph *graph, const char *name, kino_shape shape)
{
    return input_of(graph, &integer_input, name, shape);
}

/* Equal constants are one tensor, so the passes of a step share their large tables in the cache. */
static kino_tensor *constant_of(kino_graph *graph, const kino_op *op, kino_shape shape, const void *values)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        kino_tensor *known = graph->nodes.items[i];
        if (known->op == op && kino_same_shape(known->shape, shape) && known->shape.grid == shape.grid &&
            memcmp(known->values, values, kino_bytes_of(shape)) == 0)
            return known;
    }
    kino_tensor *constant = kino_record(graph, op, shape);
    if (!graph->error)
        constant->values = kino_copy(graph->arena, values, kino_bytes_of(shape), 1);
    return constant;
}

kino_tensor *kino_constant(kino_graph *graph, kino_shape shape, const float *values)
{
    return constant_of(graph, &float_constant, shape, values);
}

kino_tensor *kino_integer_constant(kino_graph *graph, kino_shape shape, const int *values)
{
    return constant_of(graph, &integer_constant, shape, values);
}

kino_tensor *kino_lent_constant(kino_graph *graph, kino_shape shape, const float *values)
{
    return kino_record(graph, &lent_constant, shape, .values = values, .frozen = true);
}

kino_tensor *kino_scalar(kino_graph *graph, float value) { return kino_constant(graph, kino_matrix(1, 1), &value); }
