/* Lays the factors of a product out as its tiles read them. */
#include "tensor/cpu/kernels/block.h"

/* At most LANES rows and columns. */
INLINE void transpose_corner(const float *from, ptrdiff_t from_step, int rows, int columns, float *to,
                             ptrdiff_t to_step)
{
    vector square[LANES];
    UNROLLED_FOR(i, LANES)
        square[i] = i < rows ? load_some(from + i * from_step, columns) : (vector){0};
    transpose_square(square);
    UNROLLED_FOR(i, LANES)
        if (i < columns)
            store(to + i * to_step, square[i]);
}

void transpose(const float *from, ptrdiff_t from_step, int rows, int columns, float *to, ptrdiff_t to_step, int padded)
{
    for (ptrdiff_t top = 0; top < padded; top += LANES)
        for (ptrdiff_t left = 0; left < columns; left += LANES) {
            const float *corner = from + top * from_step + left;
            if (top + LANES <= rows && left + LANES <= columns)
                transpose_corner(corner, from_step, LANES, LANES, to + left * to_step + top, to_step);
            else
                transpose_corner(corner, from_step, rows - top, columns - left, to + left * to_step + top, to_step);
        }
}

void pack_panels(const float *from, ptrdiff_t depth_step, ptrdiff_t column_step, int depth, int columns, float *to,
                 int panel, ptrdiff_t panel_step)
{
    if (column_step == 1)
        for (ptrdiff_t k = 0; k < depth; k++)
            for (ptrdiff_t left = 0, at = k * panel; left < columns; left += panel, at += panel_step)
                copy_padded(to + at, from + k * depth_step + left, columns - left, panel);
    else
        for (ptrdiff_t left = 0; left < columns; left += panel, to += panel_step)
            transpose(from + left * column_step, column_step, columns - left, depth, to, panel, panel);
}
