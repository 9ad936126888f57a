/* Compiles a graph into a list of kernel calls by the passes of planner.h, and runs those: all at once, or one by one
 * for a watcher. */
#include "autograd/plan.h"
#include "autograd/planner.h"
#include "autograd/watch.h"
#include "base/progress.h"
#include "tensor/queue.h"

#include <assert.h>

enum { WORTH_RECOMPUTING = 4 << 20 }; /* bytes of a tensor */

struct kino_plan {
    const kino_graph *graph;
    const kino_device *device;
    kino_tensors computed; /* the node of each call */
    KINO_LIST(kino_call) calls;
    kino_program *program; /* on a device with a queue; and, once a run is watched, one for each call */
    kino_program **single_calls;
    size_t bytes;
    kino_arena of_single_calls, latest_read;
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
                       shape.offsets ? shape.offsets->data : NULL,
                       (int)shape.rows};
}

kino_call kino_call_of(const kino_tensor *node)
{
    kino_call call = {node->op->kernel, view_of(node), .settings = node->settings,
                      .on_host = node->op->storage == KINO_HOST,
                      .kept = node->op->storage == KINO_UPDATE && node->input[0]->variable};
    for (int i = 0; i < KINO_MAX_INPUTS; i++)
        call.in[i] = view_of(node->input[i]);
    return call;
}

static void add_node(kino_plan *plan, kino_tensor *node, void *own_memory)
{
    const kino_storage storage = node->op->storage;
    if (storage == KINO_VIEW || storage == KINO_UPDATE)
        node->data = node->input[0]->data;
    else if (storage != KINO_VARIABLE)
        node->data = own_memory;
    if (storage == KINO_CONSTANT)
        plan->device->upload(node->data, node->values, kino_bytes_of(node->shape));
    if (storage != KINO_COMPUTED && storage != KINO_UPDATE && storage != KINO_HOST)
        return;

    KINO_PUSH(plan->graph->arena, &plan->calls, kino_call_of(node));
    KINO_PUSH(plan->graph->arena, &plan->computed, node);
}

static bool compile_program(kino_plan *plan, kino_error *err)
{
    const kino_tensors outputs = plan->graph->outputs;
    for (size_t c = 0; c < plan->calls.count; c++)
        for (size_t i = 0; i < outputs.count; i++)
            plan->calls.items[c].kept |= plan->calls.items[c].out.data == outputs.items[i]->data;
    plan->program =
        plan->device->queue->compile(plan->device, plan->calls.items, plan->calls.count, plan->graph->arena, err);
    return plan->program != NULL;
}

/* Calls that share memory must wait for each other. So a GPU that has plenty gives each tensor its own. */
static size_t lay_out(const kino_plan *plan, kino_tensors nodes, bool reuse, size_t *offsets)
{
    const kino_queue *queue = plan->device->queue;
    const size_t bytes = kino_lay_out(plan->graph, nodes, reuse && !queue, offsets);
    return reuse && queue && bytes > queue->free_bytes() / 4 ? kino_lay_out(plan->graph, nodes, true, offsets) : bytes;
}

static bool build(kino_plan *plan, kino_graph *graph, kino_compile_args args, kino_error *err)
{
    if (graph->error)
        return kino_fail(err, "%s", graph->error);
    if (!args.plain)
        kino_fuse(graph, kino_prune(graph));
    if (!kino_prepack_frozen(graph, kino_prune(graph), err))
        return false;
    if (!args.plain && !plan->device->queue)
        kino_recompute(graph, kino_prune(graph), args.frugal ? 0 : WORTH_RECOMPUTING);
    if (!args.plain && plan->device->chunk_rows)
        kino_chunk_attention(graph, kino_prune(graph), args.frugal);
    const kino_tensors nodes = kino_prune(graph);

    size_t *offsets = KINO_NEW(graph->arena, size_t, graph->nodes.count);
    plan->bytes = lay_out(plan, nodes, !args.plain, offsets);
    char *memory = plan->device->allocate(plan->bytes);
    if (!memory)
        return kino_fail(err, "a step needs %.2f GB (%zu bytes), which is more than %s has left", 1e-9 * plan->bytes,
                         plan->bytes, plan->device->name);
    kino_defer(graph->arena, plan->device->release, memory);
    for (size_t n = 0; n < nodes.count; n++)
        add_node(plan, nodes.items[n], memory + offsets[nodes.items[n]->id]);
    return !plan->device->queue || compile_program(plan, err);
}

static void forget_single_calls(kino_plan *plan)
{
    kino_arena_free(&plan->of_single_calls);
    plan->single_calls = NULL;
}

static void free_plan(void *handle)
{
    kino_plan *plan = handle;
    forget_single_calls(plan);
    kino_arena_free(&plan->latest_read);
}

kino_plan *kino_compile_with(kino_graph *graph, kino_compile_args args, kino_error *err)
{
    kino_plan *plan = KINO_NEW(graph->arena, kino_plan, 1);
    *plan = (kino_plan){.graph = graph, .device = graph->weights->device};
    kino_defer(graph->arena, free_plan, plan);
    kino_put_out_watched(graph);
    return build(plan, graph, args, err) ? plan : NULL;
}

size_t kino_plan_bytes(const kino_plan *plan) { return plan->bytes; }

static bool starts_loop(const kino_tensor *node) { return node->loop && node->loop->nodes.items[0] == node; }

/* Host ops and loops split the calls into segments that the device runs without waiting. */
static void run_calls(const kino_plan *plan)
{
    const size_t end = plan->calls.count;
    kino_tensor *const *nodes = plan->computed.items;
    for (size_t first = 0; first < end;) {
        size_t stop = first;
        while (stop < end && !nodes[stop]->host && !nodes[stop]->loop)
            stop++;
        if (plan->program)
            plan->device->queue->launch(plan->program);
        else
            plan->device->run(plan->device, plan->calls.items + first, stop - first);
        if (stop == end)
            return;
        if (nodes[stop]->host)
            kino_run_on_host(nodes[stop]);
        else if (starts_loop(nodes[stop]))
            kino_run_chunks(nodes[stop]->loop);
        first = stop + 1;
    }
}

void kino_start(kino_plan *plan, const kino_batch *batch, int step)
{
    kino_feed(plan->graph, plan->program, batch, step);
    run_calls(plan);
    kino_collect(batch);
}

void kino_run(kino_plan *plan, const kino_batch *batch, int step)
{
    kino_start(plan, batch, step);
    kino_finish(batch);
    kino_show_watched(plan->graph);
}

static bool compile_alone(kino_plan *plan, size_t number)
{
    kino_arena *arena = &plan->of_single_calls;
    kino_call call = plan->calls.items[number];
    kino_error err;
    call.kept = true;
    if (!plan->single_calls)
        plan->single_calls = KINO_NEW(arena, kino_program *, plan->calls.count);
    if (!plan->single_calls[number])
        plan->single_calls[number] = plan->device->queue->compile(plan->device, &call, 1, arena, &err);
    return plan->single_calls[number] != NULL;
}

/* Compiles a call when it is first watched. The whole plan has compiled, so one call can fail only for lack of memory,
 * which the other calls then give up. */
static void compile_single_call(kino_plan *plan, size_t number)
{
    const kino_call *call = &plan->calls.items[number];
    if (call->on_host || compile_alone(plan, number))
        return;
    forget_single_calls(plan);
    if (!compile_alone(plan, number))
        kino_out_of_memory(call->out.rows, call->out.width * sizeof(float));
}

/* Returns the seconds that it took. All of a loop runs with its first call. */
static double run_single_call(const kino_plan *plan, size_t call)
{
    const kino_call *own = &plan->calls.items[call];
    const kino_tensor *node = plan->computed.items[call];
    if (starts_loop(node))
        kino_run_chunks(node->loop);
    if (node->loop)
        return node->loop->seconds[node->id - node->loop->nodes.items[0]->id];
    const double started = kino_now();
    float first;
    if (own->on_host) {
        kino_run_on_host(node);
    } else if (plan->program) {
        plan->device->queue->launch(plan->single_calls[call]);
        plan->device->download(&first, own->out.data, sizeof first); /* which waits for the call */
    } else {
        plan->device->run(plan->device, own, 1);
    }
    return kino_now() - started;
}

bool kino_run_watched(kino_plan *plan, const kino_batch *batch, int step, bool (*watch)(const kino_event *, void *),
                      void *context)
{
    kino_feed(plan->graph, plan->program, batch, step);
    bool going = true;
    for (size_t i = 0; going && i < plan->calls.count; i++) {
        const kino_tensor *node = plan->computed.items[i];
        if (plan->program)
            compile_single_call(plan, i);
        const double seconds = run_single_call(plan, i);
        const kino_event event = {node, node->op->name, node->place, node->backward, node->op->integers, seconds};
        going = watch(&event, context);
    }
    kino_collect(batch);
    kino_finish(batch);
    return going;
}

void kino_run_forward(kino_plan *plan, const kino_batch *batch, int step)
{
    kino_feed(plan->graph, plan->program, batch, step);
    for (size_t i = 0; i < plan->calls.count && !plan->computed.items[i]->backward; i++) {
        if (plan->computed.items[i]->op->storage == KINO_UPDATE)
            continue;
        if (plan->program)
            compile_single_call(plan, i);
        run_single_call(plan, i);
    }
    kino_collect(batch);
    kino_finish(batch);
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
