/* The product inside every convolution. BLAS would need each window copied out first and the bias and ReLU applied in
 * another pass; this reads the left factor's rows wherever they lie, and finishes its sums while they are in
 * registers. */
#pragma once

#include "tensor/cpu/kernels/vector.h"

#define multiply_block PER_ISA(multiply_block)
#define pack_panels PER_ISA(pack_panels)

/* Blocks are best a multiple of STRIP_ROWS high. No panel is wider than WIDEST_PANEL. */
enum { STRIP_ROWS = 24, WIDEST_PANEL = LANES * REGISTERS / 8 };

/* The right factor comes as panels of this many columns, [depth, panel] each, the last one padded with zeros. */
INLINE int panel_for(int columns)
{
    if (columns <= LANES)
        return LANES;
    return columns <= 2 * LANES ? 2 * LANES : WIDEST_PANEL;
}

INLINE int padded_columns(int columns) { return round_up(columns, panel_for(columns)); }

/* to [rows, columns] = sum over taps of a [rows, depth] b [depth, columns]. */
typedef struct {
    int rows, columns, depth, taps;
    struct {
        const float *const *gathered; /* row r of a tap starts at gathered[tap * rows + r] + skip */
        ptrdiff_t skip;
        const float *data; /* or, with one tap, at data + r * row_step */
        ptrdiff_t row_step, depth_step;
    } a;
    struct {
        const float *data;
        int panel;
        ptrdiff_t panel_step, tap_step;
    } b;
    target to;
    bool accumulate; /* add to what the target holds */
} block;

void multiply_block(const block *job);

/* Lays out a matrix whose value (k, c) is from[k * depth_step + c * column_step] as panels `panel_step` apart. */
void pack_panels(const float *from, ptrdiff_t depth_step, ptrdiff_t column_step, int depth, int columns, float *to,
                 int panel, ptrdiff_t panel_step);
