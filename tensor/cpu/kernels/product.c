/* A block of b is packed into panels that stay in the second cache while strips of a pass by. */
#include "tensor/cpu/kernels/product.h"

enum { BLOCK_ROWS = 1536, BLOCK_DEPTH = 512, BLOCK_FLOATS = 64 << 10 };

/* Up to so many rows, packing would cost more than the product. b is then read where it lies, a few rows at a time. */
enum { FEW_ROWS = 12, STREAMS = 16, DOT_ROWS = 3, DOT_COLUMNS = 4 };

/* A smaller product would not repay the narrowing, and stays exact. */
enum { LEAST_FOR_BF16 = 48 };

INLINE float sum_of_lanes(vector x)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int lane = 0; lane < LANES; lane++)
        sum += x[lane];
    return sum;
}

/* Rows and columns past the end repeat the last. */
INLINE void dot_tile(const product *job, int top, int left)
{
    const float *a[DOT_ROWS], *b[DOT_COLUMNS];
    vector sum[DOT_ROWS][DOT_COLUMNS] = {0};
    UNROLLED_FOR(i, DOT_ROWS)
        a[i] = job->a.data + KINO_MIN(top + i, job->rows - 1) * job->a.step;
    UNROLLED_FOR(j, DOT_COLUMNS)
        b[j] = job->b.data + KINO_MIN(left + j, job->columns - 1) * job->b.step;
    int k = 0;
    for (; k + LANES <= job->depth; k += LANES)
        UNROLLED_FOR(j, DOT_COLUMNS)
            UNROLLED_FOR(i, DOT_ROWS)
                sum[i][j] += load(a[i] + k) * load(b[j] + k);
    UNROLLED_FOR(i, DOT_ROWS) {
        if (top + i >= job->rows)
            break;
        const int columns = KINO_MIN(job->columns, left + DOT_COLUMNS);
        vector dots = {0};
        UNROLLED_FOR(j, DOT_COLUMNS)
            dots[j] =
                sum_of_lanes(sum[i][j] + load_some(a[i] + k, job->depth - k) * load_some(b[j] + k, job->depth - k));
        if (job->accumulate)
            dots += load_some(target_from(job->to, top + i, left).data, columns - left);
        finish_one(job->to, top + i, left, dots, columns);
    }
}

static void multiply_by_dots(const product *job)
{
    for (int left = 0; left < job->columns; left += DOT_COLUMNS)
        for (int top = 0; top < job->rows; top += DOT_ROWS)
            dot_tile(job, top, left);
}

/* Some rows of the product, over the depth [k, k + depth). */
static void multiply_layer(const product *job, int top, int rows, int k, int depth)
{
    const int panel = job->in_bf16 ? WIDEST_PANEL : panel_for(job->columns);
    const int width = even_part(job->columns, BLOCK_FLOATS / KINO_MAX(depth, 1), panel);
    factor a = factor_from(job->a, top, k);
    const size_t panels_size = (size_t)depth * width;
    float *panels = kino_cpu_workspace(KINO_OWN, panels_size + (a.transposed ? (size_t)rows * spread_step(depth) : 0));
    if (a.transposed)
        a = upright(a, rows, depth, panels + panels_size);
    for (int left = 0, columns; left < job->columns; left += columns) {
        const factor b = factor_from(job->b, k, left);
        const target to = target_from(job->to, top, left);
        const bool in_place = job->rows <= FEW_ROWS && !b.transposed && left + panel <= job->columns;
        columns = in_place ? (job->columns - left) / panel * panel : KINO_MIN(width, job->columns - left);
        if (!in_place)
            pack_panels(b.data, b.transposed ? 1 : b.step, b.transposed ? b.step : 1, depth, columns, panels, panel,
                        (ptrdiff_t)depth * panel);
        multiply_block(&(block){
            .rows = rows,
            .columns = columns,
            .depth = depth,
            .taps = 1,
            .a = {.data = a.data, .row_step = a.step, .depth_step = 1},
            .b = in_place ? (right_factor){b.data, panel, .panel_step = panel, .depth_step = b.step}
                          : (right_factor){panels, panel, .panel_step = (ptrdiff_t)depth * panel},
            .to = k + depth == job->depth ? to : unfinished(to),
            .accumulate = k > 0 || job->accumulate,
            .in_bf16 = job->in_bf16,
        });
    }
}

void multiply_in_blocks(const product *job)
{
    const bool few_rows = job->rows <= FEW_ROWS;
    const int height = even_part(job->rows, BLOCK_ROWS, STRIP_ROWS);
    const int depth = few_rows && job->depth > 2 * STREAMS ? STREAMS : even_part(job->depth, BLOCK_DEPTH, LANES);
    for (int top = 0; top < job->rows; top += height)
        for (int k = 0; k == 0 || k < job->depth; k += depth)
            multiply_layer(job, top, KINO_MIN(height, job->rows - top), k, KINO_MIN(depth, job->depth - k));
}

void multiply(const product *job)
{
    if (!job->a.transposed && job->b.transposed && (job->rows <= FEW_ROWS || job->columns <= DOT_COLUMNS)) {
        multiply_by_dots(job);
        return;
    }
#ifdef __AVX512F__
    if (job->in_bf16 && KINO_MIN(job->depth, KINO_MIN(job->rows, job->columns)) >= LEAST_FOR_BF16) {
        multiply_in_bf16(job);
        return;
    }
#endif
    product in_fp32 = *job;
    in_fp32.in_bf16 = false;
    multiply_in_blocks(&in_fp32);
}
