/* A dense product on one thread, for matrix products and attention. */
#pragma once

#include "tensor/cpu/kernels/block.h"

#define multiply PER_ISA(multiply)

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

/* to [rows, columns] = a [rows, depth] b [depth, columns] */
typedef struct {
    int rows, columns, depth;
    factor a, b;
    target to;
    bool accumulate; /* add to what the target holds */
} product;

/* Uses the thread's KINO_OWN workspace. */
void multiply(const product *job);
