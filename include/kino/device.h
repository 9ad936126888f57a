/* Where tensors live and are computed, and the grids that their rows may lie on. */
#pragma once

#include "kino/base.h"

/* A device holds memory and runs kernels. Model code never knows which one it has. */
typedef struct kino_device kino_device;

/* The CPU with the kernels for an instruction set, which must not be wider than kino_widest_isa(). */
const kino_device *kino_cpu(kino_isa isa);

/* What the options `device` and `precision` may be. The CPU's instruction set is its widest unless one is named. */
#define KINO_DEVICES "auto|cpu|cpu:baseline|cpu:avx2|cpu:avx512|cuda"
#define KINO_PRECISIONS "auto|fp32|tf32|bf16|int16"

/* Of the factors of products. Sums, weights and all else are fp32. int16 is a CPU's: integers with a scale for each
 * block of a row or column, which round no worse than tf32. */
typedef enum { KINO_AUTO_PRECISION, KINO_FP32, KINO_TF32, KINO_BF16, KINO_INT16 } kino_precision;

/* The device at a place in KINO_DEVICES, or NULL if this machine lacks it. */
const kino_device *kino_open_device(unsigned place, kino_precision precision, kino_error *err);
/* What the device computes in, which is never KINO_AUTO_PRECISION; and a precision's name in KINO_PRECISIONS. */
kino_precision kino_device_precision(const kino_device *device);
const char *kino_precision_name(kino_precision precision);

/* The cells of a height x width map that an item stores, line by line, each line from its left edge.
 * An image stores them all; a map of segments stores a triangle. */

typedef struct {
    int height, width, cells;
    const int *starts; /* [height + 1]: line y is the cells from starts[y] to starts[y + 1] */
} kino_grid;

const kino_grid *kino_grid_whole(kino_arena *arena, int height, int width);
/* The cells with x + y < limit. */
const kino_grid *kino_grid_triangle(kino_arena *arena, int height, int width, int limit);

static inline int kino_grid_line(const kino_grid *grid, int y) { return grid->starts[y + 1] - grid->starts[y]; }

/* The number of the cell at (y, x), or -1 if it is not stored. */
static inline int kino_grid_cell(const kino_grid *grid, int y, int x)
{
    return y >= 0 && y < grid->height && x >= 0 && x < kino_grid_line(grid, y) ? grid->starts[y] + x : -1;
}
