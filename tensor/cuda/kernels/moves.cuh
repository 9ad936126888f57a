/* Instructions that choose or move values, and those that make their tables. */
#pragma once /* private to tensor/cuda/kernels */

#include "worker.cuh"

/* One thread does each of the next three, which pass over a batch's items, and writes the result itself. */
DEVICE void count_nonzero(const worker &w, const gpu_instruction &op)
{
    if (threadIdx.x > 0)
        return;
    const kino_view in = w.view(op.call.in[0]);
    int count = 0;
    for (int item = 0, items = kino_used_items(&in); item < items; item++)
        count += w.data(op.call.in[0])[item] != 0;
    *w.data<int>(op.call.out) = count;
}

DEVICE void select_items(const worker &w, const gpu_instruction &op)
{
    if (threadIdx.x > 0)
        return;
    const kino_view in = w.view(op.call.in[0]);
    int *chosen = w.data<int>(op.call.out);
    for (int item = 0, items = kino_used_items(&in); item < items; item++)
        if (w.data(op.call.in[0])[item] != 0)
            *chosen++ = item;
}

DEVICE void offsets(const worker &w, const gpu_instruction &op)
{
    if (threadIdx.x > 0)
        return;
    kino_call call = {};
    call.settings.offsets = op.call.settings.offsets;
    UNROLLED_FOR(int i = 0; i < 3; i++)
        call.in[i] = w.view(op.call.in[i]);
    kino_find_offsets(&call, w.data<int>(op.call.in[2]), w.data(op.call.in[3]), w.data<int>(op.call.out));
}

DEVICE void locate(const worker &w, const gpu_instruction &op)
{
    const kino_view out = w.view(op.call.out), in = w.view(op.call.in[1]);
    w.at(op.out) = entry(kino_row_at(&in, kino_item_of(&out, w.row), w.at(op.in[0])));
}

/* A row, and its item. Where a take or a put goes by rows, each row is an item. */
struct item_row {
    int item, row;
};

DEVICE item_row item_row_of(const gpu_instruction &op, const kino_view &view, int row)
{
    return {op.call.settings.take.by_row ? row : kino_item_of(&view, row), row};
}

/* The row of an item of `other` that lies as far from the anchor as a row of `view` does in its own item; or -1. */
DEVICE int matching_row(const gpu_instruction &op, const kino_view &view, item_row own, const kino_view &other,
                        int item)
{
    if (item < 0 || op.call.settings.take.by_row)
        return item;
    const bool from_end = op.call.settings.take.from_end;
    const int rows = min(kino_item_length(&view, own.item), kino_item_length(&other, item));
    const int place = own.row - kino_anchored_start(&view, own.item, rows, from_end);
    return place >= 0 && place < rows ? kino_anchored_start(&other, item, rows, from_end) + place : -1;
}

DEVICE void taken_rows(const worker &w, const gpu_instruction &op)
{
    const kino_view out = w.view(op.call.out), in = w.view(op.call.in[0]);
    const int *numbers = w.data<int>(op.call.in[1]);
    const item_row own = item_row_of(op, out, w.row);
    w.at(op.out) = entry(matching_row(op, out, own, in, numbers ? numbers[own.item] : own.item));
}

/* Rows as floats in the same order, which folds can compare. Unlike a conversion, this rounds none. */
enum { LEAST_NORMAL_BITS = 0x800000 };
DEVICE float as_ordered(int row) { return __int_as_float(row + LEAST_NORMAL_BITS); }
DEVICE int from_ordered(float row) { return __float_as_int(row) - LEAST_NORMAL_BITS; }

/* The first row that a put adds to `target`, from the items after `after`; or -1. The lanes share the search. */
DEVICE int row_put_at(const worker &w, const gpu_instruction &op, item_row target, int after)
{
    const kino_view from = w.view(op.call.in[0]), to = w.view(op.call.in[2]);
    const int *numbers = w.data<int>(op.call.in[1]);
    const int items = op.call.settings.take.by_row ? kino_used_rows(&from) : kino_used_items(&from);
    int found = -1;
#pragma unroll 1
    for (int item = after + 1 + w.lane; item < items && target.row >= 0 && found < 0; item += op.out.lanes)
        if (numbers[item] == target.item)
            found = matching_row(op, to, target, from, item);
    const float least = -fold_threads(KINO_LARGEST, found < 0 ? -INFINITY : -as_ordered(found), 1, op.out.lanes);
    return least == INFINITY ? -1 : from_ordered(least);
}

DEVICE void first_put(const worker &w, const gpu_instruction &op)
{
    w.at(op.out) = entry(row_put_at(w, op, item_row_of(op, w.view(op.call.in[2]), w.row), -1));
}

DEVICE void next_put(const worker &w, const gpu_instruction &op)
{
    const kino_view from = w.view(op.call.in[0]);
    const item_row own = item_row_of(op, from, w.row);
    const int item = w.data<int>(op.call.in[1])[own.item];
    w.at(op.out) = entry(row_put_at(w, op, {item, matching_row(op, from, own, w.view(op.call.in[2]), item)}, own.item));
}

DEVICE void compose(const worker &w, const gpu_instruction &op)
{
    for_cells(w, op.out, [&](cells own) {
        const int row = __float_as_int(w.at(op.in[1], own.cell));
        w.at(op.out, own.cell) = entry(own.inside && row >= 0 ? w.data<int>(op.call.in[0])[row] : -1);
    });
}

/* Fills a value with find(column, count), which reads that many from that column on: a whole chunk if the boundaries
 * of what it reads from are all multiples of `grain`, and else one. */
template <class Find> DEVICE void fill_by_grains(const worker &w, const gpu_value &value, int grain, Find find)
{
    const int count = grain % value.vector ? 1 : value.vector;
    for_chunks(w, value, [&](cells chunk) {
        UNROLLED_FOR(int first = 0; first < value.vector; first += count) {
            const four found = chunk.inside ? find(chunk.column + first, count) : four{};
            UNROLLED_FOR(int i = 0; i < count; i++)
                w.at(value, chunk.cell + first + i) = found.v[i];
        }
    });
}

DEVICE void gather(const worker &w, const gpu_instruction &op)
{
    const int channels = op.call.in[0].width, taps = op.call.in[1].width;
    const int *table = w.data<int>(op.call.in[1]) + (long)w.row * taps;
    const float *in = w.data(op.call.in[0]), *factors = w.data(op.call.in[2]);
    fill_by_grains(w, op.out, channels, [&](unsigned column, int count) {
        const int tap = taps == 1 ? 0 : (int)(column / channels), channel = (int)column - tap * channels;
        const int source = table[tap];
        four values = read(in + (long)source * channels + channel, count, source >= 0);
        if (factors) {
            const four times = read(factors + (long)w.row * channels + channel, count, true);
            UNROLLED_FOR(int i = 0; i < count; i++)
                values.v[i] *= times.v[i];
        }
        return values;
    });
}

DEVICE void sum_put(const worker &w, const gpu_instruction &op)
{
    const int *next = w.data<int>(op.call.in[2]);
    fill(w, op.out, [&](int cell) { return w.at_or(op.in[KINO_ADDEND], cell, 0); });
#pragma unroll 1
    for (int source = w.data<int>(op.call.in[1])[w.row]; source >= 0; source = next[source])
        add_row(w, op.out, w.data(op.call.in[0]) + (long)source * op.out.width, 1);
}

/* It also finishes a product whose result was padded. */
DEVICE void columns(const worker &w, const gpu_instruction &op)
{
    const int shift = op.call.settings.first_column, left = op.call.in[0].width, right = op.call.in[1].width;
    const float *first = w.data(op.call.in[0]) + (long)w.row * left;
    const float *second = w.data(op.call.in[1]) + (long)w.row * right;
    const bool all_there = shift >= 0 && shift + op.out.width <= left + right;
    fill_by_grains(w, op.out, shift | left | right, [&](int column, int count) {
        column += shift;
        return read(!right || column < left ? first + column : second + column - left, count,
                    all_there || (column >= 0 && column < left + right));
    });
    finish(w, op);
}

/* The widths and the shift are all whole numbers of chunks. */
DEVICE void move_registers(const worker &w, const gpu_instruction &op)
{
    const int lanes = op.out.lanes, left = op.in[0].width / lanes, right = op.in[1].width / lanes;
    fill(w, op.out, [&](int cell) {
        cell += op.call.settings.first_column / lanes;
        if (cell < 0 || cell >= left + right)
            return 0.0F;
        return cell < left ? w.at(op.in[0], cell) : w.at(op.in[1], cell - left);
    });
}

/* For matrices too sparse for the product kernel's bands. */
DEVICE void sample(const worker &w, const gpu_instruction &op)
{
    const int length = op.call.out.length, width = op.out.width;
    const int *starts = w.data<int>(op.call.in[1]) + w.row % length;
    const kino_entry *entries = w.data<kino_entry>(op.call.in[2]);
    const float *item = w.data(op.call.in[0]) + (long)(w.row / length) * op.call.in[0].length * width;
    fill(w, op.out, [](int) { return 0.0F; });
#pragma unroll 1
    for (int i = starts[0]; i < starts[1]; i++)
        add_row(w, op.out, item + (long)entries[i].source * width, entries[i].weight);
    finish(w, op);
}
