/* Whitening, and the products of OpenBLAS. */
#include "base/blas.h"
#include "base/whitening.h"
#include "support/graphs.h"

#include <math.h>

enum { ROWS = 300, WIDTH = 4, OUT = 3 };

/* Far from the origin, with columns 0 and 1 correlated and column 3 the quietest. */
static const float *skewed_rows(void)
{
    float *rows = random_floats("rows", (size_t)ROWS * WIDTH);
    for (float *row = rows; row < rows + (size_t)ROWS * WIDTH; row += WIDTH) {
        row[1] = 1000 + row[1] + 5 * row[0];
        row[3] *= 0.01F;
    }
    return rows;
}

TEST(whitened_rows_have_unit_covariance_and_lose_the_least_direction)
{
    const float *rows = skewed_rows();
    kino_moments moments = kino_new_moments(WIDTH, arena);
    for (size_t first = 0; first < ROWS; first += 100)
        assert_ok(kino_add_moments(&moments, rows + first * WIDTH, 100, &err));
    float mean[WIDTH], matrix[OUT][WIDTH];
    assert_ok(kino_fit_whitening(&moments, OUT, mean, matrix[0], &err));

    double covariance[OUT * OUT] = {0};
    for (const float *row = rows; row < rows + (size_t)ROWS * WIDTH; row += WIDTH) {
        double y[OUT] = {0};
        for (int i = 0; i < OUT * WIDTH; i++)
            y[i / WIDTH] += (double)matrix[i / WIDTH][i % WIDTH] * (row[i % WIDTH] - mean[i % WIDTH]);
        for (int i = 0; i < OUT * OUT; i++)
            covariance[i] += y[i / OUT] * y[i % OUT] / (ROWS - 1);
    }
    for (int i = 0; i < OUT * OUT; i++)
        assert_near(covariance[i], i / OUT == i % OUT, 1e-4);
    assert_near(fabsf(matrix[0][1] / matrix[0][0]), 5.2, 0.2);
    for (int i = 0; i < OUT; i++)
        assert_near(matrix[i][3], 0, 0.02);
    assert_fails(kino_fit_whitening(&moments, WIDTH + 1, mean, matrix[0], &err), "do not have 5 principal directions");
}

static double entry(kino_factor factor, int row, int column)
{
    return factor.data[factor.transposed ? column * factor.stride + row : row * factor.stride + column];
}

static void check_product(int rows, int columns, int depth, kino_factor a, kino_factor b)
{
    enum { STRIDE = 6 };
    float c[STRIDE * STRIDE];
    for (size_t i = 0; i < KINO_COUNT(c); i++)
        c[i] = NAN;
    const kino_blas *blas = kino_blas_load(&err);
    assert_ok(blas);
    kino_product(blas, rows, columns, depth, a, b, c, STRIDE);
    for (int i = 0; i < STRIDE * STRIDE; i++) {
        const bool inside = i / STRIDE < rows && i % STRIDE < columns;
        double sum = 0;
        for (int k = 0; inside && k < depth; k++)
            sum += entry(a, i / STRIDE, k) * entry(b, k, i % STRIDE);
        assert_true(inside ? fabs(c[i] - sum) < 1e-5 : isnan(c[i]));
    }
}

TEST(products_with_a_vector_are_the_plain_sums)
{
    for (int kind = 0; kind < 32; kind++)
        check_product(kind & 1 ? 1 : 3, kind & 2 ? 1 : 4, kind & 4 ? 0 : 5,
                      (kino_factor){random_floats("a", 49), 7, kind & 8},
                      (kino_factor){random_floats("b", 64), 8, kind & 16});
}

RUN_TESTS(CASE(whitened_rows_have_unit_covariance_and_lose_the_least_direction),
          CASE(products_with_a_vector_are_the_plain_sums))
