/* Compiles a graph once, and calls it for each batch. */
#include "models/function.h"

#include "base/finite.h"

bool kino_compile_function(kino_tensor *result, kino_function *out, kino_error *err)
{
    kino_graph *graph = kino_graph_of(result);
    *out = (kino_function){.result = kino_output(result, "result")};
    out->plan = kino_compile(graph, err);
    if (out->plan)
        out->batch = kino_batch_new(graph, kino_graph_arena(graph));
    return out->plan != NULL;
}

const float *kino_call_function(const kino_function *function)
{
    kino_run(function->plan, function->batch, 0);
    return kino_read(function->plan, function->result, NULL);
}

const float *kino_copy_output(const kino_function *function, const kino_tensor *output, kino_arena *arena)
{
    int rows;
    const float *values = kino_read(function->plan, output, &rows);
    return kino_copy(arena, values, (size_t)rows * kino_width(output), sizeof *values);
}

bool kino_check_outputs(const char *video, const float *values, size_t count, kino_error *err)
{
    return kino_all_finite(values, count) ||
           kino_fail(err, "%s: the model's outputs are not finite; its weights or these features are too large", video);
}
