/* Sums the moments of rows, and turns their covariance into a whitening matrix. */
#include "base/whitening.h"

#include "base/blas.h"

#include <math.h>

kino_moments kino_new_moments(int width, kino_arena *arena)
{
    return (kino_moments){width, 0, KINO_NEW(arena, float, width), KINO_NEW(arena, double, width),
                          kino_alloc(arena, (size_t)width * width, sizeof(double))};
}

bool kino_add_moments(kino_moments *moments, const float *rows, int count, kino_error *err)
{
    const kino_blas *blas = kino_blas_load(err);
    if (!blas)
        return false;
    KINO_SCOPED_ARENA(scratch);
    const size_t width = moments->width, size = count * width;
    float *shifted = KINO_NEW(&scratch, float, size), *products = kino_alloc(&scratch, width * width, sizeof(float));
    for (size_t i = 0; !moments->count && i < size; i++)
        moments->origin[i % width] += rows[i] / (float)count;
    for (size_t row = 0; row < size; row += width)
        for (size_t c = 0; c < width; c++) {
            shifted[row + c] = rows[row + c] - moments->origin[c];
            moments->sums[c] += shifted[row + c];
        }
    kino_product(blas, moments->width, moments->width, count, (kino_factor){shifted, moments->width, true},
                 (kino_factor){shifted, moments->width, false}, products, moments->width);
    for (size_t i = 0; i < width * width; i++)
        moments->products[i] += products[i];
    moments->count += count;
    return true;
}

bool kino_fit_whitening(const kino_moments *moments, int out, float *mean, float *matrix, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = moments->width;
    const double count = (double)moments->count, *sums = moments->sums;
    if (out > moments->width || out >= moments->count)
        return kino_fail(err, "%ld rows of %zu values do not have %d principal directions", moments->count, width, out);
    double *vectors = kino_alloc(&scratch, width * width, sizeof(double)), *values = KINO_NEW(&scratch, double, width);
    for (size_t i = 0; i < width * width; i++)
        vectors[i] = (moments->products[i] - sums[i / width] * sums[i % width] / count) / (count - 1);
    if (!kino_symmetric_eigen(moments->width, vectors, values, err))
        return false;
    for (size_t c = 0; c < width; c++)
        mean[c] = (float)(moments->origin[c] + sums[c] / count);
    for (size_t row = 0, from = width - 1; row < (size_t)out; row++, from--)
        for (size_t c = 0; c < width; c++)
            matrix[row * width + c] = (float)(vectors[from * width + c] / sqrt(fmax(values[from], 0) + 1e-7));
    return true;
}
