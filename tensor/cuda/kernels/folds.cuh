/* Instructions that sum along rows or columns. None uses atomics, so a run repeats to the bit. */
#pragma once /* private to tensor/cuda/kernels */

#include "worker.cuh"

DEVICE void reduce(const worker &w, const gpu_instruction &op)
{
    const kino_fold how = op.call.settings.reduce.fold;
    w.at(op.out) = fold_part(w, op.in[0], how, [&](int cell) { return term(how, w.at(op.in[0], cell)); });
}

/* The rows of `in` that a row of the result stands for. */
DEVICE kino_extent rows_folded(const kino_view &in, kino_span span, int row)
{
    if (span == KINO_ONE_ITEM)
        return {kino_item_start(&in, row), kino_item_start(&in, row + 1)};
    return span == KINO_ONE_ROW ? kino_extent{row, row + 1} : kino_extent{0, kino_used_rows(&in)};
}

/* Lanes that the result leaves without columns help with the rows. A fold to one column reads its input as one. */
DEVICE void fold_rows(const worker &w, const gpu_instruction &op)
{
    const kino_fold how = op.call.settings.reduce.fold;
    const kino_view in = w.view(op.call.in[0]);
    const kino_extent rows = rows_folded(in, op.call.settings.reduce.span, w.row);
    const float *values = (const float *)in.data + (long)rows.first * in.width;
    const int count = (rows.end - rows.first) * (in.width / op.out.width);
    const unsigned across = KINO_MIN(gpu_power_of_2(divide_up(op.out.part, op.out.vector)), op.out.lanes);

    worker helper = w;
    helper.lane = (int)(w.lane % across);
    fill(w, op.out, [&](int) { return neutral(how); });
#pragma unroll 4
    for (int i = (int)(w.lane / across); i < count; i += (int)(op.out.lanes / across))
        read_row(helper, op.out, values + (long)i * op.out.width, true, [&](cells own, float value) {
            w.at(op.out, own.cell) = join(how, w.at(op.out, own.cell), term(how, value));
        });
    fill(w, op.out, [&](int cell) { return fold_threads(how, w.at(op.out, cell), (int)across, op.out.lanes); });
}

DEVICE void start_partial(const worker &w, const gpu_instruction &op)
{
    fill(w, op.out, [&](int) { return neutral(op.call.settings.reduce.fold); });
}

/* Each thread folds what it sees itself; the threads meet only at the end. */
DEVICE void partial(const worker &w, const gpu_instruction &op)
{
    const kino_fold how = op.call.settings.reduce.fold;
    const auto own = [&](int cell) { return term(how, w.at(op.in[0], cell)); };
    const bool repeats_a_lane = op.in[0].width == 1 && w.lane > 0;
    fill(w, op.out, [&](int cell) {
        const float added = op.out.width == 1 ? fold_own(w, op.in[0], how, own) : own(cell);
        return w.idle || repeats_a_lane ? w.at(op.out, cell) : join(how, w.at(op.out, cell), added);
    });
}

/* Where columns are kept, a block has had the same part of each of its rows. */
DEVICE void store_partial(const worker &w, const gpu_instruction &op)
{
    const int owners = op.out.width == 1 ? 1 : op.out.lanes, parts = op.out.width == 1 ? 1 : w.pass.parts;
    fill(w, op.out, [&](int cell) {
        return fold_threads(op.call.settings.reduce.fold, w.at(op.out, cell), owners, TASK_THREADS);
    });
    worker writer = w;
    writer.part = w.block % parts;
    float *row = w.data(op.call.out) + (long)(w.block / parts) * op.out.width;
    for_chunks(writer, op.out, [&](cells chunk) {
        if (chunk.inside && (int)threadIdx.x < owners)
            write(row + chunk.column, &w.at(op.out, chunk.cell), op.out.vector);
    });
}

/* A row's part, as a function of rows sees it. */
struct row_part {
    const worker &w;
    const gpu_instruction &op;

    METHOD float x(int cell) const { return w.at(op.in[0], cell); }
    METHOD float dy(int cell) const { return w.at(op.in[1], cell); }
    METHOD float y(int cell) const { return w.at(op.out, cell); }
    template <class Make> METHOD float sum(Make make) const { return fold_part(w, op.out, KINO_SUM, make); }
    template <class Make> METHOD void set(Make make) const { fill(w, op.out, make); }
};

DEVICE void softmax(const row_part &r, float scale)
{
    const float largest = fold_part(r.w, r.op.out, KINO_LARGEST, [&](int i) { return r.x(i); });
    r.set([&](int i) { return kino_expf(scale * (r.x(i) - largest)); });
    const float share = 1 / r.sum([&](int i) { return r.y(i); });
    r.set([&](int i) { return r.y(i) * share; });
}

DEVICE void softmax_backward(const row_part &r, float scale)
{
    const float expected = r.sum([&](int i) { return r.x(i) * r.dy(i); });
    r.set([&](int i) { return scale * r.x(i) * (r.dy(i) - expected); });
}

/* The norm of x; or, given dy, the gradient of x. */
DEVICE void norm(const row_part &r, int n, float eps, bool by_deviation, bool backward)
{
    const float mean = r.sum([&](int i) { return r.x(i); }) / (float)n;
    const float squares = r.sum([&](int i) { return (r.x(i) - mean) * (r.x(i) - mean); });
    const kino_norm_terms terms = kino_norm_terms_of(squares, n, eps, by_deviation);
    if (!backward) {
        r.set([&](int i) { return (r.x(i) - mean) * terms.factor; });
        return;
    }
    const float mean_dy = r.sum([&](int i) { return r.dy(i); }) / (float)n;
    const float pull = terms.pull * r.sum([&](int i) { return (r.x(i) - mean) * r.dy(i); });
    r.set([&](int i) { return (r.dy(i) - mean_dy) * terms.factor - (r.x(i) - mean) * pull; });
}

DEVICE void rowwise(const worker &w, const gpu_instruction &op)
{
    const auto &how = op.call.settings.rowwise;
    if (how.function == KINO_SOFTMAX)
        softmax({w, op}, how.scale);
    else if (how.function == KINO_SOFTMAX_BACKWARD)
        softmax_backward({w, op}, how.scale);
    else
        norm({w, op}, op.out.part, how.eps, how.by_deviation, how.function == KINO_NORM_BACKWARD);
}
