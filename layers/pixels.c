/* Layers that move an item's values between its channels and its cells. */
#include "kino/layers.h"

/* Value i of each item becomes the value that taps[i] names, in rows of `width`. */
static kino_tensor *rearranged(kino_tensor *x, kino_taps taps, int width)
{
    kino_tensor *values = kino_reshape(x, 1);
    return kino_reshape(kino_sample(values, kino_shape_of(values), taps), width);
}

kino_tensor *kino_pixel_shuffle(kino_tensor *x, int factor)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_grid *grid = kino_shape_of(x).grid;
    const int depth = kino_width(x), channels = depth / (factor * factor);
    if (!grid || grid->cells < grid->height * grid->width || depth % (factor * factor))
        return kino_reject(kino_graph_of(x), "cannot enlarge %s %d times", kino_describe(x), factor);
    kino_taps taps = {0};
    for (int line = 0; line < grid->height * factor; line++)
        for (int column = 0; column < grid->width * factor; column++)
            for (int c = 0; c < channels; c++) {
                const int cell = kino_grid_cell(grid, line / factor, column / factor);
                const int channel = (c * factor + line % factor) * factor + column % factor;
                KINO_PUSH(&scratch, &taps, (kino_tap){(int)taps.count, cell * depth + channel, 1});
            }
    return rearranged(x, taps, channels);
}

kino_tensor *kino_flatten(kino_tensor *x)
{
    KINO_SCOPED_ARENA(scratch);
    const int cells = kino_shape_of(x).length, channels = kino_width(x);
    if (!cells)
        return kino_reject(kino_graph_of(x), "cannot flatten %s: its items differ in length", kino_describe(x));
    kino_taps taps = {0};
    for (int i = 0; i < cells * channels; i++)
        KINO_PUSH(&scratch, &taps, (kino_tap){i, i % cells * channels + i / cells, 1});
    return rearranged(x, taps, cells * channels);
}
