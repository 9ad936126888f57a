/* Pooling against plain loops, on every instruction set that this machine runs. */
#include "support/graphs.h"

#include <math.h>

static kino_shape images(int items, int height, int width, int channels)
{
    return kino_with_grid(kino_matrix(items, 1), kino_grid_whole(arena, height, width), channels);
}

static double largest_in_window(const float *image, const kino_grid *grid, int channels, int top, int left, int size)
{
    double largest = -INFINITY;
    for (int tap = 0; tap < size * size; tap++) {
        const ptrdiff_t cell = kino_grid_cell(grid, top + tap / size, left + tap % size);
        largest = cell < 0 ? largest : fmax(largest, image[cell * channels]);
    }
    return largest;
}

/* The values are all negative, so a padding of zeros would show. */
static void check_pool(kino_isa isa, kino_max_pool_args args, int height, int width)
{
    enum { ITEMS = 3, CHANNELS = 83 };
    const kino_shape shape = images(ITEMS, 14, 9, CHANNELS);
    kino_tensor *x = kino_plus(constant_of(new_graph(isa), shape, "x"), -1), *y = kino_max_pool_with(x, args);
    assert_int_equal(kino_shape_of(y).grid->height, height);
    assert_int_equal(kino_shape_of(y).grid->width, width);
    const result *r = compute(false, (kino_tensor *[]){x, y, NULL});
    const int count = ITEMS * height * width * CHANNELS;
    double *expected = KINO_NEW(arena, double, count);
    for (int i = 0; i < count; i++) {
        const int row = i / CHANNELS, cell = row % (height * width);
        const float *image = r[0].values + (ptrdiff_t)(row / (height * width)) * shape.length * CHANNELS;
        expected[i] =
            largest_in_window(image + i % CHANNELS, shape.grid, CHANNELS, cell / width * args.stride - args.padding,
                              cell % width * args.stride - args.padding, args.size);
    }
    assert_values(r[1], expected, count, 0);
}

TEST(pools_of_14_by_9_have_pytorchs_sizes_and_match_plain_loops)
{
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++) {
        check_pool(isa, (kino_max_pool_args){3, 2, 0, false}, 6, 4);
        check_pool(isa, (kino_max_pool_args){3, 2, 0, true}, 7, 4);
        check_pool(isa, (kino_max_pool_args){3, 2, 1, false}, 7, 5);
        check_pool(isa, (kino_max_pool_args){3, 1, 1, true}, 14, 9);
        check_pool(isa, (kino_max_pool_args){6, 3, 0, false}, 3, 2);
        check_pool(isa, (kino_max_pool_args){2, 2, 1, true}, 8, 5); /* a sixth would start in the padding */
    }
}

TEST(a_nan_wins_wherever_it_stands)
{
    kino_tensor *x =
        kino_constant(new_graph(kino_widest_isa()), images(2, 2, 2, 1), (float[]){NAN, 1, 2, 3, 1, 2, 3, NAN});
    const result pooled = value_of(kino_max_pool(x, .size = 2));
    assert_true(isnan(pooled.values[0]) && isnan(pooled.values[1]));
}

TEST(the_first_of_equal_values_gets_the_gradient)
{
    kino_tensor *zeros = kino_scale(learned(new_graph(kino_widest_isa()), "x", images(1, 2, 3, 1)), 0);
    kino_backward(kino_sum(kino_max_pool(zeros, .size = 2, .stride = 1)));
    assert_exactly(value_of(kino_gradient(zeros)), 1, 1, 0, 0, 0, 0);
}

TEST(a_window_must_fit_a_whole_grid)
{
    kino_graph *graph = new_graph(KINO_BASELINE);
    kino_max_pool(constant_of(graph, images(1, 2, 5, 1), "x"), .size = 3);
    assert_fails(kino_compile(graph, &err), "cannot pool 2 x 5 cells in windows of 3");
    graph = new_graph(KINO_BASELINE);
    const kino_shape triangle = kino_with_grid(kino_matrix(1, 1), kino_grid_triangle(arena, 4, 4, 4), 1);
    kino_max_pool(constant_of(graph, triangle, "x"), .size = 3);
    assert_fails(kino_compile(graph, &err), "needs a whole grid");
}

RUN_TESTS(CASE(pools_of_14_by_9_have_pytorchs_sizes_and_match_plain_loops), CASE(a_nan_wins_wherever_it_stands),
          CASE(the_first_of_equal_values_gets_the_gradient), CASE(a_window_must_fit_a_whole_grid))
