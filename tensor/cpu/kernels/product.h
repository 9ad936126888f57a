/* A dense product on one thread, for matrix products and attention. */
#pragma once /* private to tensor/cpu/kernels */

#include "base/blas.h"
#include "tensor/cpu/kernels/block.h"

#define multiply PER_ISA(multiply)
#define narrow_to_bf16 PER_ISA(narrow_to_bf16)

/* The part of a factor from a row and a column on. */
INLINE kino_factor factor_from(kino_factor whole, ptrdiff_t row, ptrdiff_t column)
{
    whole.data += whole.transposed ? column * whole.stride + row : row * whole.stride + column;
    return whole;
}

/* to [rows, columns] = a [rows, depth] b [depth, columns] */
typedef struct {
    int rows, columns, depth;
    kino_factor a, b;
    target to;
    bool accumulate;          /* add to what the target holds */
    kino_precision precision; /* what the factors may be rounded to, where that pays */
} product;

/* Uses the thread's KINO_OWN workspace. */
void multiply(const product *job);

/* Copies a factor [lines, depth] into a narrow format, as [lines, words] that are stored the same way round: each word
 * takes a float's place, and holds neighbours along the depth. The copy's stored rows are `stride` apart. */
typedef void narrowing(kino_factor from, int lines, int depth, float *to, ptrdiff_t stride);
narrowing narrow_to_bf16;
