/* Named tensors that outlive a step: their first values, their memory on a device, and their passage between the
 * graph's layout and a checkpoint's. */
#include "autograd/weights.h"
#include "autograd/node.h"
#include "autograd/update.h"
#include "base/limits.h"
#include "kino/base.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

static const kino_op parameter_op = {"parameter", .storage = KINO_VARIABLE};

kino_weights *kino_weights_new(kino_arena *arena, const kino_device *device, uint64_t seed)
{
    /* The weights may take half of the memory, since a checkpoint is a second copy of them. */
    const kino_weights weights = {arena, device, seed, .most_bytes = kino_memory_limit() / 2};
    return kino_copy(arena, &weights, 1, sizeof weights);
}

void kino_weights_restore(kino_weights *weights, kino_weight_list stored, const char *origin, const char *optional)
{
    weights->stored = stored;
    weights->origin = origin;
    weights->optional = optional;
    weights->borrowing = false;
}

void kino_weights_borrow(kino_weights *weights, kino_weight_list stored, const char *origin)
{
    kino_weights_restore(weights, stored, origin, NULL);
    weights->borrowing = true;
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

enum { WORTH_SHARING = 1 << 16, TILE_WIDTH = 64 };

typedef enum { TO_GRAPH, TO_CHECKPOINT } direction;

static bool is_in_order(const kino_parameter_spec *spec)
{
    bool in_order = true;
    for (int axis = 0; axis < kino_weight_rank(spec->dims); axis++)
        in_order &= spec->order[axis] == axis;
    return in_order;
}

static void copy_values(const float *from, size_t size, float *to)
{
#pragma omp parallel for num_threads(size > WORTH_SHARING ? kino_threads() : 1)
    for (size_t first = 0; first < size; first += WORTH_SHARING)
        memcpy(to + first, from + first, sizeof *to * KINO_MIN((size_t)WORTH_SHARING, size - first));
}

/* Takes the graph's layout in tiles of lines along its innermost axis. Neighbouring lines are often neighbours in
 * the checkpoint too, so a tile uses all of each cache line that it touches there. */
static void permute(const kino_parameter_spec *spec, const float *from, direction way, float *to)
{
    if (is_in_order(spec)) {
        copy_values(from, kino_weight_size(spec->dims), to);
        return;
    }
    const int rank = kino_weight_rank(spec->dims), innermost = spec->order[rank - 1];
    size_t strides[KINO_MAX_AXES] = {0}, size = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = size;
        size *= spec->dims[axis];
    }
    const size_t length = spec->dims[innermost], lines = size / length;

#pragma omp parallel for collapse(2) num_threads(size > WORTH_SHARING ? kino_threads() : 1)
    for (size_t first = 0; first < length; first += TILE_WIDTH)
        for (size_t line = 0; line < lines; line++) {
            size_t there = first * strides[innermost], rest = line;
            for (int place = rank - 2; place >= 0; place--) {
                const int axis = spec->order[place];
                there += rest % spec->dims[axis] * strides[axis];
                rest /= spec->dims[axis];
            }
            const size_t end = line * length + KINO_MIN(first + TILE_WIDTH, length);
            for (size_t here = line * length + first; here < end; here++, there += strides[innermost])
                to[way == TO_GRAPH ? here : there] = from[way == TO_GRAPH ? there : here];
        }
}

static kino_weight named_as(const kino_variable *variable, const float *values)
{
    kino_weight weight = {variable->name, .values = values};
    memcpy(weight.dims, variable->spec.dims, sizeof weight.dims);
    return weight;
}

static kino_weight weight_of(const kino_variable *variable, const float *values, kino_arena *arena)
{
    float *copy = KINO_NEW(arena, float, kino_weight_size(variable->spec.dims));
    permute(&variable->spec, values, TO_CHECKPOINT, copy);
    return named_as(variable, copy);
}

kino_weight kino_as_weight(const kino_tensor *parameter, const float *values, kino_arena *arena)
{
    return weight_of(parameter->variable, values, arena);
}

static bool is_on_host(const kino_weights *weights) { return !weights->device->queue; }

static kino_weight download(const kino_weights *weights, const kino_variable *variable, kino_arena *arena)
{
    if (is_on_host(weights))
        return weight_of(variable, variable->data, arena);
    KINO_SCOPED_ARENA(scratch);
    const size_t size = kino_weight_size(variable->spec.dims);
    float *values = KINO_NEW(&scratch, float, size);
    weights->device->download(values, variable->data, size * sizeof(float));
    return weight_of(variable, values, arena);
}

static void upload(const kino_weights *weights, const kino_variable *variable, const float *values)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t size = kino_weight_size(variable->spec.dims);
    float *ordered = is_on_host(weights) ? variable->data : KINO_NEW(&scratch, float, size);
    permute(&variable->spec, values, TO_GRAPH, ordered);
    if (!is_on_host(weights))
        weights->device->upload(variable->data, ordered, size * sizeof(float));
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
    assert(variable && !weights->borrowing);
    upload(weights, variable, values);
}

kino_weight_list kino_weights_export(const kino_weights *weights, kino_arena *arena)
{
    kino_weight_list list = {0};
    for (size_t i = 0; i < weights->variables.count; i++)
        KINO_PUSH(arena, &list, download(weights, weights->variables.items[i], arena));
    return list;
}

kino_weight_list kino_weights_lend(const kino_weights *weights, kino_arena *arena)
{
    kino_weight_list list = {0};
    for (size_t i = 0; i < weights->variables.count; i++) {
        const kino_variable *variable = weights->variables.items[i];
        const bool fits = is_on_host(weights) && is_in_order(&variable->spec);
        KINO_PUSH(arena, &list, fits ? named_as(variable, variable->data) : download(weights, variable, arena));
    }
    return list;
}

/* A value takes one draw for its uniform part and two for its normal part, so each thread can skip to its own. */
static void draw(const kino_weights *weights, const kino_variable *variable, float *values)
{
    const size_t size = kino_weight_size(variable->spec.dims);
    const kino_init init = variable->spec.init;
#pragma omp parallel for num_threads(size > WORTH_SHARING ? kino_threads() : 1)
    for (size_t first = 0; first < size; first += WORTH_SHARING) {
        kino_random random = kino_random_stream(weights->seed, variable->name, 0);
        kino_random_seek(&random, first * ((init.bound ? 1 : 0) + (init.deviation ? 2 : 0)));
        for (size_t i = first; i < KINO_MIN(first + WORTH_SHARING, size); i++)
            values[i] = (float)((init.values ? init.values[i] : init.center) +
                                (init.bound ? init.bound * (2 * kino_random_uniform(&random) - 1) : 0) +
                                (init.deviation ? init.deviation * kino_random_normal(&random) : 0));
    }
}

/* A device's memory starts as zeros. */
static void start_fresh(const kino_weights *weights, const kino_variable *variable)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_init init = variable->spec.init;
    if (!init.values && !init.center && !init.bound && !init.deviation)
        return;
    const bool in_place = is_on_host(weights) && is_in_order(&variable->spec);
    float *values = in_place ? variable->data : KINO_NEW(&scratch, float, kino_weight_size(variable->spec.dims));
    draw(weights, variable, values);
    if (!in_place)
        upload(weights, variable, values);
}

/* Leaves `*values` NULL for a tensor that starts fresh. False, with the graph's error set, if it may not. */
static bool find_stored(kino_graph *graph, const kino_variable *variable, const float **values)
{
    const kino_weights *weights = graph->weights;
    const int *dims = variable->spec.dims;
    const kino_weight *stored = NULL;
    for (size_t i = 0; !stored && i < weights->stored.count; i++)
        if (strcmp(weights->stored.items[i].name, variable->name) == 0)
            stored = &weights->stored.items[i];
    const bool optional = weights->optional && strstr(variable->name, weights->optional) == variable->name;
    if (!stored && weights->origin && !optional)
        kino_reject(graph, "%s has no such tensor", weights->origin);
    else if (stored && memcmp(stored->dims, dims, sizeof stored->dims) != 0)
        kino_reject(graph, "the model needs %s, but %s has %s", kino_describe_dims(graph->arena, dims), weights->origin,
                    kino_describe_dims(graph->arena, stored->dims));
    *values = stored ? stored->values : NULL;
    return !graph->error;
}

static bool give_own_memory(kino_graph *graph, kino_variable *variable, const float *values)
{
    kino_weights *weights = graph->weights;
    const size_t bytes = sizeof(float) * kino_weight_size(variable->spec.dims);
    const double total = weights->bytes + (double)bytes;
    variable->data = total <= weights->most_bytes ? weights->device->allocate(bytes) : NULL;
    if (!variable->data) {
        kino_reject(graph, "with it the weights take %.2f GB, for which %s has too little memory", 1e-9 * total,
                    weights->device->name);
        return false;
    }
    weights->bytes = total;
    kino_defer(weights->arena, weights->device->release, variable->data);
    if (values)
        upload(weights, variable, values);
    else
        start_fresh(weights, variable);
    return true;
}

static const kino_variable *find_or_make(kino_graph *graph, const char *name, kino_parameter_spec spec)
{
    kino_weights *weights = graph->weights;
    const kino_variable *known = find_variable(weights, name);
    if (known)
        return known;

    kino_variable variable = {kino_format(weights->arena, "%s", name), spec, NULL};
    const float *values;
    if (!find_stored(graph, &variable, &values))
        return NULL;
    if (weights->borrowing && is_on_host(weights) && is_in_order(&spec))
        variable.data = (float *)values;
    else if (!give_own_memory(graph, &variable, values))
        return NULL;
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
    const bool has_order = spec.order[0] != spec.order[1];
    if (!has_order)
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

/* A norm or a scale may be stored as [1, width, 1], which is also a filter's shape. But only the filter starts at
 * random. */
bool kino_is_matrix(const kino_tensor *parameter)
{
    const kino_parameter_spec *spec = &parameter->variable->spec;
    const int rank = kino_weight_rank(spec->dims);
    int long_axes = 0;
    for (int axis = 0; axis < rank; axis++)
        long_axes += spec->dims[axis] > 1;
    const bool starts_at_random = spec->init.bound || spec->init.deviation;
    return long_axes > 1 || (rank > 1 && starts_at_random);
}
