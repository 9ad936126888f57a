/* Instructions that look at a window around each row. Their grids lie in the GPU's memory. */
#pragma once /* private to tensor/cuda/kernels */

#include "tile.cuh"

DEVICE void windows(const tile &t)
{
    const kino_window window = t.call.settings.window;
    const kino_view &in = t.call.in[0], &out = t.call.out;
    for_cells<int>(t, [&](int row, int tap) {
        const int item = kino_item_of(&out, row), cell = row - kino_item_start(&out, item);
        const int line = window.to ? kino_last_at_most(window.to->starts, window.to->height, cell) : 0;
        const int y = kino_under(&window, line, tap / window.width - window.height / 2);
        const int x = kino_under(&window, cell - (window.to ? window.to->starts[line] : 0),
                                 tap % window.width - window.width / 2);
        if (x < 0 || y < 0 || y >= (window.from ? window.from->height : 1))
            return -1;
        const int first = window.from ? window.from->starts[y] : 0;
        const int end = window.from ? window.from->starts[y + 1] : kino_item_length(&in, item);
        return first + x < end ? kino_item_start(&in, item) + first + x : -1;
    });
}

DEVICE void unfold(const tile &t)
{
    const int width = t.call.out.width, channels = t.call.in[0].width, taps = t.call.in[1].width;
    const int *table = (const int *)t.in(1);
    const float *in = t.in(0);
    float *out = t.out();
    const auto find = [&](long row, int column) -> const float * {
        const long source = table[row * taps + column / channels];
        return source < 0 ? nullptr : in + source * channels + column % channels;
    };
    const float *factors = t.in(2);
    const auto find_factor = [&](long row, int column) { return factors + row * channels + column % channels; };
    for_quads(t, width, [&](const quad &q) {
        four values = gather(q, t.top, width, channels % 4 == 0, find);
        if (t.call.in[2].data) {
            const four times = gather(q, t.top, width, channels % 4 == 0, find_factor);
            for (int i = 0; i < 4; i++)
                values.v[i] *= times.v[i];
        }
        q.write(out, values);
    });
}

DEVICE void depthwise(const tile &t)
{
    const int width = t.call.out.width, taps = t.call.in[2].width, *table = (const int *)t.in(2);
    const float *in = t.in(0), *filters = t.in(1);
    for_quads(t, width, [&](const quad &q) {
        four sums = {};
        for (int tap = 0; tap < taps; tap++) {
            const long filter = t.call.settings.window.transposed ? taps - 1 - tap : tap;
            const four weights = gather(q, t.top, width, width % 4 == 0,
                                        [&](int, int column) { return filters + filter * width + column; });
            const four values = gather(q, t.top, width, width % 4 == 0, [&](long row, int column) -> const float * {
                const long source = table[row * taps + tap];
                return source < 0 ? nullptr : in + source * width + column;
            });
            for (int i = 0; i < 4; i++)
                sums.v[i] += weights.v[i] * values.v[i];
        }
        for (int i = 0; i < 4; i++)
            if (q.has(i))
                sums.v[i] = finished(t, sums.v[i], q.at + i, (int)(q.at + i - (long)t.top * width) % width);
        q.write(t.out(), sums);
    });
}

/* One channel of an item, in a pool's window (y, x). */
struct pooled_window {
    const float *values; /* of the item's first cell */
    long step;           /* from cell to cell */
    int line_cells;
    kino_extent lines, columns;

    METHOD pooled_window(const tile &t, kino_plane from, int channel, int y, int x)
        : values(t.in(0) + (long)from.start * t.call.in[0].width + channel), step(t.call.in[0].width),
          line_cells(from.width), lines(kino_pooled_extent(&t.call.settings.pool, y, from.height)),
          columns(kino_pooled_extent(&t.call.settings.pool, x, from.width))
    {
    }

    METHOD float share() const { return 1 / (float)((lines.end - lines.first) * (columns.end - columns.first)); }

    template <class Visit> METHOD void for_each_cell(Visit visit) const
    {
        for (int line = lines.first; line < lines.end; line++)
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

DEVICE void pool(const tile &t)
{
    const kino_pooling &how = t.call.settings.pool;
    const kino_fold fold = how.mean ? KINO_SUM : KINO_LARGEST;
    for_cells<float>(t, [&](int row, int channel) {
        const int item = kino_item_of(&t.call.out, row);
        const kino_plane to = kino_plane_of(&t.call.out, how.to, item);
        const int cell = row - to.start;
        const pooled_window window(t, kino_plane_of(&t.call.in[0], how.from, item), channel, cell / to.width,
                                   cell % to.width);
        float total = neutral(fold);
        window.for_each_cell([&](int, float value) { total = join(fold, total, value); });
        return how.mean ? total * window.share() : total;
    });
}

/* The windows along an axis that cover a coordinate. */
DEVICE kino_extent covering(const kino_pooling &pool, int at, int windows)
{
    return {max(at + pool.padding - pool.size + pool.stride, 0) / pool.stride,
            min((at + pool.padding) / pool.stride + 1, windows)};
}

DEVICE void pool_backward(const tile &t)
{
    const kino_pooling &how = t.call.settings.pool;
    const long width = t.call.out.width;
    for_cells<float>(t, [&](int row, int channel) {
        const int item = kino_item_of(&t.call.out, row);
        const kino_plane from = kino_plane_of(&t.call.out, how.from, item),
                         to = kino_plane_of(&t.call.in[1], how.to, item);
        const int cell = row - from.start;
        const kino_extent lines = covering(how, cell / from.width, to.height);
        const kino_extent columns = covering(how, cell % from.width, to.width);
        float sum = 0;
        for (int y = lines.first; y < lines.end; y++)
            for (int x = columns.first; x < columns.end; x++) {
                const pooled_window window(t, from, channel, y, x);
                const float gradient = t.in(1)[(to.start + y * to.width + x) * width + channel];
                if (how.mean)
                    sum += gradient * window.share();
                else if (window.largest() == cell)
                    sum += gradient;
            }
        return sum;
    });
}
