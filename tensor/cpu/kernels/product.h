/* A dense product on one thread, for matrix products and attention. */
#pragma once /* private to tensor/cpu/kernels */

#include "tensor/cpu/kernels/block.h"

#define multiply PER_ISA(multiply)
#define multiply_in_blocks PER_ISA(multiply_in_blocks)
#define multiply_in_bf16 PER_ISA(multiply_in_bf16)

/* A matrix whose rows are `step` apart, or its transpose. */
typedef struct {
    const float *data;
    ptrdiff_t step;
    bool transposed;
} factor;

INLINE factor factor_from(factor whole, ptrdiff_t row, ptrdiff_t column)
{
    whole.data += whole.transposed ? column * whole.step + row : row * whole.step + column;
    return whole;
}

/* A step for rows of that width that is odd in vectors, so that they spread over the cache's sets. */
INLINE int spread_step(int width) { return round_up(width, 2 * LANES) + LANES; }

/* A transposed factor [rows, depth] as a plain one. */
INLINE factor upright(factor a, int rows, int depth, float *to)
{
    transpose(a.data, a.step, depth, rows, to, spread_step(depth), round_up(depth, LANES));
    return (factor){to, spread_step(depth), false};
}

/* to [rows, columns] = a [rows, depth] b [depth, columns] */
typedef struct {
    int rows, columns, depth;
    factor a, b;
    target to;
    bool accumulate; /* add to what the target holds */
    bool in_bf16;
} product;

/* Uses the thread's KINO_OWN and KINO_NARROWED workspaces. */
void multiply(const product *job);

/* Two of its ways. The first takes the factors of a product in bf16 as the second has narrowed them. */
void multiply_in_blocks(const product *job);
void multiply_in_bf16(const product *job);
