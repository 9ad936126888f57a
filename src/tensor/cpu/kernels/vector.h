/* The widest vector of the instruction set being compiled for, and how a finished kernel stores one. */
#pragma once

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

#define UNROLLED _Pragma("GCC unroll 36")

INLINE vector load(const float *from) { return *(const vector *)from; }
INLINE void store(float *to, vector value) { *(vector *)to = value; }
INLINE vector only(lane_mask where, vector value) { return (vector)(where & (lane_mask)value); }

/* The first `lanes` values, if that is fewer than all, and zeros. No memory past them is touched. */
INLINE vector load_some(const float *from, int lanes)
{
    if (lanes >= LANES)
        return load(from);
#if defined(__AVX512F__)
    return _mm512_maskz_loadu_ps((1U << lanes) - 1, from);
#elif defined(__AVX2__)
    return _mm256_maskload_ps(from, (__m256i)((lane_mask){0, 1, 2, 3, 4, 5, 6, 7} < lanes));
#else
    return (vector){from[0], lanes > 1 ? from[1] : 0, lanes > 2 ? from[2] : 0, 0};
#endif
}

INLINE void store_some(float *to, vector value, int lanes)
{
    if (lanes >= LANES) {
        store(to, value);
        return;
    }
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, (1U << lanes) - 1, value);
#else
    for (int lane = 0; lane < lanes; lane++)
        to[lane] = value[lane];
#endif
}

/* Copies `count` values and pads them with zeros to `padded`, a whole number of vectors. */
INLINE void copy_padded(float *to, const float *from, int count, int padded)
{
    for (int at = 0; at < padded; at += LANES)
        store(to + at, at < count ? load_some(from + at, count - at) : (vector){0});
}

/* Where a product goes, and what is done to it on the way; see KINO_BIAS. */
typedef struct {
    float *data;
    ptrdiff_t row_step;
    const float *bias, *mask;
    bool relu;
} target;

INLINE target target_of(const kino_call *call)
{
    return (target){call->out.data, call->out.width, call->in[KINO_BIAS].data, call->in[KINO_MASK].data,
                    call->settings.relu};
}

/* The part of a target from a row and a column on. */
INLINE target target_from(target whole, int row, int column)
{
    const ptrdiff_t at = row * whole.row_step + column;
    return (target){whole.data + at, whole.row_step, whole.bias ? whole.bias + column : NULL,
                    whole.mask ? whole.mask + at : NULL, whole.relu};
}

INLINE void finish(target to, int row, int column, vector value, int lanes)
{
    const ptrdiff_t at = row * to.row_step + column;
    if (to.bias)
        value += load_some(to.bias + column, lanes);
    if (to.relu)
        value = only(~(value < 0), value);
    if (to.mask)
        value = only(load_some(to.mask + at, lanes) > 0, value);
    store_some(to.data + at, value, lanes);
}
