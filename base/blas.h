/* Dense matrix products, by OpenBLAS on the calling thread. Callers share a product out as slabs. */
#pragma once

#include "kino/base.h"

/* Loaded by the first call, on any thread, so that commands which multiply nothing start without it. Or NULL. */
typedef struct kino_blas kino_blas;
const kino_blas *kino_blas_load(kino_error *err);

/* A row-major matrix, or its transpose, as one side of a product. The CPU's own kernels take these too. */
typedef struct {
    const float *data;
    ptrdiff_t stride; /* between stored rows */
    bool transposed;
} kino_factor;

/* c [rows, columns] = a [rows, depth] b [depth, columns], row-major. */
void kino_product(const kino_blas *blas, int rows, int columns, int depth, kino_factor a, kino_factor b, float *c,
                  int c_stride);

/* Summed as doubles. */
static inline double kino_precise_dot(const float *a, const float *b, int width)
{
    double sum = 0;
#ifdef _OPENMP
#pragma omp simd reduction(+ : sum)
#endif
    for (int i = 0; i < width; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* Turns a symmetric matrix [size, size] into its eigenvectors, as rows, by LAPACK. `values` [size] ascend. */
bool kino_symmetric_eigen(int size, double *matrix, double *values, kino_error *err);
