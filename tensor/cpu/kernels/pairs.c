/* Attention's products. A task is one slab of the output's rows in one item and head: a block of a band, or else a
 * share of the item. */
#include "tensor/cpu/kernels/product.h"
#include "tensor/cpu/kernels/sliding.h"

typedef struct {
    int item, head, top, rows; /* `top` counts from the item's start */
    factor_format format;
} slab;

/* The keys that a query meets, from its item's start, and the column of the first in its head's span. */
typedef struct {
    int first, count, column;
} keys_met;

static keys_met keys_of(const kino_call *call, int query, int keys)
{
    const int block_rows = call->settings.pairs.block, reach = call->settings.pairs.reach;
    if (!block_rows)
        return (keys_met){0, keys, 0};
    const int start = (query / block_rows - reach) * block_rows, first = KINO_MAX(start, 0);
    return (keys_met){first, KINO_MAX(KINO_MIN(start + (2 * reach + 1) * block_rows, keys) - first, 0), first - start};
}

static int head_width(const kino_call *call, const kino_view *view) { return view->width / call->settings.pairs.heads; }

static float *piece(const kino_call *call, const kino_view *view, slab at, int row)
{
    return row_of(view, kino_item_start(view, at.item) + row) + (ptrdiff_t)at.head * head_width(call, view);
}

static kino_factor factor_at(const kino_call *call, const kino_view *view, slab at, int row, bool transposed)
{
    return (kino_factor){piece(call, view, at, row), view->width, transposed};
}

static target target_at(const kino_call *call, slab at)
{
    return (target){.data = piece(call, &call->out, at, at.top), .row_step = call->out.width};
}

static void pair_slab(const kino_call *call, slab at)
{
    const kino_view *q = &call->in[0], *k = &call->in[1], *out = &call->out;
    const keys_met met = keys_of(call, at.top, kino_item_length(k, at.item));
    const int span = head_width(call, out);
    for (int row = 0; met.count < span && row < at.rows; row++) {
        float *scores = piece(call, out, at, at.top + row);
        for (int column = 0; column < span; column++)
            scores[column] = call->settings.pairs.fill;
    }
    multiply(&(product){at.rows, met.count, head_width(call, q), factor_at(call, q, at, at.top, false),
                        factor_at(call, k, at, met.first, true), .to = target_from(target_at(call, at), 0, met.column),
                        .format = at.format});
}

static void mix_slab(const kino_call *call, slab at)
{
    const kino_view *p = &call->in[0], *v = &call->in[1];
    const keys_met met = keys_of(call, at.top, kino_item_length(v, at.item));
    multiply(&(product){at.rows, head_width(call, v), met.count,
                        factor_from(factor_at(call, p, at, at.top, false), 0, met.column),
                        factor_at(call, v, at, met.first, false), .to = target_at(call, at), .format = at.format});
}

/* A band is symmetric: the queries that meet a block of keys are the blocks that its own queries would meet. */
static void mix_transposed_slab(const kino_call *call, slab at)
{
    const kino_view *p = &call->in[0], *v = &call->in[1];
    const keys_met queries = keys_of(call, at.top, kino_item_length(p, at.item));
    const int end = queries.first + queries.count, step = call->settings.pairs.block ? call->settings.pairs.block : end;
    int query = queries.first;
    do {
        const keys_met met = keys_of(call, query, 0);
        const kino_factor weights =
            factor_from(factor_at(call, p, at, query, true), met.column + at.top - met.first, 0);
        multiply(&(product){at.rows, head_width(call, v), KINO_MIN(step, end - query), weights,
                            factor_at(call, v, at, query, false), target_at(call, at),
                            query > queries.first || call->settings.pairs.first_query > 0, .format = at.format});
        query += step;
    } while (query < end);
}

/* For all of one item and head. Its queries, its keys and a head's width are the sides of each of the three products.
 */
static factor_format format_of(const kino_call *call, int item)
{
    const kino_view *keys = call->settings.pairs.transposed ? &call->out : &call->in[1];
    const int block_rows = call->settings.pairs.block;
    const int queries = block_rows ? block_rows : kino_item_length(&call->in[0], item);
    const int met = block_rows ? block_rows : kino_item_length(keys, item);
    return format_for(call, queries, met, head_width(call, &call->in[1]));
}

static void for_each_slab(const kino_call *call, void (*compute)(const kino_call *, slab))
{
    const kino_view *out = &call->out;
    const int items = kino_used_items(out), heads = call->settings.pairs.heads, block_rows = call->settings.pairs.block;
    const int team = team_for((size_t)kino_used_rows(&call->in[0]) * call->in[0].width * out->width / heads / 16);
    const int slabs = block_rows ? divide_up(out->longest, block_rows) : divide_up(team, items * heads);
/* Neighbouring heads and blocks share cache lines, so a thread takes long runs of them. */
#pragma omp parallel for collapse(3) schedule(guided) num_threads(team)
    for (int item = 0; item < items; item++)
        for (int head = 0; head < heads; head++)
            for (int number = 0; number < slabs; number++) {
                const factor_format format = format_of(call, item);
                const int length = kino_item_length(out, item);
                const int share = round_up(divide_up(length, slabs), format == FP32_FACTORS ? 1 : CELL_ROWS);
                const int height = block_rows ? block_rows : share, top = number * height;
                if (top < length)
                    compute(call, (slab){item, head, top, KINO_MIN(height, length - top), format});
            }
}

void cpu_pair(const kino_call *call)
{
    if (call->settings.pairs.block == 1)
        sliding_pair(call);
    else
        for_each_slab(call, pair_slab);
}

void cpu_mix(const kino_call *call)
{
    if (call->settings.pairs.block == 1)
        sliding_mix(call);
    else
        for_each_slab(call, call->settings.pairs.transposed ? mix_transposed_slab : mix_slab);
}
