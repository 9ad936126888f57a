/* Order statistics, by sorting. */
#include "base/quantile.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double kino_quantile(kino_numbers values, double share)
{
    if (!values.count)
        return 0;
    qsort(values.items, values.count, sizeof *values.items, ascending);
    return values.items[(size_t)round(share * (double)(values.count - 1))];
}
