/* Dense products: each thread takes one slab of the output. */
#include "tensor/cpu/kernels/product.h"

#include <limits.h>
#include <math.h>

typedef struct {
    int rows, columns;
} slab;

/* A slab reads and packs its rows of one factor and its columns of the other, so the squarest is the cheapest. */
static slab slab_for(int rows, int columns, factor_format format, int team)
{
    slab best = {0};
    long least = LONG_MAX;
    for (int down = 1; down <= team; down++) {
        const slab own = {round_up(divide_up(rows, down), row_multiple(format)),
                          round_up(divide_up(columns, team / down), column_multiple(format, columns))};
        const long cost = (long)(own.rows + 2 * LANES) * (own.columns + LANES);
        if (cost < least) {
            least = cost;
            best = own;
        }
    }
    return best;
}

static float root_of_magnitudes(const float *values, int count)
{
    vector sums[2] = {0};
    int i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES)
        UNROLLED_FOR(v, 2)
            sums[v] += magnitude_of(load(values + i + v * LANES));
    for (; i < count; i += LANES)
        sums[0] += magnitude_of(load_some(values + i, count - i));
    return sqrtf(sum_of_lanes(sums[0] + sums[1]));
}

/* A weight's gradient is a sum over a batch's rows, and a few of those often have far larger gradients than the rest.
 * In int16 these would set the steps, and leave the others few digits. So each row is scaled up in one factor and down
 * in the other until it is as large in both, which changes no product. What meets a row of zeros is left out. */
static void balance_rows(product *job, int team)
{
    float *of_a = kino_cpu_workspace(KINO_BALANCE, 2 * (size_t)job->depth), *of_b = of_a + job->depth;
#pragma omp parallel for schedule(static) num_threads(team)
    for (int k = 0; k < job->depth; k++) {
        const float a = root_of_magnitudes(stored_row(rows_of_left(job), k), job->rows);
        const float b = root_of_magnitudes(factor_from(job->b, k, 0).data, job->columns);
        const bool finite = isfinite(a + b);
        of_a[k] = finite && a > 0 ? b / a : 1;
        of_b[k] = finite && b > 0 ? a / b : 1;
    }
    job->balance[0] = of_a;
    job->balance[1] = of_b;
}

void multiply_as_team(const product *whole)
{
    const int rows = whole->rows, columns = whole->columns;
    const int team = team_for((size_t)round_up(rows, LANES) * round_up(columns, LANES) * whole->depth / LANES);
    const slab size = slab_for(rows, columns, whole->format, team);
    product balanced = *whole;
    if (is_scaled(whole->format) && whole->a.transposed && !whole->b.transposed)
        balance_rows(&balanced, team);

#pragma omp parallel for collapse(2) schedule(static) num_threads(team)
    for (int top = 0; top < rows; top += size.rows)
        for (int left = 0; left < columns; left += size.columns) {
            product part = balanced;
            part.rows = KINO_MIN(size.rows, rows - top);
            part.columns = KINO_MIN(size.columns, columns - left);
            if (part.gathered.rows)
                part.gathered = stored_from(part.gathered, part.a.transposed ? 0 : top, part.a.transposed ? top : 0);
            else
                part.a = factor_from(part.a, top, 0);
            part.b = factor_from(part.b, 0, left);
            part.to = target_from(part.to, top, left);
            multiply(&part);
        }
}

void cpu_gemm(const kino_call *call)
{
    if (call->settings.form) {
        cpu_convolve(call);
        return;
    }
    const kino_view *in = call->in;
    const kino_factor a = {in[0].data, in[0].width, call->settings.gemm.transpose_a};
    const kino_factor b = {in[1].data, in[1].width, call->settings.gemm.transpose_b};
    const int rows = kino_used_rows(&call->out), columns = call->out.width;
    const int depth = a.transposed ? kino_used_rows(in) : in->width;
    multiply_as_team(
        &(product){rows, columns, depth, a, b, target_of(call), .format = format_for(call, rows, columns, depth)});
}
