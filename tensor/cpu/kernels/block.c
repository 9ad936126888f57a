/* The microkernel: a tile of a product, summed in registers and finished there. */
#include "tensor/cpu/kernels/block.h"

enum { CACHE_LINE = 16, TALLEST = 8, MOST_VECTORS = WIDEST_PANEL / LANES };

INLINE vector multiply_add(vector sum, float a, vector b, const factor_format format __attribute__((unused)))
{
#ifdef __AVX512F__
    if (format == BF16_FACTORS) {
        __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(_mm512_set1_ps(a)), "v"(b));
        return sum;
    }
#endif
    return sum + a * b;
}

/* One tile of `height` rows by `vectors` vectors, summed in registers. A tile that is not `whole` may overhang the
 * block's columns, and its rows past the block's end repeat the last. With each step along the depth it
 * asks for a cache line from `ahead`, unless that is NULL. */
INLINE void multiply_tile(const block *job, int top, int left, const int height, const int vectors, const bool whole,
                          const factor_format format, const float *ahead)
{
    const ptrdiff_t last = whole ? height - 1 : job->rows - 1 - top, step = job->a.depth_step, end = job->depth * step;
    const ptrdiff_t b_step = job->b.depth_step ? job->b.depth_step : job->b.panel;
    const float *panel = job->b.data + (left >> __builtin_ctz(job->b.panel)) * job->b.panel_step;
    const target to = target_from(job->to, top, left);
    vector sum[TALLEST * MOST_VECTORS];
    UNROLLED_FOR(i, height * vectors)
        sum[i] = (vector){0};

    if (whole && to.addend)
        UNROLLED_FOR(i, height)
            UNROLLED_FOR(v, vectors)
                __builtin_prefetch(to.addend + i * to.row_step + v * LANES);

    for (ptrdiff_t tap = 0; tap < job->taps; tap++) {
        const float *a[TALLEST];
        if (job->a.gathered)
            UNROLLED_FOR(i, height)
                a[i] = job->a.gathered[tap * job->rows + top + KINO_MIN(i, last)] + job->a.skip;
        else
            UNROLLED_FOR(i, height)
                a[i] = job->a.data + (top + KINO_MIN(i, last)) * job->a.row_step;
        const float *b = panel + tap * job->b.tap_step;
        for (ptrdiff_t k = 0; k < end; k += step, b += b_step) {
            if (ahead)
                __builtin_prefetch(ahead + k * CACHE_LINE, 0, 2);
            UNROLLED_FOR(i, height)
                UNROLLED_FOR(v, vectors)
                    sum[i * vectors + v] = multiply_add(sum[i * vectors + v], a[i][k], load(b + v * LANES), format);
        }
    }

    const int columns = whole ? vectors * LANES : job->columns - left;
    ptrdiff_t at[TALLEST];
    UNROLLED_FOR(i, height)
        at[i] = KINO_MIN(i, last) * to.row_step;
    if (job->accumulate)
        UNROLLED_FOR(i, height)
            UNROLLED_FOR(v, vectors)
                sum[i * vectors + v] += load_some(to.data + at[i] + v * LANES, columns - v * LANES);
    finish(to, at, sum, height, vectors, columns);
}

/* Only the vectors that a panel has columns in. */
INLINE void multiply_edge(const block *job, int top, int left, const int height, const int vectors,
                          const factor_format format)
{
    const int needed = divide_up(job->columns - left, LANES);
    if (vectors > 1 && needed == 1)
        multiply_tile(job, top, left, height, 1, false, format, NULL);
    else if (vectors > 2 && needed == 2)
        multiply_tile(job, top, left, height, 2, false, format, NULL);
    else if (vectors > 3 && needed == 3)
        multiply_tile(job, top, left, height, 3, false, format, NULL);
    else
        multiply_tile(job, top, left, height, vectors, false, format, NULL);
}

/* Enough sums to hide a multiply-add's latency, and few enough rows for their addresses to stay in registers. */
INLINE void multiply_tiles(const block *job, const int vectors, const factor_format format)
{
    const int height = vectors == 1 ? TALLEST : TILE_ROWS, panel = vectors * LANES;
    for (int top = 0; top < job->rows; top += height)
        for (int left = 0; left < job->columns; left += panel) {
            const ptrdiff_t fetched = (ptrdiff_t)(top / height) * CACHE_LINE; /* of a panel, by the strips above */
            if (top + height > job->rows || left + panel > job->columns)
                multiply_edge(job, top, left, height, vectors, format);
            else if (job->b.next && fetched < panel)
                multiply_tile(job, top, left, height, vectors, true, format,
                              job->b.next + left / panel * job->b.panel_step + fetched * job->depth);
            else
                multiply_tile(job, top, left, height, vectors, true, format, NULL);
        }
}

void multiply_block(const block *job)
{
    if (HAS_BF16 && job->format == BF16_FACTORS)
        multiply_tiles(job, MOST_VECTORS, BF16_FACTORS);
    else if (job->b.panel == WIDEST_PANEL)
        multiply_tiles(job, MOST_VECTORS, FP32_FACTORS);
    else if (job->b.panel == LANES)
        multiply_tiles(job, 1, FP32_FACTORS);
    else
        multiply_tiles(job, 2, FP32_FACTORS);
}
