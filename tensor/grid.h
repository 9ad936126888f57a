/* The cells of a height x width map that an item stores, line by line, each line from its left edge.
 * An image stores them all; BMN's map stores a triangle. */
#pragma once

#include "base/arena.h"

typedef struct {
    int height, width, cells;
    const int *starts; /* [height + 1]: line y is the cells from starts[y] to starts[y + 1] */
} kino_grid;

const kino_grid *kino_grid_whole(kino_arena *arena, int height, int width);
/* The cells with x + y < limit. */
const kino_grid *kino_grid_triangle(kino_arena *arena, int height, int width, int limit);

/* The cells on which a convolution can be known from `grid` alone: all that their window covers is stored, or lies
 * outside the map and so is zero. */
const kino_grid *kino_grid_interior(kino_arena *arena, const kino_grid *grid, int window_height, int window_width);

static inline int kino_grid_line(const kino_grid *grid, int y) { return grid->starts[y + 1] - grid->starts[y]; }

/* The number of the cell at (y, x), or -1 if it is not stored. */
static inline int kino_grid_cell(const kino_grid *grid, int y, int x)
{
    return y >= 0 && y < grid->height && x >= 0 && x < kino_grid_line(grid, y) ? grid->starts[y] + x : -1;
}
