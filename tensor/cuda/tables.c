/* The tables through which the product kernel finds a convolution's rows. */
#include "schedule.h"

#include <string.h>

typedef struct gpu_windows {
    kino_window window;
    kino_view from, table;
    const gpu_op *from_offsets, *to_offsets; /* what made those of the two layouts */
} gpu_windows;

const kino_grid *kino_gpu_grid(gpu_builder *builder, const kino_grid *grid)
{
    if (!grid)
        return NULL;
    kino_grid copy = *grid;
    copy.starts = kino_gpu_constant(builder, grid->starts, sizeof(int) * (grid->height + 1));
    return kino_gpu_constant(builder, &copy, sizeof copy);
}

static bool same_grid(const kino_grid *a, const kino_grid *b)
{
    return a && b ? a->height == b->height && memcmp(a->starts, b->starts, sizeof(int) * (a->height + 1)) == 0 : a == b;
}

static bool same_items(const kino_view *a, const kino_view *b)
{
    return kino_gpu_same_layout(a, b) && a->length == b->length;
}

/* Without a stride, a transposed convolution has the same windows. */
static bool same_geometry(const kino_window *a, const kino_window *b)
{
    if (a->height != b->height || a->width != b->width || a->stride != b->stride || a->dilation != b->dilation)
        return false;
    return (a->transposed == b->transposed || a->stride == 1) && same_grid(a->from, b->from) && same_grid(a->to, b->to);
}

static bool same_windows(const gpu_windows *a, const gpu_windows *b)
{
    if (a->from_offsets != b->from_offsets || a->to_offsets != b->to_offsets)
        return false;
    return same_geometry(&a->window, &b->window) && same_items(&a->from, &b->from) && same_items(&a->table, &b->table);
}

/* Items of one length have the same windows in every step, so those are found once, for all that there can be. */
kino_view kino_gpu_windows(gpu_builder *builder, kino_window window, const kino_view *from, const kino_view *to)
{
    gpu_windows wanted = {window, *from, *to, kino_gpu_source(builder, from->offsets),
                          kino_gpu_source(builder, to->offsets)};
    if (!to->offsets)
        wanted.from.count = wanted.table.count = NULL;
    for (size_t i = 0; i < builder->windows.count; i++)
        if (same_windows(builder->windows.items[i], &wanted))
            return builder->windows.items[i]->table;

    wanted.table = kino_gpu_scratch_like(builder, wanted.table, window.height * window.width);
    KINO_PUSH(builder->arena, &builder->windows, kino_copy(builder->arena, &wanted, 1, sizeof wanted));
    window.from = kino_gpu_grid(builder, window.from);
    window.to = kino_gpu_grid(builder, window.to);
    gpu_op op = kino_gpu_instruction(GPU_WINDOWS,
                                     (kino_call){.out = wanted.table, .in = {wanted.from}, .settings.window = window});
    op.cost = wanted.table.width;
    if (to->offsets)
        kino_gpu_add_op(builder, op);
    else
        kino_gpu_run_now(builder, &op);
    return wanted.table;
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
