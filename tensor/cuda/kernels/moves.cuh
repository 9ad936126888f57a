/* Instructions that choose or move values. */
#pragma once /* private to tensor/cuda/kernels */

#include "tile.cuh"

DEVICE void columns(const tile &t)
{
    const int shift = t.call.settings.first_column, width = t.call.out.width;
    const int left = t.call.in[0].width, right = t.call.in[1].width;
    const float *first = t.in(0), *second = t.in(1);
    float *out = t.out();
    const auto find = [&](long row, int column) -> const float * {
        column += shift;
        if (column < 0 || column >= left + right)
            return nullptr;
        return column < left ? first + row * left + column : second + row * right + column - left;
    };
    for_quads(t, width, [&](const quad &q) {
        q.write(out, gather(q, t.top, width, (shift | width | left | right) % 4 == 0, find));
    });
}

/* One thread does each of the next three, which pass over a batch's items. */
DEVICE void count_nonzero(const tile &t)
{
    int count = 0;
    for (int item = 0, items = kino_used_items(&t.call.in[0]); item < items; item++)
        count += t.in(0)[item] != 0;
    *(int *)t.out() = count;
}

DEVICE void select(const tile &t)
{
    int *chosen = (int *)t.out();
    for (int item = 0, items = kino_used_items(&t.call.in[0]); item < items; item++)
        if (t.in(0)[item] != 0)
            *chosen++ = item;
}

DEVICE void offsets(const tile &t) { kino_find_offsets(&t.call, (const int *)t.in(2), t.in(3), (int *)t.out()); }

DEVICE void locate(const tile &t)
{
    for_cells<int>(
        t, [&](int row, int) { return kino_row_at(&t.call.in[1], kino_item_of(&t.call.out, row), t.in(0)[row]); });
}

/* The rows that two items have in common: `rows` of the output from `top`, and the input's `shift` further on. */
struct overlap {
    int top, rows, shift;
};

DEVICE overlap overlap_of(const kino_call &call, const kino_view &in, int to, int from)
{
    if (call.settings.take.by_row)
        return {to, 1, from - to};
    const bool from_end = call.settings.take.from_end;
    const int rows = min(kino_item_length(&call.out, to), kino_item_length(&in, from));
    const int top = kino_anchored_start(&call.out, to, rows, from_end);
    return {top, rows, kino_anchored_start(&in, from, rows, from_end) - top};
}

DEVICE int item_of(const kino_call &call, int row)
{
    return call.settings.take.by_row ? row : kino_item_of(&call.out, row);
}

DEVICE void take(const tile &t)
{
    const int *chosen = (const int *)t.in(1), width = t.call.out.width;
    const float *in = t.in(0);
    float *out = t.out();
    const auto find = [&](int row, int column) -> const float * {
        const int item = item_of(t.call, row), source = chosen ? chosen[item] : item;
        if (source < 0)
            return nullptr;
        const overlap both = overlap_of(t.call, t.call.in[0], item, source);
        return row >= both.top && row < both.top + both.rows ? in + (long)(row + both.shift) * width + column : nullptr;
    };
    for_quads(t, width, [&](const quad &q) { q.write(out, gather(q, t.top, width, width % 4 == 0, find)); });
}

DEVICE void add_overlap(const tile &t, const float *in, overlap both)
{
    const int width = t.call.out.width, top = max(both.top, t.top), end = min(both.top + both.rows, t.end);
    const float *from = in + (long)both.shift * width;
    float *out = t.out();
    if (top >= end)
        return;
    for_quads((long)top * width, (long)end * width, [&](const quad &q) {
        const four part =
            gather(q, top, width, width % 4 == 0, [&](long row, int column) { return from + row * width + column; });
        four sum = q.read(out);
        for (int i = 0; i < 4; i++)
            sum.v[i] += part.v[i];
        q.write(out, sum);
    });
}

/* Several items may go to one. So each warp looks through them all for those of its tile, and adds them in order. */
DEVICE void put(const tile &t)
{
    const int source = t.call.in[2].data ? 2 : 0, *chosen = (const int *)t.in(1);
    const kino_view &in = t.call.in[source];
    const int items = t.call.settings.take.by_row ? kino_used_rows(&in) : kino_used_items(&in);
    const int lowest = item_of(t.call, t.top), highest = item_of(t.call, t.end - 1);
    if (source == 0)
        for_quads(t, t.call.out.width, [&](const quad &q) { q.write(t.out(), four{}); });
    for (int first = 0; first < items; first += WARP) {
        const int own = first + threadIdx.x % WARP, target = own < items ? chosen[own] : -1;
        for (unsigned hits = __ballot_sync(WHOLE_WARP, target >= lowest && target <= highest); hits; hits &= hits - 1) {
            const int item = first + __ffs((int)hits) - 1;
            add_overlap(t, t.in(source), overlap_of(t.call, in, chosen[item], item));
        }
    }
}

/* For matrices too sparse for the product kernel's bands. */
DEVICE void sample(const tile &t)
{
    const kino_call &call = t.call;
    const int *starts = (const int *)t.in(1), width = call.out.width, length = call.out.length;
    const kino_entry *entries = (const kino_entry *)t.in(2);
    for_cells<float>(t, [&](int row, int column) {
        const float *item = t.in(0) + (long)(row / length) * call.in[0].length * width + column;
        float sum = 0;
        for (int i = starts[row % length], end = starts[row % length + 1]; i < end; i++)
            sum += entries[i].weight * item[(long)entries[i].source * width];
        return finished(t, sum, (long)row * width + column, column);
    });
}
