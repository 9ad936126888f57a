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
    for_quads(t, width, [&](const quad &q) { q.write(out, gather(q, t.top, width, channels % 4 == 0, find)); });
}

/* The cell of an item that has the first largest value in window (y, x); or a NaN, if that may win. */
DEVICE int largest_under(const kino_pooling &pool, const float *item, long width, int y, int x, bool nan_wins)
{
    const kino_extent lines = kino_pooled_extent(&pool, y, pool.from->height);
    const kino_extent columns = kino_pooled_extent(&pool, x, pool.from->width);
    int best = lines.first * pool.from->width + columns.first;
    for (int line = lines.first; line < lines.end; line++)
        for (int column = columns.first; column < columns.end; column++) {
            const int cell = line * pool.from->width + column;
            const float value = item[cell * width];
            best = value > item[best * width] || (nan_wins && isnan(value)) ? cell : best;
        }
    return best;
}

DEVICE void pool(const tile &t)
{
    const kino_pooling &how = t.call.settings.pool;
    const long width = t.call.out.width;
    for_cells<float>(t, [&](int row, int channel) {
        const int cell = row % how.to->cells;
        const float *item = t.in(0) + row / how.to->cells * width * how.from->cells + channel;
        return item[width * largest_under(how, item, width, cell / how.to->width, cell % how.to->width, true)];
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
        const int cell = row % how.from->cells;
        const float *item = t.in(0) + (row - cell) * width + channel;
        const float *gradients = t.in(1) + row / how.from->cells * width * how.to->cells + channel;
        const kino_extent lines = covering(how, cell / how.from->width, how.to->height);
        const kino_extent columns = covering(how, cell % how.from->width, how.to->width);
        float sum = 0;
        for (int y = lines.first; y < lines.end; y++)
            for (int x = columns.first; x < columns.end; x++)
                if (largest_under(how, item, width, y, x, false) == cell)
                    sum += gradients[(y * how.to->width + x) * width];
        return sum;
    });
}
