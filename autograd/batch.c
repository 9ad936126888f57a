/* The host's side of a step: its inputs, and its scalar results. The CPU copies them as the step runs. A device with a
 * queue reads them from a staging buffer, or from its cache. */
#include "autograd/plan.h"
#include "autograd/planner.h"
#include "tensor/queue.h"

#include <assert.h>
#include <string.h>

enum { SMALL_INPUT = 256 };

typedef struct {
    size_t input, start; /* which input, and where in its values */
    kino_transfer transfer;
} placed_piece;

/* Pieces stay until the first is put after a run. */
typedef struct {
    kino_arena arena;
    KINO_LIST(placed_piece) placed;
    size_t *packed; /* of each input: the values that its pieces have in the staging buffer */
    bool sent;
} piece_list;

struct kino_batch {
    const kino_graph *graph;
    const kino_queue *queue;
    kino_staging_buffer *staging;
    void **values;  /* as the graph's inputs */
    float *results; /* as its outputs */
    int *step;
    piece_list *pieces;
    bool frozen;
};

static void free_pieces(void *pieces) { kino_arena_free(&((piece_list *)pieces)->arena); }

/* In one block, so that small inputs travel together. */
static void lay_out_staging_buffer(kino_batch *batch, kino_arena *arena)
{
    const kino_tensors inputs = batch->graph->inputs;
    const size_t head = kino_aligned(sizeof(int) + sizeof(float) * batch->graph->outputs.count);
    size_t bytes = head;
    for (size_t i = 0; i < inputs.count; i++)
        bytes += kino_aligned(kino_bytes_of(inputs.items[i]->shape));
    void *memory;
    batch->staging = batch->queue->new_staging_buffer(bytes, &memory, arena);
    batch->step = memory;
    batch->results = (float *)(batch->step + 1);
    char *next = (char *)memory + head;
    for (size_t i = 0; i < inputs.count; i++) {
        batch->values[i] = next;
        next += kino_aligned(kino_bytes_of(inputs.items[i]->shape));
    }
}

kino_batch *kino_batch_new(const kino_graph *graph, kino_arena *arena)
{
    kino_batch *batch = KINO_NEW(arena, kino_batch, 1);
    *batch = (kino_batch){graph, graph->weights->device->queue, .values = KINO_NEW(arena, void *, graph->inputs.count),
                          .pieces = KINO_NEW(arena, piece_list, 1)};
    kino_defer(arena, free_pieces, batch->pieces);
    if (batch->queue) {
        lay_out_staging_buffer(batch, arena);
        return batch;
    }
    batch->results = KINO_NEW(arena, float, graph->outputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        batch->values[i] = kino_alloc(arena, kino_bytes_of(graph->inputs.items[i]->shape), 1);
    return batch;
}

/* The input's number, or the number of inputs if the graph has no such one. */
static size_t input_named(const kino_batch *batch, const char *name, bool integers)
{
    const kino_tensors inputs = batch->graph->inputs;
    size_t i = 0;
    while (i < inputs.count && (inputs.items[i]->op->integers != integers || strcmp(inputs.items[i]->name, name) != 0))
        i++;
    return i;
}

static void *values_of(const kino_batch *batch, const char *name, bool integers)
{
    const size_t input = input_named(batch, name, integers);
    return input < batch->graph->inputs.count ? batch->values[input] : NULL;
}

float *kino_batch_floats(kino_batch *batch, const char *name) { return values_of(batch, name, false); }
int *kino_batch_integers(kino_batch *batch, const char *name) { return values_of(batch, name, true); }

bool kino_batch_has_prefix(const kino_batch *batch, const char *prefix)
{
    const kino_tensors inputs = batch->graph->inputs;
    for (size_t i = 0; i < inputs.count; i++)
        if (strncmp(inputs.items[i]->name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

const kino_tensor *kino_batch_input(const kino_batch *batch, const char *name)
{
    const size_t input = KINO_MIN(input_named(batch, name, false), input_named(batch, name, true));
    return input < batch->graph->inputs.count ? batch->graph->inputs.items[input] : NULL;
}

/* What the cache does not take is packed into the input's own part of the staging buffer. */
static void list_piece(const kino_batch *batch, size_t input, size_t start, int step, kino_piece piece)
{
    piece_list *pieces = batch->pieces;
    if (pieces->sent || !pieces->packed) {
        kino_arena_free(&pieces->arena);
        *pieces = (piece_list){0};
        pieces->packed = KINO_NEW(&pieces->arena, size_t, batch->graph->inputs.count);
    }
    const size_t size = (size_t)piece.rows * piece.width, bytes = size * sizeof(float);
    const void *from = piece.lasting ? batch->queue->cached(batch->graph->cache, piece.values, bytes) : NULL;
    if (!from) {
        from = memcpy((float *)batch->values[input] + pieces->packed[input], piece.values, bytes);
        pieces->packed[input] += size;
    }
    KINO_PUSH(&pieces->arena, &pieces->placed,
              (placed_piece){input, start, {NULL, from, piece.rows, piece.width, step}});
}

void kino_batch_put(kino_batch *batch, const char *name, kino_piece piece)
{
    const size_t input = input_named(batch, name, false);
    assert(input < batch->graph->inputs.count);
    const kino_shape shape = batch->graph->inputs.items[input]->shape;
    assert(piece.row + piece.rows <= shape.rows && piece.column + piece.width <= shape.width);
    const size_t start = (size_t)piece.row * shape.width + piece.column;
    if (!piece.rows)
        return;
    if (batch->queue) {
        list_piece(batch, input, start, shape.width, piece);
        return;
    }
    for (size_t row = 0; row < (size_t)piece.rows; row++)
        memcpy((float *)batch->values[input] + start + row * shape.width, piece.values + row * piece.width,
               sizeof(float) * piece.width);
}

void kino_batch_freeze(kino_batch *batch) { batch->frozen = true; }

static const int *integers_given(const kino_batch *batch, const kino_tensor *x)
{
    return x && x->op->storage == KINO_INPUT ? values_of(batch, x->name, true) : NULL;
}

/* The shape's capacity, unless the batch itself holds its count and offsets. */
static long rows_in_use(const kino_batch *batch, kino_shape shape)
{
    const int *count = integers_given(batch, shape.count), *offsets = integers_given(batch, shape.offsets);
    if ((shape.count && !count) || (shape.offsets && !offsets))
        return shape.rows;
    const int items = count ? *count : shape.items;
    return offsets ? offsets[items] : (long)items * shape.length;
}

typedef KINO_LIST(kino_transfer) transfer_list;

static void add_transfer(const kino_batch *batch, kino_transfer transfer, transfer_list *list, kino_arena *arena)
{
    const size_t size = (size_t)transfer.rows * transfer.width;
    const bool never_changes = batch->frozen && size > SMALL_INPUT;
    const void *cached =
        never_changes ? batch->queue->cached(batch->graph->cache, transfer.from, size * sizeof(float)) : NULL;
    if (cached)
        transfer.from = cached;
    if (size)
        KINO_PUSH(arena, list, transfer);
}

static void add_input(const kino_batch *batch, size_t input, transfer_list *list, kino_arena *arena)
{
    const kino_tensor *x = batch->graph->inputs.items[input];
    bool in_pieces = false;
    for (size_t i = 0; i < batch->pieces->placed.count; i++) {
        placed_piece piece = batch->pieces->placed.items[i];
        if (piece.input != input)
            continue;
        piece.transfer.to = (float *)x->data + piece.start;
        add_transfer(batch, piece.transfer, list, arena);
        in_pieces = true;
    }
    const int rows = in_pieces ? 0 : (int)rows_in_use(batch, x->shape), width = x->shape.width;
    add_transfer(batch, (kino_transfer){x->data, batch->values[input], rows, width, width}, list, arena);
}

static void queue_inputs(const kino_batch *batch, kino_program *program, int step)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_graph *graph = batch->graph;
    transfer_list list = {0};
    *batch->step = step;
    if (graph->step->data)
        add_transfer(batch, (kino_transfer){graph->step->data, batch->step, 1, 1, 1}, &list, &scratch);
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i]->data)
            add_input(batch, i, &list, &scratch);
    batch->queue->feed(program, batch->staging, list.items, list.count);
    batch->pieces->sent = true;
}

/* An input that nothing needs has no memory. */
void kino_feed(const kino_graph *graph, kino_program *program, const kino_batch *batch, int step)
{
    assert(batch->graph == graph);
    if (program) {
        queue_inputs(batch, program, step);
        return;
    }
    const kino_device *device = graph->weights->device;
    if (graph->step->data)
        device->upload(graph->step->data, &step, sizeof step);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const kino_tensor *x = graph->inputs.items[i];
        if (x->data)
            device->upload(x->data, batch->values[i], sizeof(float) * rows_in_use(batch, x->shape) * x->shape.width);
    }
}

void kino_collect(const kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_tensors outputs = batch->graph->outputs;
    transfer_list list = {0};
    for (size_t i = 0; i < outputs.count; i++)
        if (kino_bytes_of(outputs.items[i]->shape) == sizeof(float))
            KINO_PUSH(&scratch, &list, (kino_transfer){&batch->results[i], outputs.items[i]->data, 1, 1, 1});
    if (batch->queue)
        batch->queue->collect(batch->staging, list.items, list.count);
    else
        for (size_t i = 0; i < list.count; i++)
            batch->graph->weights->device->download(list.items[i].to, list.items[i].from, sizeof(float));
}

void kino_finish(const kino_batch *batch)
{
    if (batch->queue)
        batch->queue->wait(batch->staging);
}

float kino_batch_result(const kino_batch *batch, const kino_tensor *output)
{
    size_t i = 0;
    while (batch->graph->outputs.items[i] != output)
        i++;
    return batch->results[i];
}
