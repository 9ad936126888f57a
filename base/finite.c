/* Finds the first value that is not finite, a block at a time. */
#include "base/finite.h"

#include <math.h>

enum { BLOCK = 1024 };

/* A loop with no exit vectorises. Only a finite value gives 0 when multiplied by 0. */
static bool block_is_finite(const float *values)
{
    int faults = 0;
#pragma omp simd reduction(| : faults)
    for (int i = 0; i < BLOCK; i++)
        faults |= values[i] * 0 != 0;
    return !faults;
}

size_t kino_first_not_finite(const float *values, size_t count)
{
    size_t at = 0;
    while (at + BLOCK <= count && block_is_finite(values + at))
        at += BLOCK;
    while (at < count && isfinite(values[at]))
        at++;
    return at;
}
