/* A step is one CUDA graph, or one for each segment between host ops and averages over ranks. Our kernels read the
 * rows in use as data, so any batch fits it. Only cuBLASLt must be told sizes beforehand. It gets the batch's rows
 * rounded up to a sixteenth of their capacity, and there is a variant of the graph for each set of such sizes. */
#include "program.h"

#include "base/progress.h"
#include "library.h"
#include "schedule.h"
#include "staging.h"
#include "team.h"

#include <string.h>

enum { SIZES = 16, ROWS_AT_LEAST = 64, MOST_VARIANTS = 64 };

/* Its first run is launched piece by piece, which lets the libraries set themselves up. The second is captured. */
typedef struct {
    int *rows; /* as the bounds */
    int runs;
    cudaGraphExec_t *graphs; /* at the first launch of each segment */
} variant;

struct kino_program {
    gpu_builder built;
    gpu_launches launches;
    cudaEvent_t forked, joined;
    KINO_LIST(variant *) variants;
    variant uncaptured, *current;
    size_t next; /* launch */
};

static void free_graphs(void *handle)
{
    const kino_program *program = handle;
    for (size_t v = 0; v < program->variants.count; v++)
        for (size_t i = 0; i < program->launches.count; i++)
            if (program->variants.items[v]->graphs[i])
                CHECK(cudaGraphExecDestroy(program->variants.items[v]->graphs[i]));
}

kino_program *kino_gpu_compile(const kino_device *device, const kino_call *calls, size_t count, kino_arena *arena,
                               kino_error *err)
{
    const size_t free_bytes = kino_gpu_free_bytes();
    kino_program *program = KINO_NEW(arena, kino_program, 1);
    gpu_builder *built = &program->built;
    *built = (gpu_builder){arena, .precision = device->precision};
    if (!kino_gpu_lower(built, calls, count, err))
        return NULL;
    if (built->out_of_memory) {
        kino_set_error(err, KINO_STATUS_FAILED, "a step needs %zu more bytes for its products, but %s has %zu free",
                       built->bytes, device->name, free_bytes);
        return NULL;
    }
    if (built->refusals)
        kino_warn("cuBLASLt has no kernel for %d of a step's products, which take Kino's own slower one",
                  built->refusals);
    program->launches = kino_gpu_schedule(built);
    program->forked = kino_gpu_new_event(arena);
    program->joined = kino_gpu_new_event(arena);
    program->uncaptured.rows = KINO_NEW(arena, int, built->bounds.count);
    for (size_t i = 0; i < built->bounds.count; i++)
        program->uncaptured.rows[i] = built->bounds.items[i]->view.rows;
    program->current = &program->uncaptured;
    kino_defer(arena, free_graphs, program);
    return program;
}

typedef struct {
    const kino_staging_buffer *staging;
    const kino_transfer *inputs;
    size_t count;
} batch;

/* The host's copy of integers that are on their way to `place`; NULL if they are not. */
static const int *integers_for(const batch *given, const int *place)
{
    for (size_t i = 0; i < given->count; i++)
        if (given->inputs[i].to == place && kino_gpu_is_staged(given->staging, given->inputs[i].from))
            return given->inputs[i].from;
    return NULL;
}

static int most_rows(const gpu_bound *bound, const batch *given)
{
    if (!bound)
        return 0;
    kino_view view = bound->view;
    if (bound->parts[0]) {
        const long rows = (long)most_rows(bound->parts[0], given) + most_rows(bound->parts[1], given);
        return (int)KINO_MIN(view.rows,
                             (rows + (long)view.items * KINO_MAX(bound->rule.extra, 0)) / bound->rule.stride);
    }
    view.count = integers_for(given, bound->view.count);
    view.offsets = integers_for(given, bound->view.offsets);
    const bool missing = (bound->view.count && !view.count) || (bound->view.offsets && !view.offsets);
    return bound->given && !missing ? kino_used_rows(&view) : view.rows;
}

static int rounded_rows(const gpu_bound *bound, const batch *given)
{
    const int step = gpu_round_up(gpu_divide_up(bound->view.rows, SIZES), ROWS_AT_LEAST);
    const int rows = most_rows(bound, given);
    return KINO_MIN(gpu_round_up(KINO_MAX(rows, 1), step), bound->view.rows);
}

static variant *variant_for(kino_program *program, const int *rows)
{
    kino_arena *arena = program->built.arena;
    const size_t count = program->built.bounds.count;
    for (size_t i = 0; i < program->variants.count; i++)
        if (memcmp(program->variants.items[i]->rows, rows, count * sizeof *rows) == 0)
            return program->variants.items[i];
    if (program->variants.count == MOST_VARIANTS)
        return &program->uncaptured;
    const variant added = {kino_copy(arena, rows, count, sizeof *rows),
                           .graphs = KINO_NEW(arena, cudaGraphExec_t, program->launches.count)};
    KINO_PUSH(arena, &program->variants, kino_copy(arena, &added, 1, sizeof added));
    return program->variants.items[program->variants.count - 1];
}

void kino_gpu_feed(kino_program *program, kino_staging_buffer *staging, const kino_transfer *inputs, size_t count)
{
    const batch given = {staging, inputs, count};
    for (size_t i = 0; i < program->built.bounds.count; i++)
        program->uncaptured.rows[i] = rounded_rows(program->built.bounds.items[i], &given);
    program->current = variant_for(program, program->uncaptured.rows);
    program->current->runs++;
    program->next = 0;
    kino_gpu_send(staging, inputs, count);
}

static void queue_work(const kino_program *program, const gpu_launch *launch)
{
    cudaStream_t stream = kino_gpu.streams[launch->stream];
    gpu_op *op = launch->op;
    if (!op) {
        kino_gpu_launch_tasks(&launch->tasks, stream);
    } else if (op->kind == GPU_PRODUCT) {
        op->product.call = op->call;
        CHECK(kino_gpu_launch_product(&op->product, stream));
    } else {
        kino_gpu_launch_library(op, program->current->rows[op->bound->number], launch->stream, program->built.arena);
    }
}

/* A wait is for the event's latest record so far, so one event serves many. */
static void follow(const kino_program *program, cudaStream_t later, cudaStream_t earlier)
{
    CHECK(cudaEventRecord(program->joined, earlier));
    CHECK(cudaStreamWaitEvent(later, program->joined, 0));
}

static void queue_segment(const kino_program *program, size_t first, size_t end)
{
    cudaStream_t *streams = kino_gpu.streams;
    bool used[STREAMS] = {[MAIN_STREAM] = true};
    CHECK(cudaEventRecord(program->forked, streams[MAIN_STREAM]));
    for (size_t i = first; i < end; i++) {
        const gpu_launch *launch = &program->launches.items[i];
        if (!used[launch->stream])
            CHECK(cudaStreamWaitEvent(streams[launch->stream], program->forked, 0));
        used[launch->stream] = true;
        for (int stream = 0; stream < STREAMS; stream++)
            if (launch->awaited[stream] >= 0)
                CHECK(cudaStreamWaitEvent(streams[launch->stream],
                                          program->launches.items[launch->awaited[stream]].done, 0));
        queue_work(program, launch);
        if (launch->done)
            CHECK(cudaEventRecord(launch->done, streams[launch->stream]));
    }
    for (int stream = MAIN_STREAM + 1; stream < STREAMS; stream++)
        if (used[stream])
            follow(program, streams[MAIN_STREAM], streams[stream]);
}

/* For this thread alone, so that the loader's may go on allocating. */
static cudaGraphExec_t capture(const kino_program *program, size_t first, size_t end)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(kino_gpu.streams[MAIN_STREAM], cudaStreamCaptureModeThreadLocal));
    queue_segment(program, first, end);
    CHECK(cudaStreamEndCapture(kino_gpu.streams[MAIN_STREAM], &graph));
    CHECK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return ready;
}

static void run_segment(const kino_program *program, size_t first, size_t end)
{
    const variant *now = program->current;
    if (end == first)
        return;
    if (!now->graphs || now->runs < 2) {
        queue_segment(program, first, end);
        return;
    }
    if (!now->graphs[first])
        now->graphs[first] = capture(program, first, end);
    CHECK(cudaGraphLaunch(now->graphs[first], kino_gpu.streams[MAIN_STREAM]));
}

/* The backward pass goes on beside it. */
static void start_average(const kino_program *program, const gpu_op *op)
{
    follow(program, kino_gpu.averages, kino_gpu.streams[MAIN_STREAM]);
    kino_gpu_average(op->call.out.data, op->call.out.width, kino_gpu.averages);
    if (op->last_bucket)
        follow(program, kino_gpu.streams[MAIN_STREAM], kino_gpu.averages);
}

void kino_gpu_launch(kino_program *program)
{
    const gpu_launches launches = program->launches;
    kino_gpu_use();
    for (;;) {
        size_t end = program->next;
        while (end < launches.count && !gpu_cuts_graph(&launches.items[end]))
            end++;
        run_segment(program, program->next, end);
        program->next = end < launches.count ? end + 1 : 0;
        if (end == launches.count || launches.items[end].op->kind == GPU_HOST_OP)
            return;
        start_average(program, launches.items[end].op);
    }
}
