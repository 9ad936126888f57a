#include "tensor/cpu/kernels/block.h"

enum { MOST_VECTORS = WIDEST_PANEL / LANES };

/* One tile of `height` rows by `vectors` vectors, summed in registers. Rows past the block's end repeat its last. */
INLINE void multiply_tile(const block *job, int top, int left, const int height, const int vectors)
{
    vector sum[STRIP_ROWS][MOST_VECTORS];
    UNROLLED for (int i = 0; i < height; i++) UNROLLED for (int v = 0; v < vectors; v++) sum[i][v] = (vector){0};

    for (int tap = 0; tap < job->taps; tap++) {
        const float *a[STRIP_ROWS];
        UNROLLED for (int i = 0; i < height; i++)
        {
            const int row = KINO_MIN(top + i, job->rows - 1);
            a[i] = job->a.gathered ? job->a.gathered[tap * job->rows + row] + job->a.skip
                                   : job->a.data + row * job->a.row_step;
        }
        const float *b = job->b.data + left / (vectors * LANES) * job->b.panel_step + tap * job->b.tap_step;
        const ptrdiff_t step = job->a.depth_step, end = job->depth * step;
        for (ptrdiff_t k = 0; k < end; k += step, b += (ptrdiff_t)vectors * LANES) {
            UNROLLED for (int i = 0; i < height; i++)
            {
                UNROLLED for (int v = 0; v < vectors; v++) sum[i][v] += a[i][k] * load(b + (ptrdiff_t)v * LANES);
            }
        }
    }

    const target to = target_from(job->to, top, left);
    const int rows = job->rows - top, columns = job->columns - left;
    if (rows >= height && columns >= vectors * LANES && !job->accumulate && !to.bias && !to.relu && !to.mask) {
        UNROLLED for (int i = 0; i < height; i++)
        {
            UNROLLED for (int v = 0; v < vectors; v++)
                store(to.data + i * to.row_step + (ptrdiff_t)v * LANES, sum[i][v]);
        }
        return;
    }
    UNROLLED for (int i = 0; i < height; i++)
    {
        UNROLLED for (int v = 0; v < vectors; v++)
        {
            const int column = v * LANES, lanes = columns - column;
            if (i >= rows || lanes <= 0)
                continue;
            if (job->accumulate)
                sum[i][v] += load_some(to.data + i * to.row_step + column, lanes);
            finish(to, i, column, sum[i][v], lanes);
        }
    }
}

/* Three quarters of the registers hold sums, as far as there are general registers for the rows' addresses. */
INLINE void multiply_tiles(const block *job, const int vectors)
{
    const int height = KINO_MIN(STRIP_ROWS, REGISTERS * 3 / 4 / vectors);
    for (int top = 0; top < job->rows; top += height)
        for (int left = 0; left < job->columns; left += vectors * LANES)
            multiply_tile(job, top, left, height, vectors);
}

void multiply_block(const block *job)
{
    if (job->b.panel == WIDEST_PANEL)
        multiply_tiles(job, MOST_VECTORS);
    else if (job->b.panel == LANES)
        multiply_tiles(job, 1);
    else
        multiply_tiles(job, 2);
}

void pack_panels(const float *from, ptrdiff_t depth_step, ptrdiff_t column_step, int depth, int columns, float *to,
                 int panel, ptrdiff_t panel_step)
{
    if (column_step == 1) {
        for (ptrdiff_t k = 0; k < depth; k++)
            for (int left = 0; left < columns; left += panel)
                copy_padded(to + left / panel * panel_step + k * panel, from + k * depth_step + left, columns - left,
                            panel);
        return;
    }
    for (int column = 0; column < round_up(columns, panel); column++) {
        float *packed = to + column / panel * panel_step + column % panel;
        for (ptrdiff_t k = 0; k < depth; k++)
            packed[k * panel] = column < columns ? from[k * depth_step + column * column_step] : 0;
    }
}
