/* The linear assignment solver. */
#include "base/assignment.h"
#include "kino/base.h"
#include "support/support.h"

#include <math.h>

/* By trying everything: rows from `row` on must still take `wanted` of the columns outside `used`. */
static double least_total(const double *costs, int rows, int columns, int row, unsigned used, int wanted)
{
    if (!wanted || row == rows)
        return wanted ? INFINITY : 0;
    double least = least_total(costs, rows, columns, row + 1, used, wanted);
    for (int c = 0; c < columns; c++)
        if (!(used >> c & 1))
            least = fmin(least, costs[row * columns + c] +
                                    least_total(costs, rows, columns, row + 1, used | 1U << c, wanted - 1));
    return least;
}

TEST(the_assignment_is_the_cheapest_of_all)
{
    kino_random random = kino_random_stream(1, "assignment", 0);
    for (int trial = 0; trial < 490; trial++) {
        const int rows = trial % 7, columns = trial / 7 % 7;
        double costs[36] = {0}, sum = 0;
        int column_of[6];
        for (int i = 0; i < rows * columns; i++)
            costs[i] = trial % 2 ? kino_random_normal(&random) : kino_random_below(&random, 3) - 1.0;
        const double total = kino_assign(costs, rows, columns, column_of);
        assert_near(total, least_total(costs, rows, columns, 0, 0, KINO_MIN(rows, columns)), 1e-12);
        unsigned used = 0;
        for (int r = 0; r < rows; r++)
            if (column_of[r] >= 0) {
                sum += costs[r * columns + column_of[r]];
                used |= 1U << column_of[r];
            }
        assert_near(sum, total, 1e-12);
        assert_int_equal(__builtin_popcount(used), KINO_MIN(rows, columns));
    }
}

RUN_TESTS(CASE(the_assignment_is_the_cheapest_of_all))
