/* The updates of Adam and SGD, from a stored gradient or from that gradient's two factors. */
#include "tensor/cpu/kernels/product.h"

/* Values of a gradient that is formed from its factors: they are applied while they are in the second cache. */
enum { BLOCK_FLOATS = 64 << 10, LONG_RUN = 2048 };
/* From factors of FEW_ROWS, an update takes a RUN of values at a time and prefetches the run so far AHEAD. */
enum { FEW_ROWS = 8, VECTORS = 8, RUN = VECTORS * LANES, AHEAD = 1024 };

static void update(const kino_call *call, size_t first, const float *gradient, size_t count)
{
    float *weight = row_of(&call->out, 0) + first, *mean = row_of(&call->in[2], 0) + first;
    const float scale = *(const float *)call->in[5].data;
    if (!call->in[3].data) {
        const kino_sgd_constants constants = call->settings.sgd;
        const float lr = *(const float *)call->in[4].data;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            kino_sgd_step(&weight[i], scale * gradient[i], &mean[i], constants, lr);
        return;
    }
    float *square = row_of(&call->in[3], 0) + first;
    const kino_adam_constants constants = call->settings.adam;
    const kino_adam_rates rates = *(const kino_adam_rates *)call->in[4].data;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        kino_adam_step(&weight[i], scale * gradient[i], &mean[i], &square[i], constants, rates);
}

INLINE void add_terms(const kino_call *call, int depth, int row, int first, int count, vector gradient[VECTORS])
{
    for (int k = 0; k < depth; k++) {
        const float a = row_of(&call->in[1], k)[row], *b = row_of(&call->in[KINO_RIGHT_FACTOR], k) + first;
        UNROLLED_FOR(v, VECTORS)
            gradient[v] += a * load_some(b + v * LANES, count - v * LANES);
    }
}

INLINE void prefetch_state(const kino_call *call, size_t first)
{
    UNROLLED_FOR(line, RUN / CACHE_LINE) {
        const size_t at = first + line * CACHE_LINE;
        __builtin_prefetch(row_of(&call->out, 0) + at, 0, 2);
        __builtin_prefetch(row_of(&call->in[2], 0) + at, 0, 2);
        if (call->in[3].data)
            __builtin_prefetch(row_of(&call->in[3], 0) + at, 0, 2);
    }
}

/* With so few rows in the factors, the update waits only for memory. Its gradient is formed in short runs between the
 * updates, which keeps the weights streaming, and summed in the order of a tile. */
static void update_from_few_rows(const kino_call *call, int depth)
{
    const int rows = call->in[1].width, columns = call->in[KINO_RIGHT_FACTOR].width;
#pragma omp parallel for schedule(static) num_threads(team_for((size_t)4 * rows * columns))
    for (int row = 0; row < rows; row++)
        for (int first = 0; first < columns; first += RUN) {
            const int count = KINO_MIN(RUN, columns - first);
            prefetch_state(call, (size_t)row * columns + first + AHEAD);
            vector gradient[VECTORS] = {0};
            if (count == RUN)
                add_terms(call, depth, row, first, RUN, gradient);
            else
                add_terms(call, depth, row, first, count, gradient);
            update(call, (size_t)row * columns + first, (const float *)gradient, count);
        }
}

/* A deep product needs tall blocks to pay for its packing; a shallow one streams best along whole rows. */
static void update_from_factors(const kino_call *call)
{
    const kino_view *left = &call->in[1], *right = &call->in[KINO_RIGHT_FACTOR];
    const kino_factor a = {left->data, left->width, true}, b = {right->data, right->width, false};
    const int rows = left->width, columns = right->width, depth = kino_used_rows(left);
    if (depth <= FEW_ROWS) {
        update_from_few_rows(call, depth);
        return;
    }
    const factor_format format = format_for(call, rows, columns, depth);
    if (format != FP32_FACTORS && depth <= SCALED_DEPTH) {
        const consumer updating = {update, call, {call->out.data, call->in[2].data, call->in[3].data}};
        multiply_as_team(&(product){rows,
                                    columns,
                                    depth,
                                    a,
                                    b,
                                    {call->out.data, .row_step = columns},
                                    .format = format,
                                    .consumer = &updating});
        return;
    }
    const int height = even_part(rows, KINO_MIN(KINO_MAX(4 * depth, STRIP_ROWS), 264), row_multiple(format));
    const int width = even_part(columns, BLOCK_FLOATS / height, WIDEST_PANEL);
#pragma omp parallel for collapse(2) schedule(static) num_threads(team_for((size_t)4 * rows * columns))
    for (int top = 0; top < rows; top += height)
        for (int first = 0; first < columns; first += width) {
            const product part = {
                KINO_MIN(height, rows - top),
                KINO_MIN(width, columns - first),
                depth,
                factor_from(a, top, 0),
                factor_from(b, 0, first),
                .to = {.data = kino_cpu_workspace(KINO_TEAM, (size_t)height * width), .row_step = width},
                .format = format};
            multiply(&part);
            for (size_t row = 0; row < (size_t)part.rows; row++)
                update(call, (top + row) * columns + first, part.to.data + row * width, part.columns);
        }
}

void cpu_optimize(const kino_call *call)
{
    if (call->in[KINO_RIGHT_FACTOR].data) {
        update_from_factors(call);
        return;
    }
    const size_t count = (size_t)kino_used_rows(&call->out) * call->out.width;
#pragma omp parallel for schedule(static) num_threads(team_for(4 * count))
    for (size_t first = 0; first < count; first += LONG_RUN)
        update(call, first, row_of(&call->in[1], 0) + first, KINO_MIN(LONG_RUN, count - first));
}
