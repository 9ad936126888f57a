/* Where tensors live and are computed, and the grids that their rows may lie on. */
#pragma once

#include "kino/base.h"

#include <stddef.h>

/* A device holds memory and runs kernels. Nothing above this interface knows which one it has. */

struct kino_arrangement;
struct kino_call;
struct kino_queue;

typedef struct kino_device {
    const char *name;
    const void *kernels; /* the device's own */

    /* Zeroed memory, or NULL. */
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
    void (*upload)(void *to, const void *from_host, size_t bytes);
    void (*download)(void *to_host, const void *from, size_t bytes);

    /* The CPU runs calls as they come. */
    void (*run)(const struct kino_device *device, const struct kino_call *calls, size_t count);
    /* A GPU has this in its place. */
    const struct kino_queue *queue;

    bool updates_from_factors; /* see KINO_RIGHT_FACTOR */
    /* If set, `run` first arranges the weights of convolutions, and the frozen ones of matrix products. It sees the
     * call's sizes but no data. */
    struct kino_arrangement (*arrangement)(const struct kino_call *call);
} kino_device;

/* The CPU with the kernels for an instruction set, which must not be wider than kino_widest_isa(). */
const kino_device *kino_cpu(kino_isa isa);
/* The CPU with its large dense products in bf16, or NULL if it has no instructions for that. */
const kino_device *kino_cpu_in_bf16(void);

/* What the options `device` and `precision` may be. The CPU's instruction set is its widest unless one is named. */
#define KINO_DEVICES "auto|cpu|cpu:baseline|cpu:avx2|cpu:avx512|cuda"
#define KINO_PRECISIONS "auto|fp32|tf32|bf16"

/* Of the factors of products. Sums, weights and all else are fp32. */
typedef enum { KINO_AUTO_PRECISION, KINO_FP32, KINO_TF32, KINO_BF16 } kino_precision;

/* The device at a place in KINO_DEVICES, or NULL if this machine lacks it. */
const kino_device *kino_open_device(unsigned place, kino_precision precision, kino_error *err);

/* The cells of a height x width map that an item stores, line by line, each line from its left edge.
 * An image stores them all; BMN's map stores a triangle. */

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
