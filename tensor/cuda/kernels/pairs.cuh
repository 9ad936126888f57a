/* Instructions over pairs of rows in an item that are no dense product: attention in a band, additive attention and
 * nearest neighbours. */
#pragma once /* private to tensor/cuda/kernels */

#include "tile.cuh"

/* A row of the output: its place in its item, and the rows that the same item has in another tensor. */
struct item_rows {
    int own, first, count;
};

DEVICE item_rows item_rows_of(const tile &t, int row, const kino_view &other)
{
    const int item = kino_item_of(&t.call.out, row);
    return {row - kino_item_start(&t.call.out, item), kino_item_start(&other, item), kino_item_length(&other, item)};
}

/* The first row of the band around a row, which may lie before its item. */
DEVICE int band_start(const tile &t, int row)
{
    const int block = t.call.settings.pairs.block;
    return block ? (row / block - t.call.settings.pairs.reach) * block : 0;
}

/* The sum of term(query[d], key[d], d) over each head, for each query of in[0] and its keys in in[keys]. */
template <class Term> DEVICE void score(const tile &t, int keys, Term term)
{
    const auto how = t.call.settings.pairs;
    const int width = t.call.out.width, span = width / how.heads, depth = t.call.in[0].width / how.heads;
    for_runs((t.end - t.top) * width, depth, [&](const thread_group &own, int run, bool idle) {
        const int row = t.top + run / width, head = run % width / span;
        const item_rows met = item_rows_of(t, row, t.call.in[keys]);
        const int key = band_start(t, met.own) + run % span;
        const bool there = key >= 0 && key < met.count;
        const float *q = t.in(0) + ((long)row * how.heads + head) * depth;
        const float *k = t.in(keys) + ((long)(met.first + key) * how.heads + head) * depth;
        const float sum = own.fold(KINO_SUM, there && !idle ? depth : 0, [&](long d) { return term(q[d], k[d], d); });
        if (!idle && own.lane == 0)
            t.out()[(long)t.top * width + run] = there ? sum : how.fill;
    });
}

DEVICE void pair_in_band(const tile &t)
{
    score(t, 1, [](float q, float k, long) { return q * k; });
}

DEVICE void additive(const tile &t)
{
    const float *m = t.in(2);
    score(t, 1, [&](float q, float k, long d) { return m[d] * kino_tanhf(q + k); });
}

/* As differences, so that equal rows tie. */
DEVICE void distances(const tile &t)
{
    score(t, 0, [](float q, float k, long) { return (q - k) * (q - k); });
}

/* A band is symmetric: the queries that meet a key are the rows that it would meet as a query. */
DEVICE void mix_in_band(const tile &t)
{
    const auto how = t.call.settings.pairs;
    const long width = t.call.out.width, spans = t.call.in[0].width;
    const int span = (int)spans / how.heads, depth = (int)width / how.heads;
    for_cells<float>(t, [&](int row, int column) {
        const item_rows met = item_rows_of(t, row, t.call.in[1]);
        const int start = band_start(t, met.own), end = min(start + span, met.count);
        const float *weights = t.in(0) + column / depth * span, *values = t.in(1) + met.first * width + column;
        float sum = 0;
        for (int first = max(start, 0); first < end; first += how.block) {
            const long step = how.transposed ? spans : 1;
            const float *weight = how.transposed
                                      ? weights + (met.first + first) * spans + met.own - band_start(t, first)
                                      : weights + row * spans + first - start;
#pragma unroll 4
            for (int i = 0; i < min(how.block, end - first); i++)
                sum += weight[i * step] * values[(first + i) * width];
        }
        return sum;
    });
}

DEVICE void additive_backward(const tile &t)
{
    enum { OF_QUERY, OF_KEY, OF_WEIGHT };
    const long width = t.call.in[0].width, span = t.call.in[2].width;
    const float *q = t.in(0), *k = t.in(1), *gradients = t.in(2);
    for_cells<float>(t, [&](int row, int column) {
        const item_rows met = item_rows_of(t, row, t.call.in[0]);
        const int which = column / (int)width, d = column % (int)width;
        float sum = 0;
        for (int other = met.first; other < met.first + met.count; other++) {
            const int i = which == OF_KEY ? other : row, j = which == OF_KEY ? row : other;
            const float y = kino_tanhf(q[i * width + d] + k[j * width + d]);
            sum += gradients[i * span + j - met.first] * (which == OF_WEIGHT ? y : 1 - y * y);
        }
        return sum;
    });
}

/* From a row of distances. They are never negative, so their bits order them, with a NaN last. */
DEVICE void nearest(const tile &t)
{
    const int length = t.call.in[0].width;
    for_cells<int>(t, [&](int row, int rank) {
        const uint32_t *bits = (const uint32_t *)t.in(0) + (long)row * length;
        uint64_t floor = 0; /* the least that is not yet taken, of (distance, place) */
        for (int taken = 0; taken <= rank; taken++) {
            uint64_t least = UINT64_MAX;
            for (int place = 0; place < length; place++) {
                const uint64_t key = (uint64_t)bits[place] << 32 | place;
                least = key >= floor && key < least ? key : least;
            }
            floor = least + 1;
        }
        return row - row % length + (int)(uint32_t)(floor - 1);
    });
}
