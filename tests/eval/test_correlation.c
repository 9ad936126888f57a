#include "eval/metrics/correlation.h"
#include "kino/base.h"
#include "support/support.h"

#include <math.h>

static kino_correlation correlate(const double *x, const double *y, int count)
{
    const kino_ranks a = kino_rank_values(x, count, arena), b = kino_rank_values(y, count, arena);
    return kino_correlate(&a, &b);
}

static int sign(double x) { return (x > 0) - (x < 0); }

/* A centred average rank is half the sum of the signs against all others. */
static kino_correlation plain_correlation(const double *x, const double *y, int count)
{
    double agree = 0, x_pairs = 0, y_pairs = 0, xy = 0, xx = 0, yy = 0;
    for (int i = 0; i < count; i++) {
        double x_rank = 0, y_rank = 0;
        for (int j = 0; j < count; j++) {
            agree += sign(x[i] - x[j]) * sign(y[i] - y[j]);
            x_pairs += x[i] != x[j];
            y_pairs += y[i] != y[j];
            x_rank += sign(x[i] - x[j]);
            y_rank += sign(y[i] - y[j]);
        }
        xy += x_rank * y_rank;
        xx += x_rank * x_rank;
        yy += y_rank * y_rank;
    }
    return (kino_correlation){agree / sqrt(x_pairs * y_pairs), xy / sqrt(xx * yy)};
}

TEST(a_worked_example_with_ties)
{
    const kino_correlation got = correlate((double[]){1, 2, 2, 3}, (double[]){1, 3, 2, 2}, 4);
    assert_near(got.tau, 0.4, 1e-15);
    assert_near(got.rho, 0.5, 1e-15);
}

TEST(a_constant_side_is_undefined)
{
    assert_true(isnan(correlate((double[]){1, 1}, (double[]){1, 2}, 2).tau));
    assert_true(isnan(correlate((double[]){1, 2}, (double[]){3, 3}, 2).rho));
    assert_true(isnan(correlate(NULL, NULL, 0).tau));
}

TEST(plateaus_and_tallies_equal_the_count_over_pairs)
{
    for (int trial = 0; trial < 200; trial++) {
        kino_random random = kino_random_stream(1, "correlation", trial);
        double x[60] = {-1}, y[60] = {-1};
        for (int i = 1; i < 60; i++) {
            x[i] = i > 1 && kino_random_below(&random, 2) ? x[i - 1] : kino_random_below(&random, 2 + trial);
            y[i] = kino_random_below(&random, 2 + trial % 7 * 9);
        }
        assert_near(correlate(x, y, 60).tau, plain_correlation(x, y, 60).tau, 1e-14);
        assert_near(correlate(x, y, 60).rho, plain_correlation(x, y, 60).rho, 1e-14);
    }
}

RUN_TESTS(CASE(a_worked_example_with_ties), CASE(a_constant_side_is_undefined),
          CASE(plateaus_and_tallies_equal_the_count_over_pairs))
