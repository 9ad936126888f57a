/* Rounds the factors of products to bf16. Two neighbours along the depth share the place of one float, so a narrowed
 * factor is packed and tiled like any matrix of half the depth, and only the multiply-add differs. */
#include "tensor/cpu/kernels/product.h"

#ifdef __AVX512F__
/* The 32 values of `first` and `second`, in that order. */
INLINE vector narrow(vector first, vector second)
{
    vector both;
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(first), "v"(second));
    return both;
}

/* [rows, depth] as [rows, depth / 2]. */
static void pair_along_rows(kino_factor from, int rows, int depth, float *to, ptrdiff_t stride)
{
    for (ptrdiff_t row = 0; row < rows; row++)
        for (int k = 0; k < depth; k += 2 * LANES) {
            const float *values = from.data + row * from.stride + k;
            store(to + row * stride + k / 2,
                  narrow(load_some(values, depth - k), load_some(values + LANES, depth - k - LANES)));
        }
}

/* [depth, columns] as [depth / 2, columns]. */
static void pair_down_columns(kino_factor from, int depth, int columns, float *to, ptrdiff_t stride)
{
    const lane_mask lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const __m512i interleave = (__m512i)(lanes | (lanes + LANES) << 16);
    for (ptrdiff_t k = 0; k < depth; k += 2)
        for (int left = 0; left < columns; left += LANES) {
            const float *values = from.data + k * from.stride + left;
            const vector both = narrow(load_some(values, columns - left),
                                       load_some(values + from.stride, k + 1 < depth ? columns - left : 0));
            store(to + k / 2 * stride + left, (vector)_mm512_permutexvar_epi16(interleave, (__m512i)both));
        }
}

void narrow_to_bf16(kino_factor from, int lines, int depth, float *to, ptrdiff_t stride)
{
    if (from.transposed)
        pair_down_columns(from, depth, lines, to, stride);
    else
        pair_along_rows(from, lines, depth, to, stride);
}
#endif
