/* Products of factors rounded to bf16, summed in fp32. Two neighbours along the depth share the place of one float, so
 * a narrowed factor is packed and tiled like any matrix of half the depth, and only the multiply-add differs. */
#include "tensor/cpu/kernels/product.h"

#ifdef __AVX512F__
enum { BLOCK_ROWS = 1536, BLOCK_DEPTH = 1024, BLOCK_COLUMNS = 128 };

/* The 32 values of `first` and `second`, in that order. */
INLINE vector narrow(vector first, vector second)
{
    vector both;
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(first), "v"(second));
    return both;
}

/* [rows, depth] as [rows, depth / 2]. */
static void pair_along_rows(factor from, int rows, int depth, float *to, ptrdiff_t step)
{
    for (ptrdiff_t row = 0; row < rows; row++)
        for (int k = 0; k < depth; k += 2 * LANES) {
            const float *values = from.data + row * from.step + k;
            store(to + row * step + k / 2,
                  narrow(load_some(values, depth - k), load_some(values + LANES, depth - k - LANES)));
        }
}

/* [depth, columns] as [depth / 2, columns]. */
static void pair_down_columns(factor from, int depth, int columns, float *to, ptrdiff_t step)
{
    const lane_mask lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const __m512i interleave = (__m512i)(lanes | (lanes + LANES) << 16);
    for (ptrdiff_t k = 0; k < depth; k += 2)
        for (int left = 0; left < columns; left += LANES) {
            const float *values = from.data + k * from.step + left;
            const vector both = narrow(load_some(values, columns - left),
                                       load_some(values + from.step, k + 1 < depth ? columns - left : 0));
            store(to + k / 2 * step + left, (vector)_mm512_permutexvar_epi16(interleave, (__m512i)both));
        }
}

static size_t room_for(int lines, int depth) { return (size_t)spread_step(lines) * spread_step(divide_up(depth, 2)); }

/* `lines` rows of a left factor, or columns of a right one. */
static factor narrowed(factor from, bool along_rows, int lines, int depth, float *to)
{
    const ptrdiff_t step = spread_step(along_rows ? divide_up(depth, 2) : lines);
    if (along_rows)
        pair_along_rows(from, lines, depth, to, step);
    else
        pair_down_columns(from, depth, lines, to, step);
    return (factor){to, step, from.transposed};
}

static void multiply_layer(const product *job, int top, int rows, int k, int depth)
{
    const int pairs = divide_up(depth, 2);
    const size_t a_room = room_for(rows, depth);
    float *for_a = kino_cpu_workspace(KINO_NARROWED, a_room + KINO_MAX(a_room, room_for(BLOCK_COLUMNS, depth)));
    float *for_b = for_a + a_room;
    factor a =
        narrowed(factor_from(job->a, top, k), !job->a.transposed, rows, depth, job->a.transposed ? for_b : for_a);
    if (a.transposed)
        a = upright(a, rows, pairs, for_a);
    for (int left = 0; left < job->columns; left += BLOCK_COLUMNS) {
        const int columns = KINO_MIN(BLOCK_COLUMNS, job->columns - left);
        const factor b = narrowed(factor_from(job->b, k, left), job->b.transposed, columns, depth, for_b);
        const target to = target_from(job->to, top, left);
        multiply_in_blocks(&(product){rows, columns, pairs, a, b, k + depth == job->depth ? to : unfinished(to),
                                      .accumulate = k > 0 || job->accumulate, .in_bf16 = true});
    }
}

void multiply_in_bf16(const product *job)
{
    const int height = even_part(job->rows, BLOCK_ROWS, STRIP_ROWS);
    const int depth = even_part(job->depth, BLOCK_DEPTH, 2 * LANES);
    for (int top = 0; top < job->rows; top += height)
        for (int k = 0; k < job->depth; k += depth)
            multiply_layer(job, top, KINO_MIN(height, job->rows - top), k, KINO_MIN(depth, job->depth - k));
}
#endif
