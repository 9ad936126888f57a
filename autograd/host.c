/* Work on the host in mid-step. */
#include "autograd/planner.h"

static const kino_op float_op = {"host op", .storage = KINO_HOST};
static const kino_op integer_op = {"host op", .storage = KINO_HOST, .integers = true};

kino_tensor *kino_on_host_with(kino_shape shape, kino_host_args args)
{
    kino_graph *graph = args.inputs[0]->graph;
    return kino_record(graph, args.integers ? &integer_op : &float_op, shape,
                       .input = {args.inputs[0], args.inputs[1], args.inputs[2], args.inputs[3]},
                       .host = kino_copy(graph->arena, &args, 1, sizeof args));
}

kino_host_input kino_download(const kino_tensor *x, kino_arena *arena)
{
    const kino_device *device = x->graph->weights->device;
    int items = x->shape.items;
    if (x->shape.count)
        device->download(&items, x->shape.count->data, sizeof items);
    if (x->transient)
        items = 0;
    int *starts = KINO_NEW(arena, int, items + 1);
    for (int item = 0; item <= items; item++)
        starts[item] = item * x->shape.length;
    if (x->shape.offsets)
        device->download(starts, x->shape.offsets->data, sizeof *starts * (items + 1));
    const size_t bytes = sizeof(float) * starts[items] * x->shape.width;
    void *values = kino_alloc(arena, bytes, 1);
    device->download(values, x->data, bytes);
    return (kino_host_input){values, items, starts[items], x->shape.width, starts};
}

void kino_run_on_host(const kino_tensor *node)
{
    KINO_SCOPED_ARENA(scratch);
    kino_host_input inputs[KINO_MAX_INPUTS] = {0};
    for (int i = 0; node->input[i]; i++)
        inputs[i] = kino_download(node->input[i], &scratch);
    void *out = kino_alloc(&scratch, kino_bytes_of(node->shape), 1);
    node->host->compute(node->host->context, inputs, out);
    node->graph->weights->device->upload(node->data, out, kino_bytes_of(node->shape));
}
