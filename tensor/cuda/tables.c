/* The tables through which a convolution finds its rows. */
#include "ops.h"

#include <string.h>

typedef struct gpu_grid {
    const kino_grid *grid;
    void *copy;
} gpu_grid;

static bool same_grid(const kino_grid *a, const kino_grid *b)
{
    return a->height == b->height && a->width == b->width &&
           memcmp(a->starts, b->starts, sizeof(int) * (a->height + 1)) == 0;
}

/* Equal grids share a copy, so their tables are found to be equal too. */
kino_view kino_gpu_grid(gpu_builder *builder, const kino_grid *grid)
{
    if (!grid)
        return (kino_view){0};
    size_t i = 0;
    while (i < builder->grids.count && !same_grid(builder->grids.items[i]->grid, grid))
        i++;
    if (i == builder->grids.count) {
        kino_grid copy = *grid;
        copy.starts = kino_gpu_constant(builder, grid->starts, sizeof(int) * (grid->height + 1));
        const gpu_grid added = {grid, kino_gpu_constant(builder, &copy, sizeof copy)};
        KINO_PUSH(builder->arena, &builder->grids, kino_copy(builder->arena, &added, 1, sizeof added));
    }
    return kino_gpu_matrix(builder->grids.items[i]->copy, 1, 1);
}

/* Items of one length have the same windows in every step, so those are found once, for all that there can be.
 * Without a stride, a transposed convolution has the same windows. */
kino_view kino_gpu_windows(gpu_builder *builder, kino_window window, const kino_view *from, const kino_view *to)
{
    kino_call call = {.out = gpu_shape(to, window.height * window.width), .in = {gpu_shape(from, 1)}};
    if (!to->offsets)
        call.out.count = call.in[0].count = NULL;
    call.in[GPU_FROM_GRID] = kino_gpu_grid(builder, window.from);
    call.in[GPU_TO_GRID] = kino_gpu_grid(builder, window.to);
    kino_window *own = &call.settings.window;
    own->height = window.height;
    own->width = window.width;
    own->stride = window.stride;
    own->dilation = window.dilation;
    own->transposed = window.transposed && window.stride > 1;
    kino_view table = kino_gpu_derive(builder, GPU_WINDOWS, call);
    kino_gpu_source(builder, table.data)->once = !to->offsets;
    table.count = to->count;
    return table;
}

/* The filters' row for each of taps x padded channels; NULL where there is no padding. */
const int *kino_gpu_padded_rows(gpu_builder *builder, int taps, int depth, int padded)
{
    if (depth == padded)
        return NULL;
    KINO_SCOPED_ARENA(scratch);
    int *rows = KINO_NEW(&scratch, int, (size_t)taps *padded);
    for (int i = 0; i < taps * padded; i++)
        rows[i] = i % padded < depth ? i / padded * depth + i % padded : -1;
    return kino_gpu_constant(builder, rows, sizeof(int) * taps * padded);
}

/* [columns, taps]: the filters' row for each of their input channels, at the opposite tap. */
const int *kino_gpu_mirrored_rows(gpu_builder *builder, int taps, int columns)
{
    KINO_SCOPED_ARENA(scratch);
    int *rows = KINO_NEW(&scratch, int, (size_t)taps *columns);
    for (int i = 0; i < taps * columns; i++)
        rows[i] = (taps - 1 - i % taps) * columns + i / taps;
    return kino_gpu_constant(builder, rows, sizeof(int) * taps * columns);
}
