/* The microkernel: a tile of a product, summed in registers and finished there. */
#include "tensor/cpu/kernels/block.h"

enum { TALLEST = 8, MOST_VECTORS = WIDEST_PANEL / LANES, UNROLLED_STEPS = 4 };

#if defined(__AVX512F__)
#define VNNI_ENCODING ""
#else
#define VNNI_ENCODING "%{vex%} " /* AVX-VNNI's, and not that of AVX-512 */
#endif

/* The integer formats keep the bits of 32-bit integers in `sum`. The instructions are spelt out because the files are
 * compiled for processors that may lack them, and so that the compiler cannot regroup the sums and spill them. */
INLINE vector multiply_add(vector sum, float a, vector b, const factor_format format)
{
    if (format == FP32_FACTORS)
        return sum + a * b;
#ifdef __AVX2__
    const vector word = broadcast(a);
    vector pairs;
    if (format == BF16_FACTORS)
        __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(word), "v"(b));
    else if (format == VNNI_FACTORS)
        __asm__(VNNI_ENCODING "vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(word), "v"(b));
    else
        __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sum), "=&v"(pairs) : "v"(word), "v"(b));
#endif
    return sum;
}

INLINE void add_step(vector *sum, const float *const *a, ptrdiff_t k, const float *b, const int height,
                     const int vectors, const factor_format format)
{
    UNROLLED_FOR(i, height)
        UNROLLED_FOR(v, vectors)
            sum[i * vectors + v] = multiply_add(sum[i * vectors + v], a[i][k], load(b + v * LANES), format);
}

INLINE void prefetch_burst(prefetches *list)
{
    const float **run = list->next, **const end = list->end;
    for (int i = list->burst; i > 0 && run < end; i--, run++)
        UNROLLED_FOR(line, RUN_FLOATS / CACHE_LINE)
            __builtin_prefetch(*run + line * CACHE_LINE, 0, 2);
    list->next = run;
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

    if (whole && format != FP32_FACTORS)
        UNROLLED_FOR(i, height)
            UNROLLED_FOR(line, vectors * LANES / CACHE_LINE)
                __builtin_prefetch(to.data + i * to.row_step + line * CACHE_LINE, 1);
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
        if (format == FP32_FACTORS)
            for (ptrdiff_t k = 0; k < end; k += step, b += b_step) {
                if (ahead)
                    __builtin_prefetch(ahead + k * CACHE_LINE, 0, 2);
                add_step(sum, a, k, b, height, vectors, format);
            }
        else
            for (ptrdiff_t k = 0; k < end;) {
                prefetch_burst(job->prefetch);
                for (const ptrdiff_t pause = KINO_MIN(k + BURST_STEPS, end); k < pause; k += UNROLLED_STEPS)
                    UNROLLED_FOR(more, UNROLLED_STEPS)
                        add_step(sum, a, k + more, b + (k + more) * WIDEST_PANEL, height, vectors, format);
            }
    }
    if (is_scaled(format))
        UNROLLED_FOR(i, height)
            UNROLLED_FOR(v, vectors)
                sum[i * vectors + v] = __builtin_convertvector((lane_mask)sum[i * vectors + v], vector) *
                                       job->a.steps[top + KINO_MIN(i, last)] * load(job->b.steps + left + v * LANES);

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

/* A right factor that is read where it lies has more rows than the processor follows by itself. */
INLINE void prefetch_in_place(const block *job, int left, const int panel)
{
    enum { COLUMNS_AHEAD = 16 * LANES };
    for (ptrdiff_t k = 0; k < job->depth; k++)
        UNROLLED_FOR(line, divide_up(panel, CACHE_LINE))
            __builtin_prefetch(job->b.data + k * job->b.depth_step + left + COLUMNS_AHEAD + line * CACHE_LINE, 0, 2);
}

/* Enough sums to hide a multiply-add's latency, and few enough rows for their addresses to stay in registers. */
INLINE void multiply_tiles(const block *job, const int vectors, const factor_format format)
{
    const int height = vectors == 1 ? TALLEST : TILE_ROWS, panel = vectors * LANES;
    for (int top = 0; top < job->rows; top += height)
        for (int left = 0; left < job->columns; left += panel) {
            if (format == FP32_FACTORS && job->b.depth_step && top == 0)
                prefetch_in_place(job, left, panel);
            const ptrdiff_t fetched = (ptrdiff_t)(top / height) * CACHE_LINE; /* of a panel, by the strips above */
            if (top + height > job->rows || left + panel > job->columns)
                multiply_edge(job, top, left, height, vectors, format);
            else if (format == FP32_FACTORS && job->b.next && fetched < panel)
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
    else if (HAS_INT16 && job->format == INT16_FACTORS)
        multiply_tiles(job, MOST_VECTORS, INT16_FACTORS);
    else if (HAS_INT16 && job->format == VNNI_FACTORS)
        multiply_tiles(job, MOST_VECTORS, VNNI_FACTORS);
    else if (job->b.panel == WIDEST_PANEL)
        multiply_tiles(job, MOST_VECTORS, FP32_FACTORS);
    else if (job->b.panel == LANES)
        multiply_tiles(job, 1, FP32_FACTORS);
    else
        multiply_tiles(job, 2, FP32_FACTORS);
}
