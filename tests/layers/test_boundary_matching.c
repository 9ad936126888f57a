/* The sparse, weights-first layer on a triangle, against the paper's dense form on the whole map. */
#include "support/graphs.h"

#include "kino/layers.h"
#include "layers/boundary_matching.h"

#include <math.h>

/* M[t, bin] of one cell, with positions as exact fractions over 2 (points - 1). */
static double mask(int t, int bin, int d, int s, int length, int bins)
{
    const long denominator = 2L * (3 * bins - 1);
    double sum = 0;
    for (int i = 3 * bin; i < 3 * bin + 3 && s + d < length; i++) {
        const long numerator = (2L * s - (d + 1)) * (3 * bins - 1) + (4L * d + 2) * i;
        if (numerator > -denominator)
            sum += fmax(0, 1 - fabs(fmax((double)numerator / (double)denominator, 0) - t)) / 3;
    }
    return sum;
}

static kino_tensor *two_convolutions(kino_tensor *y)
{
    y = kino_conv(kino_relu(y), "first", .out = 4, .size = 3);
    return kino_crop_map(kino_conv(kino_relu(y), "second", .out = 2, .size = 3));
}

TEST(the_shortcuts_equal_the_dense_form)
{
    enum { T = 11, D = 9, N = 4, C = 3, OUT = 5 };
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 3);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_tensor *x = constant_of(graph, kino_sequences(1, T, C), "x");
    kino_tensor *map = kino_boundary_matching(x, "pool", .out = OUT, .durations = D, .bins = N, .samples_per_bin = 3,
                                              .convolutions = 2);
    assert_true(kino_shape_of(map).length < D * T);
    const result *fast = compute(false, (kino_tensor *[]){x, two_convolutions(map), NULL});

    const kino_weight *pool = kino_weights_export(weights, arena).items; /* [OUT, C, N], then the bias */
    float dense[D * T * OUT];
    for (int i = 0; i < D * T * OUT; i++) {
        const int o = i % OUT, s = i / OUT % T, d = i / OUT / T;
        double y = pool[1].values[o];
        for (int f = 0; f < C * N; f++)
            for (int t = 0; t < T; t++)
                y += pool[0].values[o * C * N + f] * mask(t, f % N, d, s, T, N) * fast[0].values[t * C + f / N];
        dense[i] = (float)y;
    }
    graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    const kino_shape whole = kino_with_grid(kino_matrix(1, 1), kino_grid_triangle(arena, D, T, D + T), OUT);
    const result slow = value_of(two_convolutions(kino_constant(graph, whole, dense)));
    assert_int_equal(fast[1].rows, D * T - D * (D - 1) / 2);
    for (int i = 0; i < slow.rows * slow.width; i++)
        assert_near(fast[1].values[i], slow.values[i], 1e-6);
}

TEST(the_mask_at_the_papers_size_has_the_authors_sum)
{
    enum { T = 100, N = 32 };
    float ones[N], zero = 0;
    for (int i = 0; i < N; i++)
        ones[i] = 1;
    kino_weight stored[] = {{"pool.weight", {1, 1, N, 1, 1}, ones}, {"pool.bias", {1}, &zero}};
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    kino_weights_restore(weights, (kino_weight_list){stored, 2, 2}, "the test", NULL);
    kino_tensor *x = kino_full(kino_graph_new(arena, weights, KINO_INFERENCE), kino_sequences(1, T, 1), 1);
    const result sum = value_of(
        kino_sum(kino_boundary_matching(x, "pool", .out = 1, .durations = T, .bins = N, .samples_per_bin = 3)));
    assert_near(sum.values[0], 145904.41, 0.05);
}

TEST(a_map_too_large_to_sample_is_refused)
{
    kino_graph *graph = new_graph(KINO_BASELINE);
    kino_tensor *x = kino_input(graph, "x", kino_sequences(1, 1024, 1));
    kino_boundary_matching(x, "pool", .out = 1, .durations = 1024, .bins = 128, .samples_per_bin = 8);
    assert_fails(kino_compile(graph, &err), "pool.weight: a map of length 1024 and 1024 durations has more than");
}

TEST(a_mirrored_cell_is_the_same_segment_played_backwards)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    const kino_shape shape = kino_with_grid(kino_matrix(1, 1), kino_valid_cells(graph, 3, 3), 1);
    assert_exactly(value_of(kino_mirror_map(kino_constant(graph, shape, (float[]){1, 2, 3, 4, 5, 6}))), 3, 2, 1, 5, 4,
                   6);
}

TEST(time_shifts_rolls_and_reverses_inside_each_video)
{
    kino_tensor *x = kino_constant(new_graph(kino_widest_isa()), kino_sequences(2, 3, 1), (float[]){1, 2, 3, 4, 5, 6});
    const result *r = compute(false, (kino_tensor *[]){kino_shift_time(x, 1), kino_shift_time(x, -1),
                                                       kino_roll_time(x, 1), kino_reverse_time(x), NULL});
    assert_exactly(r[0], 2, 3, 0, 5, 6, 0);
    assert_exactly(r[1], 0, 1, 2, 0, 4, 5);
    assert_exactly(r[2], 2, 3, 1, 5, 6, 4);
    assert_exactly(r[3], 3, 2, 1, 6, 5, 4);
}

RUN_TESTS(CASE(the_shortcuts_equal_the_dense_form), CASE(the_mask_at_the_papers_size_has_the_authors_sum),
          CASE(a_map_too_large_to_sample_is_refused), CASE(a_mirrored_cell_is_the_same_segment_played_backwards),
          CASE(time_shifts_rolls_and_reverses_inside_each_video))
