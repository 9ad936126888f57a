/* The updates of Adam and SGD, from a stored gradient or from that gradient's two factors. */
#include "tensor/cpu/kernels/product.h"

/* Values of a gradient that is formed from its factors: they are applied while they are in the second cache. */
enum { BLOCK_FLOATS = 64 << 10, RUN = 2048 };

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

/* A deep product needs tall blocks to pay for its packing; a shallow one streams best along whole rows. */
static void update_from_factors(const kino_call *call)
{
    const kino_view *left = &call->in[1], *right = &call->in[KINO_RIGHT_FACTOR];
    const kino_factor a = {left->data, left->width, true}, b = {right->data, right->width, false};
    const int rows = left->width, columns = right->width, depth = kino_used_rows(left);
    const int height = even_part(rows, KINO_MIN(KINO_MAX(4 * depth, STRIP_ROWS), 264), TILE_ROWS);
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
                .precision = call->settings.precision};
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
    for (size_t first = 0; first < count; first += RUN)
        update(call, first, row_of(&call->in[1], 0) + first, KINO_MIN(RUN, count - first));
}
