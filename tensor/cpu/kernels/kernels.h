/* The CPU's kernels. Each splits its work so that the result does not depend on which thread takes which part. */
#pragma once /* private to tensor/cpu/kernels */

#include "base/cpu.h"
#include "kino/base.h"
#include "tensor/cpu/cpu.h"

#include <stddef.h>

#define PER_ISA KINO_PER_ISA

#define cpu_prepacking PER_ISA(prepacking)
#define depth_block PER_ISA(depth_block)

/* Each kernel of call.h, and the function that runs it. */
/* clang-format off */
#define CPU_KERNELS(KERNEL) \
    KERNEL(KINO_MAP, cpu_map) \
    KERNEL(KINO_REDUCE, cpu_reduce) \
    KERNEL(KINO_DROPOUT, cpu_dropout) \
    KERNEL(KINO_GEMM, cpu_gemm) \
    KERNEL(KINO_CONVOLVE, cpu_convolve) \
    KERNEL(KINO_CORRELATE, cpu_correlate) \
    KERNEL(KINO_SAMPLE, cpu_sample) \
    KERNEL(KINO_ROWWISE, cpu_rowwise) \
    KERNEL(KINO_PAIR, cpu_pair) \
    KERNEL(KINO_MIX, cpu_mix) \
    KERNEL(KINO_COLUMNS, cpu_columns) \
    KERNEL(KINO_COUNT_NONZERO, cpu_count_nonzero) \
    KERNEL(KINO_SELECT, cpu_select) \
    KERNEL(KINO_OFFSETS, cpu_offsets) \
    KERNEL(KINO_LOCATE, cpu_locate) \
    KERNEL(KINO_TAKE, cpu_take) \
    KERNEL(KINO_PUT, cpu_put) \
    KERNEL(KINO_NEAREST, cpu_nearest) \
    KERNEL(KINO_OPTIMIZE, cpu_optimize) \
    KERNEL(KINO_PREPACK, cpu_prepack) \
    KERNEL(KINO_POOL, cpu_pool) \
    KERNEL(KINO_POOL_BACKWARD, cpu_pool_backward) \
    KERNEL(KINO_ADDITIVE, cpu_additive) \
    KERNEL(KINO_ADDITIVE_BACKWARD, cpu_additive_backward)
/* clang-format on */

/* The linker knows each function under a name with its instruction set. */
#define QUOTE(name) #name
#define LINKED_AS(name) __asm__(QUOTE(name))
#define DECLARE_KERNEL(number, function) kino_cpu_kernel function LINKED_AS(PER_ISA(function));
CPU_KERNELS(DECLARE_KERNEL)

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

/* Steps to the next cell of a plane whose lines are `width` long. */
INLINE void next_cell(int width, int *y, int *x)
{
    if (++*x == width) {
        *x = 0;
        ++*y;
    }
}
