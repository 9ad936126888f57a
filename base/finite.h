/* The check that all values are numbers, which runs at the pace of memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The place of the first NaN or infinity, or `count` if there is none. */
size_t kino_first_not_finite(const float *values, size_t count);

static inline bool kino_all_finite(const float *values, size_t count)
{
    return kino_first_not_finite(values, count) == count;
}
