/* Instructions over pairs of rows in an item that are no dense product: attention in a band, additive attention and
 * nearest neighbours. A head is a part of the row. */
#pragma once /* private to tensor/cuda/kernels */

#include "worker.cuh"

/* The thread's row: its place in its item, and the rows that the same item has in another tensor. */
struct item_rows {
    int own, first, count;
};

DEVICE item_rows item_rows_of(const worker &w, const gpu_instruction &op, int input)
{
    const kino_view out = w.view(op.call.out), other = w.view(op.call.in[input]);
    const int item = kino_item_of(&out, w.row);
    return {w.row - kino_item_start(&out, item), kino_item_start(&other, item), kino_item_length(&other, item)};
}

/* The first row of the band around a row, which may lie before its item. */
DEVICE int band_start(const gpu_instruction &op, unsigned row)
{
    const int block = op.call.settings.pairs.block;
    return block ? ((int)(row / block) - op.call.settings.pairs.reach) * block : 0;
}

/* The sum of term(cell, key's value) over the head, for the query in[0] and each of its keys in in[1]. All lanes
 * work on each key, and the one that has its column keeps the sum. */
template <class Term> DEVICE void score(const worker &w, const gpu_instruction &op, Term term)
{
    const gpu_value &query = op.in[0], &out = op.out;
    const item_rows met = item_rows_of(w, op, 1);
    const int start = band_start(op, met.own);
    const auto score_of = [&](int key) {
        const bool there = (unsigned)key < (unsigned)met.count;
        float sum = 0;
        if (there)
            read_row(w, query, w.data(op.call.in[1]) + (long)(met.first + key) * query.width, true,
                     [&](cells own, float value) { sum += own.inside ? term(own.cell, value) : 0; });
        sum = fold_threads(KINO_SUM, sum, 1, query.width == 1 ? 1 : query.lanes);
        return there ? sum : op.call.settings.pairs.fill;
    };
    fill(w, out, [&](int cell) {
        const int first = cell / out.vector * out.lanes * out.vector + cell % out.vector;
        float kept = 0;
#pragma unroll 3
        for (int lane = 0; lane < min(out.lanes, divide_up(out.part - first, out.vector)); lane++) {
            const float sum = score_of(start + first + lane * out.vector);
            kept = lane == w.lane || out.width == 1 ? sum : kept;
        }
        return kept;
    });
}

DEVICE void pair_in_band(const worker &w, const gpu_instruction &op)
{
    score(w, op, [&](int cell, float key) { return w.at(op.in[0], cell) * key; });
}

DEVICE void additive(const worker &w, const gpu_instruction &op)
{
    score(w, op, [&](int cell, float key) { return w.at(op.in[2], cell) * kino_tanhf(w.at(op.in[0], cell) + key); });
}

/* As differences, so that equal rows tie. */
DEVICE void distances(const worker &w, const gpu_instruction &op)
{
    score(w, op, [&](int cell, float key) { return (w.at(op.in[0], cell) - key) * (w.at(op.in[0], cell) - key); });
}

/* A band is symmetric: the queries that meet a key are the rows that it would meet as a query. */
DEVICE void mix_in_band(const worker &w, const gpu_instruction &op)
{
    const int spans = op.call.in[0].width, span = spans / op.call.settings.pairs.heads;
    const item_rows met = item_rows_of(w, op, 1);
    const int start = band_start(op, met.own), end = min(start + span, met.count);
    const float *weights = w.data(op.call.in[0]) + w.part * span;
    fill(w, op.out, [](int) { return 0.0F; });
#pragma unroll 3
    for (int other = max(start, 0); other < end; other++) {
        const float weight = op.call.settings.pairs.transposed
                                 ? weights[(long)(met.first + other) * spans + (met.own - band_start(op, other))]
                                 : weights[(long)w.row * spans + (other - start)];
        add_row(w, op.out, w.data(op.call.in[1]) + (long)(met.first + other) * op.out.width, weight);
    }
}

DEVICE void additive_backward(const worker &w, const gpu_instruction &op)
{
    enum { OF_QUERY, OF_KEY, OF_WEIGHT };
    const long width = op.call.in[0].width, span = op.call.in[2].width;
    const float *q = w.data(op.call.in[0]), *k = w.data(op.call.in[1]), *gradients = w.data(op.call.in[2]);
    const item_rows met = item_rows_of(w, op, 0);
    fill_columns(w, op.out, [&](int column) {
        const int which = column / (int)width, d = column % (int)width;
        float sum = 0;
#pragma unroll 1
        for (int other = met.first; other < met.first + met.count; other++) {
            const int i = which == OF_KEY ? other : w.row, j = which == OF_KEY ? w.row : other;
            const float y = kino_tanhf(q[i * width + d] + k[j * width + d]);
            sum += gradients[i * span + j - met.first] * (which == OF_WEIGHT ? y : 1 - y * y);
        }
        return sum;
    });
}

/* From a row of distances. They are never negative, so their bits order them, with a NaN last. */
DEVICE void nearest(const worker &w, const gpu_instruction &op)
{
    const int length = op.call.in[0].width;
    const uint32_t *bits = w.data<uint32_t>(op.call.in[0]) + (long)w.row * length;
    fill_columns(w, op.out, [&](int rank) {
        uint64_t floor = 0; /* the least that is not yet taken, of (distance, place) */
#pragma unroll 1
        for (int taken = 0; taken <= rank; taken++) {
            uint64_t least = ~0UL;
#pragma unroll 4
            for (int place = 0; place < length; place++) {
                const uint64_t key = (uint64_t)bits[place] << 32 | place;
                least = key >= floor && key < least ? key : least;
            }
            floor = least + 1;
        }
        return entry(w.row - w.row % length + (int)(uint32_t)(floor - 1));
    });
}
