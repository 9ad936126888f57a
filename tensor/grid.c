/* The grids that rows may lie on: whole, triangular, and what a convolution leaves of one. */
#include "tensor/device.h"

static const kino_grid *grid_of(kino_arena *arena, int height, int width, const int *starts)
{
    return kino_copy(arena, &(kino_grid){height, width, starts[height], starts}, 1, sizeof(kino_grid));
}

const kino_grid *kino_grid_triangle(kino_arena *arena, int height, int width, int limit)
{
    int *starts = KINO_NEW(arena, int, height + 1);
    for (int y = 0; y < height; y++)
        starts[y + 1] = starts[y] + KINO_MAX(0, KINO_MIN(width, limit - y));
    return grid_of(arena, height, width, starts);
}

const kino_grid *kino_grid_whole(kino_arena *arena, int height, int width)
{
    return kino_grid_triangle(arena, height, width, height + width);
}

const kino_grid *kino_grid_interior(kino_arena *arena, const kino_grid *grid, int window_height, int window_width)
{
    int *starts = KINO_NEW(arena, int, grid->height + 1);
    for (int y = 0; y < grid->height; y++) {
        int length = grid->width;
        for (int near = y - window_height / 2; near <= y + window_height / 2; near++)
            if (near >= 0 && near < grid->height && kino_grid_line(grid, near) < grid->width)
                length = KINO_MIN(length, kino_grid_line(grid, near) - window_width / 2);
        starts[y + 1] = starts[y] + KINO_MAX(length, 0);
    }
    return grid_of(arena, grid->height, grid->width, starts);
}
