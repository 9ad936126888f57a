/* Instructions that sum along rows or columns. None uses atomics, so a run repeats to the bit. */
#pragma once /* private to tensor/cuda/kernels */

#include "tile.cuh"

/* The rows of `in` that a row of the result stands for. */
DEVICE kino_extent rows_folded(const kino_view &in, kino_span span, int row)
{
    if (span == KINO_ONE_ITEM)
        return {kino_item_start(&in, row), kino_item_start(&in, row + 1)};
    return span == KINO_ONE_ROW ? kino_extent{row, row + 1} : kino_extent{0, kino_used_rows(&in)};
}

/* To one column. */
DEVICE void reduce(const tile &t)
{
    const kino_view &in = t.call.in[0];
    const kino_fold how = t.call.settings.reduce.fold;
    const kino_span span = t.call.settings.reduce.span;
    const long most_rows = span == KINO_ONE_ROW ? 1 : span == KINO_ONE_ITEM ? in.longest : in.rows;
    for_runs(t.end - t.top, most_rows * in.width, [&](const thread_group &own, int run, bool idle) {
        const kino_extent rows = rows_folded(in, span, t.top + run);
        const float *values = t.in(0) + (long)rows.first * in.width;
        const long count = idle ? 0 : (long)(rows.end - rows.first) * in.width;
        const float total = own.fold(how, count, [&](long i) { return term(how, values[i]); });
        if (!idle && own.lane == 0)
            t.out()[t.top + run] = total;
    });
}

/* Thread c gets the fold of column left + c, for c < columns. The other threads help with the rows. */
DEVICE float fold_down(kino_fold how, const float *in, int width, kino_extent rows, int left, int columns)
{
    const int column = left + threadIdx.x % columns, helpers = TASK_THREADS / columns;
    float total = neutral(how);
#pragma unroll 4
    for (long row = rows.first + threadIdx.x / columns; column < width && row < rows.end; row += helpers)
        total = join(how, total, term(how, in[row * width + column]));
    if (helpers == 1)
        return total;
    shared_memory[threadIdx.x] = total;
    __syncthreads();
    for (int helper = 1; (int)threadIdx.x < columns && helper < helpers; helper++)
        total = join(how, total, shared_memory[helper * columns + threadIdx.x]);
    __syncthreads();
    return total;
}

DEVICE void fold_columns(const tile &t)
{
    const int width = t.call.out.width, columns = t.instruction.columns,
              units = gpu_units_in_row(&t.instruction, &t.call);
    for (int unit = t.top; unit < t.end; unit++) {
        const int row = unit / units, left = unit % units * columns, column = left + threadIdx.x;
        const kino_extent rows = rows_folded(t.call.in[0], t.call.settings.reduce.span, row);
        const float total = fold_down(t.call.settings.reduce.fold, t.in(0), width, rows, left, columns);
        if ((int)threadIdx.x < columns && column < width)
            t.out()[(long)row * width + column] = total;
    }
}

DEVICE void partial(const tile &t)
{
    const kino_fold how = t.call.settings.reduce.fold;
    const int width = t.call.in[0].width, out_width = t.call.out.width, columns = t.instruction.columns;
    const float *in = t.in(0), *values = in + (long)t.top * width;
    float *out = t.out() + (long)t.block * out_width;
    for (int left = 0; left < out_width; left += columns) {
        const int column = left + threadIdx.x;
        const bool keeps = (int)threadIdx.x < columns && column < out_width;
        const float so_far = keeps && !t.first ? out[column] : neutral(how);
        const thread_group all = {TASK_THREADS, (int)threadIdx.x};
        const float total =
            out_width == 1 ? all.fold(how, (long)(t.end - t.top) * width, [&](long i) { return term(how, values[i]); })
                           : fold_down(how, in, width, {t.top, t.end}, left, columns);
        if (keeps)
            out[column] = join(how, so_far, total);
    }
}

/* One row, or one of its parts. An idle group has no values. */
struct run_of_values {
    const thread_group &own;
    const float *x, *dy;
    float *out;
    int count;

    template <class Value> METHOD float sum(Value value) const { return own.fold(KINO_SUM, count, value); }
    template <class Value> METHOD void write(Value value) const
    {
#pragma unroll 2
        for (int i = own.lane; i < count; i += own.size)
            out[i] = value(i);
    }
};

DEVICE void softmax(const run_of_values &r, float scale)
{
    const float largest = r.own.fold(KINO_LARGEST, r.count, [&](long i) { return r.x[i]; });
    r.write([&](int i) { return kino_expf(scale * (r.x[i] - largest)); });
    const float share = 1 / r.sum([&](long i) { return r.out[i]; });
    r.write([&](int i) { return r.out[i] * share; });
}

DEVICE void softmax_backward(const run_of_values &r, float scale)
{
    const float expected = r.sum([&](long i) { return r.x[i] * r.dy[i]; });
    r.write([&](int i) { return scale * r.x[i] * (r.dy[i] - expected); });
}

/* The norm of x; or, given dy, the gradient of x. */
DEVICE void norm(const run_of_values &r, int n, float eps, bool by_deviation)
{
    const float mean = r.sum([&](long i) { return r.x[i]; }) / (float)n;
    const float squares = r.sum([&](long i) { return (r.x[i] - mean) * (r.x[i] - mean); });
    const kino_norm_terms terms = kino_norm_terms_of(squares, n, eps, by_deviation);
    if (!r.dy) {
        r.write([&](int i) { return (r.x[i] - mean) * terms.factor; });
        return;
    }
    const float mean_dy = r.sum([&](long i) { return r.dy[i]; }) / (float)n;
    const float pull = terms.pull * r.sum([&](long i) { return (r.x[i] - mean) * r.dy[i]; });
    r.write([&](int i) { return (r.dy[i] - mean_dy) * terms.factor - (r.x[i] - mean) * pull; });
}

DEVICE void rowwise(const tile &t)
{
    const auto how = t.call.settings.rowwise;
    const int n = t.call.out.width / how.parts;
    for_runs((t.end - t.top) * how.parts, n, [&](const thread_group &own, int run, bool idle) {
        const long at = ((long)t.top * how.parts + run) * n;
        const run_of_values r = {own, t.in(0) + at, t.call.in[1].data ? t.in(1) + at : nullptr, t.out() + at,
                                 idle ? 0 : n};
        if (how.function == KINO_SOFTMAX)
            softmax(r, how.scale);
        else if (how.function == KINO_SOFTMAX_BACKWARD)
            softmax_backward(r, how.scale);
        else
            norm(r, n, how.eps, how.by_deviation);
    });
}
