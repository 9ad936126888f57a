/* The CPU's kernels. Each splits its work so that the result does not depend on which thread takes which part. */
#pragma once /* private to tensor/cpu/kernels */

#include "base/cpu.h"
#include "kino/base.h"
#include "tensor/cpu/cpu.h"

#include <stddef.h>

#define PER_ISA KINO_PER_ISA

#define cpu_map PER_ISA(map)
#define cpu_reduce PER_ISA(reduce)
#define cpu_dropout PER_ISA(dropout)
#define cpu_adam PER_ISA(adam)
#define cpu_gemm PER_ISA(gemm)
#define cpu_prepacking PER_ISA(prepacking)
#define cpu_prepack PER_ISA(prepack)
#define cpu_convolve PER_ISA(convolve)
#define cpu_correlate PER_ISA(correlate)
#define cpu_pool PER_ISA(pool)
#define cpu_pool_backward PER_ISA(pool_backward)
#define cpu_sample PER_ISA(sample)
#define cpu_rowwise PER_ISA(rowwise)
#define cpu_pair PER_ISA(pair)
#define cpu_mix PER_ISA(mix)
#define cpu_additive PER_ISA(additive)
#define cpu_additive_backward PER_ISA(additive_backward)
#define cpu_offsets PER_ISA(offsets)
#define cpu_columns PER_ISA(columns)
#define cpu_count_nonzero PER_ISA(count_nonzero)
#define cpu_select PER_ISA(select)
#define cpu_locate PER_ISA(locate)
#define cpu_take PER_ISA(take)
#define cpu_put PER_ISA(put)
#define cpu_nearest PER_ISA(nearest)

kino_cpu_kernel cpu_map, cpu_reduce, cpu_dropout, cpu_adam, cpu_gemm, cpu_convolve, cpu_correlate, cpu_sample,
    cpu_rowwise, cpu_pair, cpu_mix, cpu_columns, cpu_offsets, cpu_count_nonzero, cpu_select, cpu_locate, cpu_take,
    cpu_put, cpu_additive, cpu_additive_backward, cpu_nearest, cpu_pool, cpu_pool_backward, cpu_prepack;

#define INLINE static inline __attribute__((always_inline))

/* Waking the team costs about as much as touching this many values. */
enum { WORTH_SHARING = 1 << 15 };

INLINE int team_for(size_t work) { return work < WORTH_SHARING ? 1 : kino_threads(); }
INLINE int divide_up(int total, int part) { return (total + part - 1) / part; }
INLINE int round_up(int total, int multiple) { return divide_up(total, multiple) * multiple; }

/* The size that cuts `total` into even parts of at most about `limit`, as a multiple of `multiple`. */
INLINE int even_part(int total, int limit, int multiple)
{
    const int parts = divide_up(total, KINO_MAX(limit, 1));
    return parts ? round_up(divide_up(total, parts), multiple) : multiple;
}

INLINE float *row_of(const kino_view *view, int row) { return (float *)view->data + (size_t)row * view->width; }
