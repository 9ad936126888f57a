/* Dense products: each thread hands OpenBLAS one slab of the output, cut along its longer side. */
#include "kino/base/blas.h"
#include "tensor/cpu/kernels/vector.h"

static void finish_in_place(target to, int rows, int columns)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column += LANES)
            finish_one(to, row, column, load_some(to.data + row * to.row_step + column, columns - column), columns);
}

void cpu_gemm(const kino_call *call)
{
    const kino_view *a = &call->in[0], *b = &call->in[1];
    const bool flip_a = call->settings.gemm.transpose_a, flip_b = call->settings.gemm.transpose_b;
    const int rows = kino_used_rows(&call->out), columns = call->out.width;
    const int depth = flip_a ? kino_used_rows(a) : a->width;
    const int team = team_for((size_t)rows * columns * depth / LANES);
    const int slab_rows = rows >= columns ? round_up(divide_up(rows, team), LANES) : rows;
    const int slab_columns = rows >= columns ? columns : round_up(divide_up(columns, team), LANES);

#pragma omp parallel for collapse(2) schedule(static) num_threads(team)
    for (int top = 0; top < rows; top += slab_rows)
        for (int left = 0; left < columns; left += slab_columns) {
            const int height = KINO_MIN(slab_rows, rows - top), width = KINO_MIN(slab_columns, columns - left);
            const kino_factor first = {flip_a ? row_of(a, 0) + top : row_of(a, top), a->width, flip_a};
            const kino_factor second = {flip_b ? row_of(b, left) : row_of(b, 0) + left, b->width, flip_b};
            const target to = target_from(target_of(call), top, left);
            kino_product(height, width, depth, first, second, to.data, columns);
            if (to.bias || to.relu || to.mask)
                finish_in_place(to, height, width);
        }
}
