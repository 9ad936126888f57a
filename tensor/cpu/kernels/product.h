/* A dense product on one thread, for matrix products and attention. */
#pragma once /* private to tensor/cpu/kernels */

#include "base/blas.h"
#include "tensor/cpu/kernels/block.h"

#define multiply PER_ISA(multiply)
#define multiply_narrowed PER_ISA(multiply_narrowed)
#define multiply_as_team PER_ISA(multiply_as_team)
#define format_for PER_ISA(format_for)

/* The part of a factor from a row and a column on. */
INLINE kino_factor factor_from(kino_factor whole, ptrdiff_t row, ptrdiff_t column)
{
    whole.data += whole.transposed ? column * whole.stride + row : row * whole.stride + column;
    return whole;
}

/* The stored rows of a factor: evenly spaced; or, if they are gathered, each at rows[i] + skip. */
typedef struct {
    const float *data;
    ptrdiff_t stride;
    const float *const *rows;
    ptrdiff_t skip;
} stored_rows;

INLINE const float *stored_row(stored_rows all, ptrdiff_t row)
{
    return (all.rows ? all.rows[row] : all.data + row * all.stride) + all.skip;
}

INLINE stored_rows stored_from(stored_rows all, ptrdiff_t row, ptrdiff_t column)
{
    if (all.rows)
        all.rows += row;
    else
        all.data += row * all.stride;
    all.skip += column;
    return all;
}

/* Takes the values of a product in place of its target, which then only gives each value its place `at`. */
typedef struct {
    void (*take)(const kino_call *call, size_t at, const float *values, size_t count);
    const kino_call *call;
    const float *reads[3]; /* the arrays that it reads at those places, or NULL; the target's data is the first */
} consumer;

/* to [rows, columns] = a [rows, depth] b [depth, columns] */
typedef struct {
    int rows, columns, depth;
    kino_factor a, b;
    target to;
    bool accumulate; /* add to what the target holds */
    factor_format format;
    stored_rows gathered;     /* in a narrow format, a's stored rows may be these in place of its data */
    const consumer *consumer; /* or NULL; only in a narrow format, and up to a depth of SCALED_DEPTH */
    const float *balance[2];  /* or NULL; [depth] each, what a and b are multiplied by before they are narrowed */
} product;

INLINE stored_rows rows_of_left(const product *job)
{
    return job->gathered.rows ? job->gathered : (stored_rows){job->a.data, .stride = job->a.stride};
}

/* The call's own narrow format if a whole product of that size repays the narrowing, and otherwise fp32. */
factor_format format_for(const kino_call *call, int rows, int columns, int depth);

/* A product in a narrow format may be cut between cells of this size, and no result then depends on the cuts. */
enum { CELL_ROWS = 48, CELL_COLUMNS = 64 };
/* The most values of a row or column that share a scale in int16. The rounding grows with its square root. */
enum { SCALED_DEPTH = 512 };

INLINE int row_multiple(factor_format format) { return format == FP32_FACTORS ? TILE_ROWS : CELL_ROWS; }
INLINE int column_multiple(factor_format format, int columns)
{
    return format == FP32_FACTORS ? panel_for(columns) : CELL_COLUMNS;
}

/* Each thread multiplies one slab of the product. */
void multiply_as_team(const product *whole);

/* Both use the thread's KINO_OWN workspace. The first takes any format. */
void multiply(const product *job);
void multiply_narrowed(const product *job);
