#include "support/graphs.h"

#include "autograd/node.h"
#include "kino/base.h"
#include "kino/graph.h"

#include <math.h>

float *random_floats(const char *purpose, size_t count)
{
    kino_random random = kino_random_stream(7, purpose, 0);
    float *values = KINO_NEW(arena, float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * kino_random_uniform(&random) - 1);
    return values;
}

kino_graph *new_graph(kino_isa isa)
{
    return kino_graph_new(arena, kino_weights_new(arena, kino_cpu(isa), 1), KINO_TRAINING);
}

kino_tensor *constant_of(kino_graph *graph, kino_shape shape, const char *purpose)
{
    return kino_constant(graph, shape, random_floats(purpose, shape.rows * shape.width));
}

kino_tensor *learned(kino_graph *graph, const char *name, kino_shape shape)
{
    const int items = shape.count ? *(const int *)shape.count->values : shape.items;
    const int rows = shape.offsets ? ((const int *)shape.offsets->values)[items] : items * shape.length;
    kino_tensor *side = kino_above(constant_of(graph, kino_matrix(rows, shape.width), name), 0);
    kino_tensor *x = kino_parameter(graph, name, .dims = {rows, shape.width}, .init.bound = 0.5F);
    x = kino_add(x, kino_plus(kino_scale(side, 1.6F), -0.8F));
    return kino_view_as(x, shape);
}

kino_shape ragged(kino_graph *graph, int width)
{
    return (kino_shape){
        .items = 4,
        .rows = 7,
        .longest = 4,
        .width = width,
        .count = kino_integer_constant(graph, kino_matrix(1, 1), (int[]){3}),
        .offsets = kino_integer_constant(graph, kino_matrix(5, 1), (int[]){0, 2, 2, 5, -1}),
    };
}

result *compute(bool plain, kino_tensor *const *tensors)
{
    kino_graph *graph = kino_graph_of(tensors[0]);
    kino_tensors outputs = {0};
    for (; *tensors; tensors++)
        KINO_PUSH(arena, &outputs, kino_output(*tensors, "result"));
    kino_plan *plan = kino_compile(graph, &err, .plain = plain);
    assert_ok(plan);
    kino_run(plan, kino_batch_new(graph, arena), 0);
    result *results = KINO_NEW(arena, result, outputs.count);
    for (size_t i = 0; i < outputs.count; i++) {
        const float *values = kino_read(plan, outputs.items[i], &results[i].rows);
        results[i].width = kino_width(outputs.items[i]);
        results[i].values = kino_copy(arena, values, (size_t)results[i].rows * results[i].width, sizeof *values);
    }
    return results;
}

result value_of(kino_tensor *x) { return *compute(false, (kino_tensor *[]){x, NULL}); }

void check_values(result got, const double *expected, size_t count, double tolerance, const char *file, int line)
{
    if ((size_t)got.rows * got.width != count)
        fail_at(file, line, "%d x %d values, not %zu", got.rows, got.width, count);
    double scale = 0;
    for (size_t i = 0; i < count; i++)
        scale = fmax(scale, fabs(expected[i]));
    for (size_t i = 0; i < count; i++)
        if (!(fabs(got.values[i] - expected[i]) <= tolerance * scale))
            fail_at(file, line, "row %zu, column %zu is %.9g, not %.9g", i / got.width, i % got.width, got.values[i],
                    expected[i]);
}

typedef struct {
    kino_tensor *(*record)(kino_graph *);
} recorder;

static kino_tensor *record_with(kino_graph *graph, void *context) { return ((recorder *)context)->record(graph); }

void check_gradients(kino_tensor *(*record)(kino_graph *), const char *file, int line)
{
    if (!kino_check_gradients(&err, .record = record_with, .context = &(recorder){record}))
        fail_at(file, line, "%s", err.message);
}
