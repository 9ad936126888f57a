/* The widest vector of the instruction set being compiled for, and how a finished kernel stores one. */
#pragma once /* private to tensor/cpu/kernels */

#include "tensor/cpu/kernels/kernels.h"

#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
enum { LANES = 16, REGISTERS = 32 };
#elif defined(__AVX2__)
#include <immintrin.h>
enum { LANES = 8, REGISTERS = 16 };
#elif defined(__aarch64__)
enum { LANES = 4, REGISTERS = 32 };
#else
enum { LANES = 4, REGISTERS = 16 };
#endif

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef int lane_mask __attribute__((vector_size(LANES * sizeof(int))));
typedef unsigned lane_bits __attribute__((vector_size(LANES * sizeof(int))));

enum { CACHE_LINE = 16 }; /* floats */

/* A loop of a constant length over values that must stay in registers. */
#define UNROLLED_FOR(i, count) _Pragma("GCC unroll 36") for (ptrdiff_t i = 0; (i) < (int)(count); (i)++)

INLINE vector load(const float *from) { return *(const vector *)from; }
INLINE void store(float *to, vector value) { *(vector *)to = value; }
INLINE vector broadcast(float value) { return value - (vector){0}; }
INLINE vector only(lane_mask where, vector value) { return (vector)(where & (lane_mask)value); }
INLINE vector either(lane_mask where, vector then, vector otherwise)
{
    return (vector)((where & (lane_mask)then) | (~where & (lane_mask)otherwise));
}

INLINE vector magnitude_of(vector x) { return (vector)((lane_bits)x & 0x7FFFFFFF); }

/* b wherever either is a NaN. */
INLINE vector maximum(vector a, vector b)
{
#if defined(__AVX512F__)
    return _mm512_max_ps(a, b);
#elif defined(__AVX2__)
    return _mm256_max_ps(a, b);
#else
    return either(a > b, a, b);
#endif
}

/* The lanes that interleave two vectors, from a lane of each on. */
#define ZIP_2(from) (from), (from) + LANES
#define ZIP_4(from) ZIP_2(from), ZIP_2((from) + 1)
#define ZIP_8(from) ZIP_4(from), ZIP_4((from) + 2)
#define ZIP_16(from) ZIP_8(from), ZIP_8((from) + 4)
#if defined(__AVX512F__)
#define ZIP ZIP_16
#elif defined(__AVX2__)
#define ZIP ZIP_8
#else
#define ZIP ZIP_4
#endif

/* A perfect shuffle turns the bits of a value's place by one, so log2(LANES) of them swap row and column. */
INLINE void transpose_square(vector square[LANES])
{
    UNROLLED_FOR(round, __builtin_ctz(LANES)) {
        vector shuffled[LANES];
        UNROLLED_FOR(i, LANES / 2) {
            shuffled[2 * i] = __builtin_shufflevector(square[i], square[i + LANES / 2], ZIP(0));
            shuffled[2 * i + 1] = __builtin_shufflevector(square[i], square[i + LANES / 2], ZIP(LANES / 2));
        }
        UNROLLED_FOR(i, LANES)
            square[i] = shuffled[i];
    }
}

INLINE float sum_of_lanes(vector x)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int lane = 0; lane < LANES; lane++)
        sum += x[lane];
    return sum;
}

#if defined(__AVX512F__)
INLINE __mmask16 first_lanes(int lanes) { return (1U << KINO_MIN(KINO_MAX(lanes, 0), LANES)) - 1; }
#endif

/* The first `lanes` values, which may be none or more than all, and then zeros. No memory past them is touched. */
INLINE vector load_some(const float *from, int lanes)
{
#if defined(__AVX512F__)
    return _mm512_maskz_loadu_ps(first_lanes(lanes), from);
#else
    if (lanes >= LANES)
        return load(from);
#if defined(__AVX2__)
    return _mm256_maskload_ps(from, (__m256i)((lane_mask){0, 1, 2, 3, 4, 5, 6, 7} < lanes));
#else
    return (vector){lanes > 0 ? from[0] : 0, lanes > 1 ? from[1] : 0, lanes > 2 ? from[2] : 0, 0};
#endif
#endif
}

INLINE void store_some(float *to, vector value, int lanes)
{
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, first_lanes(lanes), value);
#else
    if (lanes >= LANES)
        store(to, value);
    else
        for (int lane = 0; lane < lanes; lane++)
            to[lane] = value[lane];
#endif
}

/* Copies `count` values and pads them with zeros to `padded`, a whole number of vectors. */
INLINE void copy_padded(float *to, const float *from, int count, int padded)
{
    int at = 0;
    for (; at < padded && at + LANES <= count; at += LANES)
        store(to + at, load(from + at));
    for (; at < padded; at += LANES)
        store(to + at, load_some(from + at, count - at));
}

/* Where a product goes, and what is done to it on the way; see KINO_BIAS. */
typedef struct {
    float *data;
    ptrdiff_t row_step;
    const float *bias, *mask;
    bool relu;
    const float *addend;
} target;

INLINE target target_of(const kino_call *call)
{
    return (target){call->out.data,           call->out.width,     call->in[KINO_BIAS].data,
                    call->in[KINO_MASK].data, call->settings.relu, call->in[KINO_ADDEND].data};
}

/* The part of a target from a row and a column on. */
INLINE target target_from(target whole, int row, int column)
{
    const ptrdiff_t at = row * whole.row_step + column;
    return (target){whole.data + at,
                    whole.row_step,
                    whole.bias ? whole.bias + column : NULL,
                    whole.mask ? whole.mask + at : NULL,
                    whole.relu,
                    whole.addend ? whole.addend + at : NULL};
}

/* The same place, for a sum that has more to come. */
INLINE target unfinished(target to) { return (target){.data = to.data, .row_step = to.row_step}; }

/* Finishes and stores a tile of `height` rows by `vectors` vectors, of which the first `columns` values of each row
 * exist. Row i starts at[i] into the target. Each stage decides once, for the whole tile. */
INLINE void finish(target to, const ptrdiff_t *at, vector *tile, const int height, const int vectors, int columns)
{
    if (to.bias)
        UNROLLED_FOR(v, vectors) {
            const vector bias = load_some(to.bias + v * LANES, columns - v * LANES);
            UNROLLED_FOR(i, height)
                tile[i * vectors + v] += bias;
        }
    if (to.addend)
        UNROLLED_FOR(i, height)
            UNROLLED_FOR(v, vectors)
                tile[i * vectors + v] += load_some(to.addend + at[i] + v * LANES, columns - v * LANES);
    if (to.relu)
        UNROLLED_FOR(i, height * vectors)
            tile[i] = only(~(tile[i] < 0), tile[i]);
    if (to.mask)
        UNROLLED_FOR(i, height)
            UNROLLED_FOR(v, vectors)
                tile[i * vectors + v] =
                    only(load_some(to.mask + at[i] + v * LANES, columns - v * LANES) > 0, tile[i * vectors + v]);
    UNROLLED_FOR(i, height)
        UNROLLED_FOR(v, vectors)
            store_some(to.data + at[i] + v * LANES, tile[i * vectors + v], columns - v * LANES);
}

/* The same for one vector. */
INLINE void finish_one(target to, int row, int column, vector value, int columns)
{
    finish(target_from(to, 0, column), (ptrdiff_t[]){row * to.row_step}, &value, 1, 1, columns - column);
}
