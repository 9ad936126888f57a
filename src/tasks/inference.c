#include "kino/tasks/inference.h"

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
