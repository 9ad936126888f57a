/* The tiles of every product and convolution. BLAS would need each window copied out first, and another pass for the
 * bias, the residual and the ReLU. These read the left factor's rows wherever they lie, and finish their sums while
 * they are in registers. */
#pragma once /* private to tensor/cpu/kernels */

#include "tensor/cpu/kernels/vector.h"

#define multiply_block PER_ISA(multiply_block)
#define pack_panels PER_ISA(pack_panels)
#define transpose PER_ISA(transpose)

/* Blocks are best a multiple of STRIP_ROWS high. No panel is wider than WIDEST_PANEL. */
enum { TILE_ROWS = 6, STRIP_ROWS = 24, WIDEST_PANEL = LANES * REGISTERS / 8 };

/* The right factor comes as panels of this many columns, [depth, panel] each, the last one padded with zeros. */
INLINE int panel_for(int columns)
{
    if (columns <= LANES)
        return LANES;
    return columns <= 2 * LANES ? 2 * LANES : WIDEST_PANEL;
}

INLINE int padded_columns(int columns) { return round_up(columns, panel_for(columns)); }

/* A stride for rows of that width that is odd in vectors, so that they spread over the cache's sets. */
INLINE int spread_stride(int width) { return round_up(width, 2 * LANES) + LANES; }

typedef struct {
    const float *const *gathered; /* row r of a tap starts at gathered[tap * rows + r] + skip */
    ptrdiff_t skip;
    const float *data; /* or, with one tap, at data + r * row_step */
    ptrdiff_t row_step, depth_step;
    const float *steps; /* [rows] what a 1 stands for, in a format of integers */
} left_factor;

typedef struct {
    const float *data;
    int panel;
    ptrdiff_t panel_step, tap_step;
    ptrdiff_t depth_step; /* if not `panel`, for a matrix that is read where it lies */
    const float *next;    /* if set, the like factor of the job to come, which this one brings into the cache */
    const float *steps;   /* [columns], as the left factor's */
} right_factor;

/* What a word of a block's factors holds: a float, a pair of bf16, or a pair of int16, which VNNI multiplies and adds
 * in one instruction. A narrow format has one tap, the widest panels, and whole vectors of words in each line. */
typedef enum { FP32_FACTORS, BF16_FACTORS, INT16_FACTORS, VNNI_FACTORS } factor_format;
INLINE bool is_scaled(factor_format format) { return format == INT16_FACTORS || format == VNNI_FACTORS; }
enum { HAS_INT16 = LANES >= 8, HAS_BF16 = LANES == 16 };

/* Memory that is needed next, in runs of RUN_FLOATS. Narrow tiles ask for `burst` runs after every BURST_STEPS along
 * the depth, so that it arrives while they compute. */
enum { RUN_FLOATS = 64, BURST_STEPS = 32 };
typedef struct {
    const float **next, **end;
    int burst;
} prefetches;

/* to [rows, columns] = sum over taps of a [rows, depth] b [depth, columns]. */
typedef struct {
    int rows, columns, depth, taps;
    left_factor a;
    right_factor b;
    target to;
    bool accumulate; /* add to what the target holds */
    factor_format format;
    prefetches *prefetch; /* in a narrow format */
} block;

void multiply_block(const block *job);

/* Lays out a matrix whose value (k, c) is from[k * depth_step + c * column_step] as panels `panel_step` apart. One of
 * the steps is 1. */
void pack_panels(const float *from, ptrdiff_t depth_step, ptrdiff_t column_step, int depth, int columns, float *to,
                 int panel, ptrdiff_t panel_step);

/* The columns of from [rows, columns] as the rows of `to`, cut or padded with zeros to `padded`, in whole vectors. */
void transpose(const float *from, ptrdiff_t from_step, int rows, int columns, float *to, ptrdiff_t to_step, int padded);
