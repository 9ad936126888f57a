/* A dense product on one thread. It is cut into blocks of rows and of depth. For each, a block of b is packed into
 * panels that stay in the second cache while strips of a pass by. */
#include "tensor/cpu/kernels/product.h"

enum { BLOCK_ROWS = 1536, BLOCK_DEPTH = KINO_MOST_CHUNK_ROWS, BLOCK_FLOATS = 64 << 10 };

/* Up to so many rows, packing would cost more than the product. b is then read where it lies, a few rows at a time. */
enum { FEW_ROWS = 12, STREAMS = 16, DOT_ROWS = 3, DOT_COLUMNS = 4, DOT_AHEAD = 512 };

/* Of a multiply-add's time, narrowing the factors and scaling the sums take a share that goes with the sum of the
 * sides' inverses. int16 breaks even where that is one over LEAST_FOR_INT16. */
factor_format format_for(const kino_call *call, int rows, int columns, int depth)
{
    enum { LEAST_FOR_BF16 = 48, LEAST_FOR_INT16 = 40 };
    const int shortest = KINO_MIN(depth, KINO_MIN(rows, columns));
    if (!shortest)
        return FP32_FACTORS;
    if (HAS_BF16 && call->settings.precision == KINO_BF16 && shortest >= LEAST_FOR_BF16)
        return BF16_FACTORS;
    if (HAS_INT16 && call->settings.precision == KINO_INT16 &&
        1.0 / rows + 1.0 / columns + 1.0 / depth <= 1.0 / LEAST_FOR_INT16)
        return call->settings.vnni ? VNNI_FACTORS : INT16_FACTORS;
    return FP32_FACTORS;
}

/* Rows and columns past the end repeat the last. */
INLINE void dot_tile(const product *job, int top, int left)
{
    const float *a[DOT_ROWS], *b[DOT_COLUMNS];
    vector sum[DOT_ROWS][DOT_COLUMNS] = {0};
    UNROLLED_FOR(i, DOT_ROWS)
        a[i] = job->a.data + KINO_MIN(top + i, job->rows - 1) * job->a.stride;
    UNROLLED_FOR(j, DOT_COLUMNS)
        b[j] = job->b.data + KINO_MIN(left + j, job->columns - 1) * job->b.stride;
    int k = 0;
    for (; k + LANES <= job->depth; k += LANES)
        UNROLLED_FOR(j, DOT_COLUMNS) {
            __builtin_prefetch(b[j] + k + DOT_AHEAD, 0, 2);
            UNROLLED_FOR(i, DOT_ROWS)
                sum[i][j] += load(a[i] + k) * load(b[j] + k);
        }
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

/* The product's `rows` rows from `top`, over the depth [k, k + depth). */
static void multiply_slice(const product *job, int top, int rows, int k, int depth)
{
    const int panel = panel_for(job->columns);
    const int width = even_part(job->columns, BLOCK_FLOATS / KINO_MAX(depth, 1), panel);

    /* The workspace has b's panels, and a's rows if they must be transposed. */
    const size_t panels_size = (size_t)depth * width;
    const int stride = spread_stride(depth);
    float *panels = kino_cpu_workspace(KINO_OWN, panels_size + (job->a.transposed ? (size_t)rows * stride : 0));
    kino_factor a = factor_from(job->a, top, k);
    if (a.transposed) {
        transpose(a.data, a.stride, depth, rows, panels + panels_size, stride, round_up(depth, LANES));
        a = (kino_factor){panels + panels_size, stride, false};
    }
    for (int left = 0, columns; left < job->columns; left += columns) {
        const kino_factor b = factor_from(job->b, k, left);
        right_factor panels_of_b = {panels, panel, .panel_step = (ptrdiff_t)depth * panel};
        if (job->rows <= FEW_ROWS && !b.transposed && left + panel <= job->columns) {
            columns = (job->columns - left) / panel * panel;
            panels_of_b = (right_factor){b.data, panel, .panel_step = panel, .depth_step = b.stride};
        } else {
            columns = KINO_MIN(width, job->columns - left);
            pack_panels(b.data, b.transposed ? 1 : b.stride, b.transposed ? b.stride : 1, depth, columns, panels, panel,
                        panels_of_b.panel_step);
        }
        const target to = target_from(job->to, top, left);
        multiply_block(&(block){
            .rows = rows,
            .columns = columns,
            .depth = depth,
            .taps = 1,
            .a = {.data = a.data, .row_step = a.stride, .depth_step = 1},
            .b = panels_of_b,
            .to = k + depth == job->depth ? to : unfinished(to),
            .accumulate = k > 0 || job->accumulate,
        });
    }
}

int depth_block(int depth) { return even_part(depth, BLOCK_DEPTH, LANES); }

void multiply(const product *job)
{
    if (HAS_INT16 && job->format != FP32_FACTORS) {
        multiply_narrowed(job);
        return;
    }
    const bool few_rows = job->rows <= FEW_ROWS;
    if (!job->a.transposed && job->b.transposed && (few_rows || job->columns <= DOT_COLUMNS)) {
        multiply_by_dots(job);
        return;
    }
    const int height = even_part(job->rows, BLOCK_ROWS, STRIP_ROWS);
    int depth = depth_block(job->depth);
    if (few_rows && job->depth > 2 * STREAMS)
        depth = STREAMS;
    /* A product of no depth still writes its zeros. */
    for (int top = 0; top < job->rows; top += height)
        for (int k = 0; k == 0 || k < job->depth; k += depth)
            multiply_slice(job, top, KINO_MIN(height, job->rows - top), k, KINO_MIN(depth, job->depth - k));
}
