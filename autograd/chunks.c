/* Attention's scores, and all that follows from them row by row, are as large as the square of the length. Where that
 * is large they are transient: they exist for a few hundred queries at a time. Each product that reads them runs in a
 * loop over those chunks, after copies of the ops that compute them. So the backward pass computes them again, and
 * whatever masks and biases a model gives its scores take part with no code of their own.
 *
 * A chunk is one of the blocks that a product over all the queries would sum in, so no value changes. */
#include "autograd/planner.h"
#include "base/progress.h"

/* Computing the scores again adds a product to the six of attention. It is worth that with so many queries and keys,
 * and with scores that are so many times as wide as the queries. */
enum { MANY_ROWS = 256, WIDER_BY = 2 };

typedef struct {
    bool read_whole, ordered;
    kino_tensor *copy; /* of a transient node, in the latest loop that needed it */
} node_info;

typedef struct {
    kino_arena *arena;
    node_info *infos;
    kino_tensors order;
} rewriting;

static bool makes_scores(const kino_tensor *x)
{
    return kino_is_computed_by(x, KINO_ADDITIVE) || (kino_is_computed_by(x, KINO_PAIR) && !x->settings.pairs.block);
}

static bool goes_row_by_row(const kino_tensor *x)
{
    return kino_is_computed_by(x, KINO_MAP) || kino_is_computed_by(x, KINO_ROWWISE) ||
           kino_is_computed_by(x, KINO_DROPOUT) || kino_is_computed_by(x, KINO_COLUMNS);
}

/* Which input of a product that can read scores chunk by chunk they are; or -1. */
static int scores_input(const kino_tensor *x)
{
    if (kino_is_computed_by(x, KINO_ADDITIVE_BACKWARD))
        return 2;
    return kino_is_computed_by(x, KINO_MIX) && !x->settings.pairs.block ? 0 : -1;
}

static bool is_long(const kino_tensor *scores)
{
    return scores->input[1]->shape.longest > MANY_ROWS && scores->shape.longest > MANY_ROWS &&
           kino_width(scores) > (long)WIDER_BY * kino_width(scores->input[0]);
}

/* Whether x has a value for each query and key of some of these scores, for one head or for more. */
static bool is_of_pairs(const kino_tensor *x, kino_tensors scores)
{
    for (size_t i = 0; i < scores.count; i++)
        if (kino_same_rows(x->shape, scores.items[i]->shape) &&
            kino_width(x) >= scores.items[i]->input[1]->shape.longest)
            return true;
    return false;
}

static bool reads_by_chunks(const kino_tensor *x, int input)
{
    if (!x->transient)
        return input == scores_input(x);
    return goes_row_by_row(x) && kino_same_rows(x->input[input]->shape, x->shape);
}

/* A tensor of pairs is transient unless something needs all of it at once. */
static void mark_transients(kino_tensors nodes, bool short_too, node_info *infos)
{
    KINO_SCOPED_ARENA(scratch);
    kino_tensors scores = {0};
    for (size_t n = 0; n < nodes.count; n++)
        if (makes_scores(nodes.items[n]) && (short_too || is_long(nodes.items[n])))
            KINO_PUSH(&scratch, &scores, nodes.items[n]);
    for (size_t n = nodes.count; n-- > 0;) {
        kino_tensor *x = nodes.items[n];
        x->transient = (makes_scores(x) || goes_row_by_row(x)) && !infos[x->id].read_whole && is_of_pairs(x, scores);
        for (int i = 0; i < KINO_MAX_INPUTS; i++)
            if (x->input[i] && !reads_by_chunks(x, i))
                infos[x->input[i]->id].read_whole = true;
    }
}

/* The transient scores that a product reads, or NULL. */
static const kino_tensor *transient_input(const kino_tensor *x)
{
    const int input = scores_input(x);
    return input >= 0 && x->input[input]->transient ? x->input[input] : NULL;
}

/* Whether all that x needs has its place in the order, but for leaves and transient tensors. */
static bool is_ready(const rewriting *state, const kino_tensor *x)
{
    kino_tensor *needs[KINO_MAX_NEEDS];
    kino_list_needs(x, needs);
    for (int i = 0; i < KINO_MAX_NEEDS; i++) {
        const kino_tensor *need = needs[i];
        if (need && !state->infos[need->id].ordered &&
            !((need->transient || kino_is_leaf(need)) && is_ready(state, need)))
            return false;
    }
    return true;
}

static void put_in_order(rewriting *state, kino_tensor *x)
{
    if (!x || state->infos[x->id].ordered)
        return;
    put_in_order(state, x->shape.count);
    put_in_order(state, x->shape.offsets);
    state->infos[x->id].ordered = true;
    KINO_PUSH(state->arena, &state->order, x);
}

/* Points x at the loop's own copies of its transient inputs, and lists those that are new. The leaves that they read
 * go before the loop. */
static void copy_transients(rewriting *state, kino_tensor *x, kino_tensors *copies)
{
    for (int i = 0; i < KINO_MAX_INPUTS; i++) {
        kino_tensor *input = x->input[i];
        node_info *info = input ? &state->infos[input->id] : NULL;
        if (!input || info->ordered)
            continue;
        if (!input->transient) {
            put_in_order(state, input);
            continue;
        }
        if (!info->copy || info->copy->loop != x->loop) {
            info->copy = kino_copy(state->arena, input, 1, sizeof *input);
            info->copy->loop = x->loop;
            info->copy->backward = x->backward;
            copy_transients(state, info->copy, copies);
            KINO_PUSH(state->arena, copies, info->copy);
        }
        x->input[i] = info->copy;
    }
}

/* A loop for the product nodes[first]. The later ones over the same queries join it if they can, as the three of a
 * backward pass do, and share its transient tensors. */
static void add_loop(rewriting *state, kino_tensors nodes, size_t first)
{
    kino_chunk_loop *loop = KINO_NEW(state->arena, kino_chunk_loop, 1);
    const kino_tensor *leader = nodes.items[first];
    kino_tensors products = {0};
    for (size_t n = first; n < nodes.count; n++) {
        kino_tensor *x = nodes.items[n];
        if (transient_input(x) && !state->infos[x->id].ordered && x->backward == leader->backward &&
            kino_same_rows(transient_input(x)->shape, transient_input(leader)->shape) && is_ready(state, x))
            KINO_PUSH(state->arena, &products, x);
    }
    for (size_t i = 0; i < products.count; i++) {
        products.items[i]->loop = loop;
        copy_transients(state, products.items[i], &loop->nodes);
        KINO_PUSH(state->arena, &loop->nodes, products.items[i]);
    }
    for (size_t i = 0; i < loop->nodes.count; i++)
        KINO_PUSH(state->arena, &state->order, loop->nodes.items[i]);
    for (size_t i = 0; i < products.count; i++)
        state->infos[products.items[i]->id].ordered = true;
    loop->seconds = KINO_NEW(state->arena, double, loop->nodes.count);
}

void kino_chunk_attention(kino_graph *graph, kino_tensors nodes, bool short_too)
{
    KINO_SCOPED_ARENA(scratch);
    rewriting state = {graph->arena, .infos = KINO_NEW(&scratch, node_info, graph->nodes.count)};
    mark_transients(nodes, short_too, state.infos);
    for (size_t n = 0; n < nodes.count; n++) {
        kino_tensor *x = nodes.items[n];
        if (x->transient || state.infos[x->id].ordered)
            continue;
        if (transient_input(x))
            add_loop(&state, nodes, n);
        else
            put_in_order(&state, x);
    }
    kino_reorder(graph, state.order);
}

/* Running a loop. */

/* The queries [top, top + rows) of one item. */
typedef struct {
    int item, top, rows;
} chunk;

typedef enum { CHUNK_ROWS, ITEM_ROWS, ALL_ROWS } rows_read;

static rows_read rows_of_input(const kino_tensor *x, int input)
{
    const kino_kernel kernel = x->op->kernel;
    if (kernel == KINO_MAP) {
        const kino_span span = x->settings.map.spans[input];
        return span == KINO_ONE_ROW ? CHUNK_ROWS : span == KINO_ONE_ITEM ? ITEM_ROWS : ALL_ROWS;
    }
    if ((kernel == KINO_DROPOUT && input == 1) || (kernel == KINO_ADDITIVE && input == 2))
        return ALL_ROWS;
    const bool is_of_keys = input == 1 && !goes_row_by_row(x) && !x->settings.pairs.transposed;
    return is_of_keys ? ITEM_ROWS : CHUNK_ROWS;
}

/* A view of one item. A transient tensor holds just the chunk. */
static kino_view part_of(kino_view whole, const kino_tensor *x, rows_read which, chunk at)
{
    if (which == ALL_ROWS)
        return whole;
    const int rows = which == CHUNK_ROWS ? at.rows : kino_item_length(&whole, at.item);
    const size_t first = kino_item_start(&whole, at.item) + (which == CHUNK_ROWS ? at.top : 0);
    float *data = (float *)whole.data + (x->transient ? 0 : first * whole.width);
    return (kino_view){data, 1, rows, rows, whole.width, .rows = rows};
}

static kino_call call_for_chunk(const kino_tensor *x, chunk at)
{
    kino_call call = kino_call_of(x);
    const kino_kernel kernel = call.kernel;
    const bool sums_over_queries =
        kernel == KINO_ADDITIVE_BACKWARD || (kernel == KINO_MIX && call.settings.pairs.transposed);
    if (kernel == KINO_DROPOUT)
        call.settings.dropout.first = ((size_t)kino_item_start(&call.out, at.item) + at.top) * call.out.width;
    if (sums_over_queries)
        call.settings.pairs.first_query = at.top;
    call.out = part_of(call.out, x, sums_over_queries ? ITEM_ROWS : CHUNK_ROWS, at);
    for (int i = 0; i < KINO_MAX_INPUTS && x->input[i]; i++)
        call.in[i] = part_of(call.in[i], x->input[i], rows_of_input(x, i), at);
    return call;
}

static void run_chunk(const kino_chunk_loop *loop, const kino_device *device, chunk at)
{
    for (size_t n = 0; n < loop->nodes.count; n++) {
        const kino_call call = call_for_chunk(loop->nodes.items[n], at);
        const double started = kino_now();
        device->run(device, &call, 1);
        loop->seconds[n] += kino_now() - started;
    }
}

void kino_run_chunks(const kino_chunk_loop *loop)
{
    const kino_tensor *scores = loop->nodes.items[0];
    const kino_device *device = scores->graph->weights->device;
    const kino_view queries = kino_call_of(scores).out;
    for (size_t n = 0; n < loop->nodes.count; n++)
        loop->seconds[n] = 0;
    for (int item = 0; item < kino_used_items(&queries); item++) {
        const int length = kino_item_length(&queries, item), height = device->chunk_rows(length);
        /* An item with no queries still gives its keys their zeros. */
        for (int top = 0; top == 0 || top < length; top += height)
            run_chunk(loop, device, (chunk){item, top, KINO_MIN(height, length - top)});
    }
}
