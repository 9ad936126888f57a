#include "autograd/node.h"
#include "kino/base/limits.h"
#include "kino/base/random.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

static const kino_op parameter_op = {"parameter", .storage = KINO_VARIABLE};

kino_weights *kino_weights_new(kino_arena *arena, const kino_device *device, uint64_t seed)
{
    /* A checkpoint is a second copy of them. */
    const kino_weights weights = {arena, device, seed, .most_bytes = kino_memory_limit() / 2};
    return kino_copy(arena, &weights, 1, sizeof weights);
}

void kino_weights_restore(kino_weights *weights, kino_weight_list stored, const char *origin, const char *optional)
{
    weights->stored = stored;
    weights->origin = origin;
    weights->optional = optional;
}

int kino_weight_rank(const int dims[KINO_MAX_AXES])
{
    int rank = 0;
    while (rank < KINO_MAX_AXES && dims[rank])
        rank++;
    return rank;
}

size_t kino_weight_size(const int dims[KINO_MAX_AXES])
{
    size_t size = 1;
    for (int axis = 0; axis < kino_weight_rank(dims); axis++)
        if (__builtin_mul_overflow(size, dims[axis], &size))
            return SIZE_MAX;
    return size;
}

const char *kino_describe_dims(kino_arena *arena, const int dims[KINO_MAX_AXES])
{
    const char *text = "";
    for (int axis = 0; axis < kino_weight_rank(dims); axis++)
        text = kino_format(arena, "%s%s%d", text, axis ? ", " : "", dims[axis]);
    return kino_format(arena, "[%s]", text);
}

typedef enum { TO_GRAPH, TO_CHECKPOINT } direction;

/* Counts through the graph's layout like an odometer, and follows along in the checkpoint's. */
static float *permuted(const kino_parameter_spec *spec, const float *from, direction way, kino_arena *arena)
{
    const int rank = kino_weight_rank(spec->dims);
    const size_t size = kino_weight_size(spec->dims);
    size_t strides[KINO_MAX_AXES] = {0}, there = 0, stride = 1;
    for (int axis = rank - 1; axis >= 0; stride *= spec->dims[axis--])
        strides[axis] = stride;

    float *to = KINO_NEW(arena, float, size);
    int index[KINO_MAX_AXES] = {0};
    for (size_t here = 0; here < size; here++) {
        to[way == TO_GRAPH ? here : there] = from[way == TO_GRAPH ? there : here];
        for (int place = rank - 1; place >= 0; place--) {
            const int axis = spec->order[place];
            there += strides[axis];
            if (++index[axis] < spec->dims[axis])
                break;
            there -= index[axis] * strides[axis];
            index[axis] = 0;
        }
    }
    return to;
}

static kino_weight weight_of(const kino_variable *variable, const float *values, kino_arena *arena)
{
    kino_weight weight = {variable->name, .values = permuted(&variable->spec, values, TO_CHECKPOINT, arena)};
    memcpy(weight.dims, variable->spec.dims, sizeof weight.dims);
    return weight;
}

kino_weight kino_as_weight(const kino_tensor *parameter, const float *values, kino_arena *arena)
{
    return weight_of(parameter->variable, values, arena);
}

static kino_weight download(const kino_weights *weights, const kino_variable *variable, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t size = kino_weight_size(variable->spec.dims);
    float *values = KINO_NEW(&scratch, float, size);
    weights->device->download(values, variable->data, size * sizeof(float));
    return weight_of(variable, values, arena);
}

static void upload(const kino_weights *weights, const kino_variable *variable, const float *values)
{
    KINO_SCOPED_ARENA(scratch);
    bool in_order = true;
    for (int axis = 0; axis < kino_weight_rank(variable->spec.dims); axis++)
        in_order &= variable->spec.order[axis] == axis;
    weights->device->upload(variable->data, in_order ? values : permuted(&variable->spec, values, TO_GRAPH, &scratch),
                            sizeof(float) * kino_weight_size(variable->spec.dims));
}

static const kino_variable *find_variable(const kino_weights *weights, const char *name)
{
    for (size_t i = 0; i < weights->variables.count; i++)
        if (strcmp(weights->variables.items[i]->name, name) == 0)
            return weights->variables.items[i];
    return NULL;
}

const float *kino_weights_get(const kino_weights *weights, const char *name, kino_arena *arena)
{
    const kino_variable *variable = find_variable(weights, name);
    assert(variable);
    return download(weights, variable, arena).values;
}

void kino_weights_set(kino_weights *weights, const char *name, const float *values)
{
    const kino_variable *variable = find_variable(weights, name);
    assert(variable);
    upload(weights, variable, values);
}

kino_weight_list kino_weights_export(const kino_weights *weights, kino_arena *arena)
{
    kino_weight_list list = {0};
    for (size_t i = 0; i < weights->variables.count; i++)
        KINO_PUSH(arena, &list, download(weights, weights->variables.items[i], arena));
    return list;
}

/* In the checkpoint's layout; NULL, with the graph's error set, if the stored weights do not have them. */
static const float *first_values(kino_graph *graph, const kino_variable *variable, kino_arena *arena)
{
    const kino_weights *weights = graph->weights;
    const kino_parameter_spec *spec = &variable->spec;
    for (size_t i = 0; i < weights->stored.count; i++)
        if (strcmp(weights->stored.items[i].name, variable->name) == 0) {
            const kino_weight *stored = &weights->stored.items[i];
            if (memcmp(stored->dims, spec->dims, sizeof spec->dims) == 0)
                return stored->values;
            kino_reject(graph, "the model needs %s, but %s has %s", kino_describe_dims(arena, spec->dims),
                        weights->origin, kino_describe_dims(arena, stored->dims));
            return NULL;
        }
    if (weights->origin && !(weights->optional && strstr(variable->name, weights->optional) == variable->name)) {
        kino_reject(graph, "%s has no such tensor", weights->origin);
        return NULL;
    }
    const size_t size = kino_weight_size(spec->dims);
    float *values = KINO_NEW(arena, float, size);
    kino_random random = kino_random_stream(weights->seed, variable->name, 0);
    const kino_init init = spec->init;
    for (size_t i = 0; i < size; i++)
        values[i] = (float)((init.values ? init.values[i] : init.center) +
                            (init.bound ? init.bound * (2 * kino_random_uniform(&random) - 1) : 0) +
                            (init.deviation ? init.deviation * kino_random_normal(&random) : 0));
    return values;
}

static const kino_variable *find_or_make(kino_graph *graph, const char *name, kino_parameter_spec spec)
{
    kino_weights *weights = graph->weights;
    const kino_variable *known = find_variable(weights, name);
    if (known)
        return known;

    KINO_SCOPED_ARENA(scratch);
    const size_t bytes = sizeof(float) * kino_weight_size(spec.dims);
    const double total = weights->bytes + (double)bytes;
    kino_variable variable = {kino_format(weights->arena, "%s", name), spec,
                              total <= weights->most_bytes ? weights->device->allocate(bytes) : NULL};
    if (!variable.data) {
        kino_reject(graph, "with it the weights take %.2f GB, for which %s has too little memory", 1e-9 * total,
                    weights->device->name);
        return NULL;
    }
    weights->bytes = total;
    kino_defer(weights->arena, weights->device->release, variable.data);
    const float *values = first_values(graph, &variable, &scratch);
    if (!values)
        return NULL;
    upload(weights, &variable, values);
    KINO_PUSH(weights->arena, &weights->variables, kino_copy(weights->arena, &variable, 1, sizeof variable));
    return weights->variables.items[weights->variables.count - 1];
}

static kino_tensor *variable_named(kino_graph *graph, const char *name, kino_parameter_spec spec)
{
    graph->place = name;
    const size_t size = kino_weight_size(spec.dims);
    if (size > INT_MAX / 2)
        return kino_reject(graph, "%s is more than the limit of %d values", kino_describe_dims(graph->arena, spec.dims),
                           INT_MAX / 2);
    if (!spec.width || size % spec.width)
        return kino_reject(graph, "cannot hold %s as rows of %d", kino_describe_dims(graph->arena, spec.dims),
                           spec.width);
    const kino_variable *variable = graph->error ? NULL : find_or_make(graph, name, spec);
    if (!variable)
        return graph->poison;
    if (memcmp(&variable->spec, &spec, offsetof(kino_parameter_spec, width) + sizeof spec.width) != 0)
        return kino_reject(graph, "is already laid out as %s", kino_describe_dims(graph->arena, variable->spec.dims));
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->variable == variable)
            return graph->nodes.items[i];
    return kino_record(graph, &parameter_op, kino_matrix(size / spec.width, spec.width), .variable = variable,
                       .name = name, .learns = true, .data = variable->data);
}

kino_tensor *kino_parameter_with(kino_graph *graph, const char *name, kino_parameter_spec spec)
{
    const int rank = kino_weight_rank(spec.dims);
    if (spec.order[0] == spec.order[1])
        for (int axis = 0; axis < rank; axis++)
            spec.order[axis] = axis;
    if (!spec.width && rank)
        spec.width = spec.dims[spec.order[rank - 1]];
    return variable_named(graph, kino_format(graph->arena, "%s%s", graph->scope, name), spec);
}

void kino_set_scope(kino_graph *graph, const char *prefix) { graph->scope = kino_format(graph->arena, "%s", prefix); }

kino_tensor *kino_companion(kino_tensor *parameter, const char *prefix, bool zeroed)
{
    kino_graph *graph = parameter->graph;
    if (!parameter->variable)
        return kino_reject(graph, "only a parameter has companions");
    kino_parameter_spec spec = parameter->variable->spec;
    if (zeroed)
        spec.init = (kino_init){0};
    return variable_named(graph, kino_format(graph->arena, "%s%s", prefix, parameter->name), spec);
}
