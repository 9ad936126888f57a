#include "kino/autograd/plan.h"

#include "autograd/planner.h"
#include "kino/base/progress.h"

#include <assert.h>
#include <string.h>

struct kino_plan {
    const kino_graph *graph;
    const kino_device *device;
    kino_tensors computed; /* the node of each call */
    KINO_LIST(kino_call) calls;
    size_t bytes;
    kino_arena latest_read;
};

struct kino_batch {
    const kino_graph *graph;
    void **values; /* as the graph's inputs */
};

static kino_view view_of(const kino_tensor *x)
{
    if (!x)
        return (kino_view){0};
    const kino_shape shape = x->shape;
    return (kino_view){x->data,
                       shape.items,
                       shape.length,
                       shape.longest,
                       shape.width,
                       shape.count ? shape.count->data : NULL,
                       shape.offsets ? shape.offsets->data : NULL};
}

static bool add_node(kino_plan *plan, kino_tensor *node, void *own_memory, kino_error *err)
{
    const kino_storage storage = node->op->storage;
    if (storage == KINO_VIEW || storage == KINO_UPDATE)
        node->data = node->input[0]->data;
    else if (storage != KINO_VARIABLE)
        node->data = own_memory;
    if (storage == KINO_CONSTANT)
        plan->device->upload(node->data, node->values, kino_bytes_of(node->shape));
    if (storage != KINO_COMPUTED && storage != KINO_UPDATE && storage != KINO_HOST)
        return true;

    kino_call call = {node->op->kernel, view_of(node), .settings = node->settings};
    for (int i = 0; i < KINO_MAX_INPUTS; i++)
        call.in[i] = view_of(node->input[i]);
    KINO_PUSH(plan->graph->arena, &plan->calls, call);
    KINO_PUSH(plan->graph->arena, &plan->computed, node);
    return storage == KINO_HOST || plan->device->prepare(&call, err);
}

static bool build(kino_plan *plan, kino_compile_args args, kino_error *err)
{
    const kino_graph *graph = plan->graph;
    if (graph->error)
        return kino_fail(err, "%s", graph->error);
    if (!args.plain)
        kino_fuse(graph, kino_prune(graph));
    const kino_tensors nodes = kino_prune(graph);

    size_t *offsets = KINO_NEW(graph->arena, size_t, graph->nodes.count);
    plan->bytes = kino_lay_out(graph, nodes, !args.plain, offsets);
    char *memory = plan->device->allocate(plan->bytes);
    if (!memory)
        return kino_fail(err, "a step needs %.2f GB, which is more than %s has", 1e-9 * plan->bytes,
                         plan->device->name);
    kino_defer(graph->arena, plan->device->release, memory);
    for (size_t n = 0; n < nodes.count; n++)
        if (!add_node(plan, nodes.items[n], memory + offsets[nodes.items[n]->id], err))
            return false;
    return true;
}

static void forget_read(void *plan) { kino_arena_free(&((kino_plan *)plan)->latest_read); }

kino_plan *kino_compile_with(kino_graph *graph, kino_compile_args args, kino_error *err)
{
    kino_plan *plan = KINO_NEW(graph->arena, kino_plan, 1);
    *plan = (kino_plan){.graph = graph, .device = graph->weights->device};
    kino_defer(graph->arena, forget_read, plan);
    return build(plan, args, err) ? plan : NULL;
}

size_t kino_plan_bytes(const kino_plan *plan) { return plan->bytes; }

kino_batch *kino_batch_new(const kino_graph *graph, kino_arena *arena)
{
    kino_batch *batch = KINO_NEW(arena, kino_batch, 1);
    *batch = (kino_batch){graph, KINO_NEW(arena, void *, graph->inputs.count)};
    for (size_t i = 0; i < graph->inputs.count; i++)
        batch->values[i] = kino_alloc(arena, kino_bytes_of(graph->inputs.items[i]->shape), 1);
    return batch;
}

static void *values_of(kino_batch *batch, const char *name, bool integers)
{
    const kino_tensors inputs = batch->graph->inputs;
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i]->op->integers == integers && strcmp(inputs.items[i]->name, name) == 0)
            return batch->values[i];
    return NULL;
}

float *kino_batch_floats(kino_batch *batch, const char *name) { return values_of(batch, name, false); }
int *kino_batch_integers(kino_batch *batch, const char *name) { return values_of(batch, name, true); }

/* An input that nothing needs has no memory. */
static void feed(const kino_plan *plan, const kino_batch *batch, int step)
{
    const kino_graph *graph = plan->graph;
    assert(batch->graph == graph);
    if (graph->step->data)
        plan->device->upload(graph->step->data, &step, sizeof step);
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i]->data)
            plan->device->upload(graph->inputs.items[i]->data, batch->values[i],
                                 kino_bytes_of(graph->inputs.items[i]->shape));
}

/* A host op splits the calls into stretches that the device runs without waiting. */
static void run_calls(const kino_plan *plan, size_t first, size_t end)
{
    for (size_t stop = first; first < end; first = ++stop) {
        while (stop < end && !plan->computed.items[stop]->host)
            stop++;
        plan->device->run(plan->device, plan->calls.items + first, stop - first);
        if (stop < end)
            kino_run_on_host(plan->computed.items[stop]);
    }
}

void kino_run(kino_plan *plan, const kino_batch *batch, int step)
{
    feed(plan, batch, step);
    run_calls(plan, 0, plan->calls.count);
}

bool kino_run_watched(kino_plan *plan, const kino_batch *batch, int step, bool (*watch)(const kino_event *, void *),
                      void *context)
{
    feed(plan, batch, step);
    for (size_t i = 0; i < plan->calls.count; i++) {
        const kino_tensor *node = plan->computed.items[i];
        const double started = kino_now();
        run_calls(plan, i, i + 1);
        const kino_event event = {node,           node->op->name,     node->place,
                                  node->backward, node->op->integers, kino_now() - started};
        if (!watch(&event, context))
            return false;
    }
    return true;
}

const float *kino_read(kino_plan *plan, const kino_tensor *x, int *rows)
{
    assert(x->graph == plan->graph && x->data);
    kino_arena_free(&plan->latest_read);
    const kino_host_input copy = kino_download(x, &plan->latest_read);
    if (rows)
        *rows = copy.rows;
    return copy.values;
}
