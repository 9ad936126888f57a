/* Instructions that look at a window around each row. Their grids lie in the GPU's memory. */
#pragma once /* private to tensor/cuda/kernels */

#include "worker.cuh"

DEVICE void windows(const worker &w, const gpu_instruction &op)
{
    const kino_window &window = op.call.settings.window;
    const kino_grid *from = w.data<kino_grid>(op.call.in[GPU_FROM_GRID]),
                    *to = w.data<kino_grid>(op.call.in[GPU_TO_GRID]);
    const kino_view in = w.view(op.call.in[0]), out = w.view(op.call.out);
    const int item = kino_item_of(&out, w.row), cell = w.row - kino_item_start(&out, item);
    const int line = to ? kino_last_at_most(to->starts, to->height, cell) : 0;
    fill_columns(w, op.out, [&](int tap) {
        const int y = kino_under(&window, line, tap / window.width - window.height / 2);
        const int x = kino_under(&window, cell - (to ? to->starts[line] : 0), tap % window.width - window.width / 2);
        if (x < 0 || y < 0 || y >= (from ? from->height : 1))
            return entry(-1);
        const int first = from ? from->starts[y] : 0, end = from ? from->starts[y + 1] : kino_item_length(&in, item);
        return entry(first + x < end ? kino_item_start(&in, item) + first + x : -1);
    });
}

DEVICE void depthwise(const worker &w, const gpu_instruction &op)
{
    const int width = op.out.width, taps = op.call.in[2].width;
    const int *table = w.data<int>(op.call.in[2]) + (long)w.row * taps;
    fill(w, op.out, [](int) { return 0.0F; });
#pragma unroll 3
    for (int tap = 0; tap < taps; tap++) {
        const int source = table[tap], filter = op.call.settings.window.transposed ? taps - 1 - tap : tap;
        const float *weights = w.data(op.call.in[1]) + filter * width,
                    *row = w.data(op.call.in[0]) + (long)source * width;
        for_chunks(w, op.out, [&](cells chunk) {
            const four weight = read(weights + chunk.column, op.out.vector, chunk.inside);
            const four value = read(row + chunk.column, op.out.vector, chunk.inside && source >= 0);
            UNROLLED_FOR(int i = 0; i < op.out.vector; i++)
                w.at(op.out, chunk.cell + i) += weight.v[i] * value.v[i];
        });
    }
    finish(w, op);
}

/* An item's cells in a view, which lies on the grid in[grid] if there is one. */
DEVICE kino_plane plane_of(const worker &w, const gpu_instruction &op, const kino_view &of, int grid)
{
    const kino_view out = w.view(op.call.out), view = w.view(of);
    return kino_plane_of(&view, w.data<kino_grid>(op.call.in[grid]), kino_item_of(&out, w.row));
}

/* One channel of an item, in a pool's window (y, x). */
struct pooled_window {
    const float *values; /* of the item's first cell */
    long step;           /* from cell to cell */
    int line_cells;
    kino_extent lines, columns;

    METHOD pooled_window(const worker &w, const gpu_instruction &op, kino_plane from, int channel, int y, int x)
        : values(w.data(op.call.in[0]) + (long)from.start * op.out.width + channel), step(op.out.width),
          line_cells(from.width), lines(kino_pooled_extent(&op.call.settings.pool, y, from.height)),
          columns(kino_pooled_extent(&op.call.settings.pool, x, from.width))
    {
    }

    METHOD float share() const { return 1 / (float)((lines.end - lines.first) * (columns.end - columns.first)); }

    template <class Visit> METHOD void for_each_cell(Visit visit) const
    {
#pragma unroll 1
        for (int line = lines.first; line < lines.end; line++)
#pragma unroll 1
            for (int column = columns.first; column < columns.end; column++)
                visit(line * line_cells + column, values[(line * line_cells + column) * step]);
    }

    /* The cell that has the first largest value. */
    METHOD int largest() const
    {
        int best = lines.first * line_cells + columns.first;
        for_each_cell([&](int cell, float value) { best = value > values[best * step] ? cell : best; });
        return best;
    }
};

DEVICE void pool(const worker &w, const gpu_instruction &op)
{
    const kino_fold fold = op.call.settings.pool.mean ? KINO_SUM : KINO_LARGEST;
    const kino_plane from = plane_of(w, op, op.call.in[0], GPU_FROM_GRID),
                     to = plane_of(w, op, op.call.out, GPU_TO_GRID);
    const int cell = w.row - to.start;
    fill_columns(w, op.out, [&](int channel) {
        const pooled_window window(w, op, from, channel, cell / to.width, cell % to.width);
        float total = neutral(fold);
        window.for_each_cell([&](int, float value) { total = join(fold, total, value); });
        return fold == KINO_SUM ? total * window.share() : total;
    });
}

/* The windows along an axis that cover a coordinate. */
DEVICE kino_extent covering(const kino_pooling &pool, int at, int windows)
{
    return {max(at + pool.padding - pool.size + pool.stride, 0) / pool.stride,
            min((at + pool.padding) / pool.stride + 1, windows)};
}

DEVICE void pool_backward(const worker &w, const gpu_instruction &op)
{
    const kino_pooling &how = op.call.settings.pool;
    const kino_plane from = plane_of(w, op, op.call.out, GPU_FROM_GRID),
                     to = plane_of(w, op, op.call.in[1], GPU_TO_GRID);
    const int cell = w.row - from.start;
    const kino_extent lines = covering(how, cell / from.width, to.height);
    const kino_extent columns = covering(how, cell % from.width, to.width);
    fill_columns(w, op.out, [&](int channel) {
        float sum = 0;
#pragma unroll 1
        for (int y = lines.first; y < lines.end; y++)
#pragma unroll 1
            for (int x = columns.first; x < columns.end; x++) {
                const pooled_window window(w, op, from, channel, y, x);
                const float gradient =
                    w.data(op.call.in[1])[(long)(to.start + y * to.width + x) * op.out.width + channel];
                if (how.mean)
                    sum += gradient * window.share();
                else if (window.largest() == cell)
                    sum += gradient;
            }
        return sum;
    });
}
