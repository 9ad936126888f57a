/* Dense products: each thread takes one slab of the output. */
#include "tensor/cpu/kernels/product.h"

#include <limits.h>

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

void multiply_as_team(const product *whole)
{
    const int rows = whole->rows, columns = whole->columns;
    const int team = team_for((size_t)round_up(rows, LANES) * round_up(columns, LANES) * whole->depth / LANES);
    const slab size = slab_for(rows, columns, whole->format, team);

#pragma omp parallel for collapse(2) schedule(static) num_threads(team)
    for (int top = 0; top < rows; top += size.rows)
        for (int left = 0; left < columns; left += size.columns) {
            product part = *whole;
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
