/* Each tuned kernel against plain loops in double, on every instruction set that this machine runs, with sizes that
 * leave ragged edges on every block. */
#include "support/graphs.h"

#include "kino/base.h"

#include <math.h>

#define FOR_EACH_ISA(isa) for (kino_isa isa = KINO_BASELINE; (isa) <= kino_widest_isa(); (isa)++)

typedef struct {
    int items, height, width, limit; /* a height of 0 is a sequence */
    int inputs, outputs, size, groups;
    int stride, dilation;
    double tolerance;
} conv_case;

typedef struct {
    double *y, *dx, *dw;
} conv_sums;

static void add_tap(conv_case c, size_t from, size_t to, int tap, const result *given, conv_sums sums)
{
    const int depth = c.inputs / c.groups, columns = c.outputs / c.groups;
    const float *x = given[0].values, *w = given[1].values, *dy = given[2].values;
    for (int k = 0; k < depth; k++)
        for (int o = 0; o < c.outputs; o++) {
            const size_t in = from * c.inputs + (size_t)(o / columns * depth + k), out = to * c.outputs + o;
            const size_t weight = (size_t)(tap * depth + k) * c.outputs + o;
            sums.y[out] += (double)x[in] * w[weight];
            sums.dx[in] += (double)dy[out] * w[weight];
            sums.dw[weight] += (double)dy[out] * x[in];
        }
}

static conv_sums plain_convolution(conv_case c, const kino_grid *from, const kino_grid *to, const result *given)
{
    const conv_sums sums = {KINO_NEW(arena, double, (size_t)given[2].rows *c.outputs),
                            KINO_NEW(arena, double, (size_t)given[0].rows *c.inputs),
                            KINO_NEW(arena, double, (size_t)given[1].rows *c.outputs)};
    const int tall = c.height ? c.size : 1;
    for (size_t item = 0; item < (size_t)c.items; item++)
        for (int y = 0; y < to->height; y++)
            for (int x = 0; x < kino_grid_line(to, y); x++)
                for (int tap = 0; tap < tall * c.size; tap++) {
                    const int source = kino_grid_cell(from, y * c.stride + (tap / c.size - tall / 2) * c.dilation,
                                                      x * c.stride + (tap % c.size - c.size / 2) * c.dilation);
                    if (source >= 0)
                        add_tap(c, item * from->cells + source, item * to->cells + kino_grid_cell(to, y, x), tap, given,
                                sums);
                }
    return sums;
}

static void check_convolution(conv_case c)
{
    const kino_grid *grid = kino_grid_triangle(arena, KINO_MAX(c.height, 1), c.width, c.limit ? c.limit : 9999);
    conv_sums sums = {0};
    FOR_EACH_ISA(isa) {
        kino_set_threads(3 - (int)isa);
        kino_graph *graph = new_graph(isa);
        const kino_shape line = kino_sequences(c.items, c.width, c.inputs);
        kino_tensor *x = learned(graph, "x", c.height ? kino_with_grid(line, grid, c.inputs) : line);
        kino_tensor *w =
            learned(graph, "w", kino_matrix((c.height ? c.size : 1) * c.size * c.inputs / c.groups, c.outputs));
        kino_tensor *y = kino_convolve(x, w, .size = c.size, .groups = c.groups, .stride = c.stride,
                                       .dilation = c.dilation),
                    *dy = constant_of(graph, kino_shape_of(y), "dy");
        kino_backward(kino_sum(kino_multiply(y, dy)));
        const result *r = compute(false, (kino_tensor *[]){x, w, dy, y, kino_gradient(x), kino_gradient(w), NULL});
        if (!sums.y)
            sums = plain_convolution(
                c, grid, c.height ? kino_shape_of(y).grid : kino_grid_whole(arena, 1, kino_shape_of(y).length), r);
        assert_values(r[3], sums.y, (size_t)r[2].rows * c.outputs, c.tolerance);
        assert_values(r[4], sums.dx, (size_t)r[0].rows * c.inputs, c.tolerance);
        assert_values(r[5], sums.dw, (size_t)r[1].rows * c.outputs, c.tolerance);
    }
    kino_set_threads(0);
}

TEST(direct_convolutions_match_plain_loops)
{
    const conv_case cases[] = {
        {3, 0, 1, 0, 1, 1, 3, 1, 1, 1, 2e-6},      {2, 0, 37, 0, 20, 28, 3, 4, 1, 1, 2e-6},
        {5, 0, 101, 0, 3, 17, 5, 1, 1, 1, 2e-6},   {2, 0, 50, 0, 700, 300, 1, 1, 1, 1, 2e-6},
        {2, 0, 29, 0, 310, 130, 3, 1, 1, 1, 2e-6}, {3, 15, 19, 23, 7, 33, 3, 1, 1, 1, 2e-6},
        {2, 6, 5, 0, 6, 4, 5, 2, 1, 1, 2e-6},      {9, 20, 31, 35, 33, 2, 1, 1, 1, 1, 2e-6},
        {2, 23, 30, 0, 3, 20, 7, 1, 2, 1, 2e-6},   {2, 3, 2, 0, 3, 5, 7, 1, 1, 1, 2e-6},
        {3, 9, 12, 0, 40, 70, 1, 1, 2, 1, 2e-6},   {2, 11, 14, 0, 18, 66, 3, 2, 2, 1, 2e-6},
        {2, 10, 17, 0, 5, 6, 5, 1, 3, 1, 2e-6},    {2, 1, 2, 0, 4, 3, 3, 1, 4, 1, 2e-6},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        check_convolution(cases[i]);
}

/* The last would suit Winograd's form but for its dilation. */
TEST(strided_and_dilated_convolutions_match_plain_loops)
{
    const conv_case cases[] = {
        {3, 0, 401, 0, 20, 70, 3, 1, 2, 1, 2e-6}, {2, 0, 50, 0, 3, 17, 5, 1, 3, 1, 2e-6},
        {2, 0, 37, 0, 3, 28, 3, 1, 1, 4, 2e-6},   {2, 0, 61, 0, 18, 20, 5, 2, 2, 3, 2e-6},
        {3, 15, 19, 23, 7, 5, 3, 1, 1, 2, 2e-6},  {4, 16, 16, 0, 16, 16, 3, 1, 1, 2, 2e-6},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        check_convolution(cases[i]);
}

TEST(depthwise_convolutions_match_plain_loops)
{
    const conv_case cases[] = {
        {3, 0, 301, 0, 150, 150, 3, 150, 1, 1, 2e-6}, {3, 0, 301, 0, 67, 67, 3, 67, 2, 1, 2e-6},
        {2, 0, 40, 0, 2, 2, 7, 2, 3, 2, 2e-6},        {2, 9, 12, 0, 19, 19, 3, 19, 2, 1, 2e-6},
        {2, 15, 19, 23, 5, 5, 3, 5, 1, 1, 2e-6},      {1, 0, 9001, 0, 6, 6, 1, 6, 1, 1, 2e-6},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        check_convolution(cases[i]);
}

/* These have the rows and the channels that choose Winograd's form. The last has so few tiles that threads share out
 * its columns. */
TEST(winograd_convolutions_match_plain_loops)
{
    const conv_case cases[] = {
        {5, 47, 61, 65, 16, 16, 3, 1, 1, 1, 1e-5},
        {60, 13, 11, 0, 19, 70, 3, 1, 1, 1, 1e-5},
        {21, 41, 30, 32, 35, 18, 3, 1, 1, 1, 1e-5},
        {4, 7, 7, 0, 83, 150, 3, 1, 1, 1, 1e-5},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        check_convolution(cases[i]);
}

static kino_tensor *two_layers(kino_isa isa, int side)
{
    kino_graph *graph = new_graph(isa);
    kino_tensor *x =
        learned(graph, "x", kino_with_grid(kino_matrix(3, 1), kino_grid_triangle(arena, side, side, side + 4), 17));
    kino_tensor *h = kino_add(kino_convolve(x, constant_of(graph, kino_matrix(153, 21), "a"), .size = 3),
                              constant_of(graph, kino_matrix(1, 21), "b"));
    kino_backward(
        kino_sum_of_squares(kino_convolve(kino_relu(h), constant_of(graph, kino_matrix(189, 16), "c"), .size = 3)));
    return kino_gradient(x);
}

TEST(a_fused_bias_relu_and_mask_change_no_value)
{
    FOR_EACH_ISA(isa)
        for (int side = 8; side <= 30; side += 22) { /* direct, then Winograd */
            const result fused = value_of(two_layers(isa, side)),
                         plain = *compute(true, (kino_tensor *[]){two_layers(isa, side), NULL});
            for (int i = 0; i < plain.rows * plain.width; i++)
                assert_near(fused.values[i], plain.values[i], 0);
        }
}

static void check_sampling(kino_isa isa, int width)
{
    enum { ITEMS = 3, SOURCES = 41, ROWS = 23, TAPS = 400 };
    const float *noise = random_floats("taps", 3L * TAPS);
    kino_taps taps = {0};
    for (int i = 0; i < 3 * TAPS; i += 3) /* row 0 gets many, and the last none */
        KINO_PUSH(
            arena, &taps,
            (kino_tap){(int)(noise[i] * noise[i] * (ROWS - 1)), (int)((noise[i + 1] + 1) / 2 * SOURCES), noise[i + 2]});
    kino_tensor *x = constant_of(new_graph(isa), kino_sequences(ITEMS, SOURCES, width), "x");
    const result *r =
        compute(false, (kino_tensor *[]){x, kino_sample(x, kino_sequences(ITEMS, ROWS, width), taps), NULL});
    double *expected = KINO_NEW(arena, double, (size_t)ITEMS *ROWS *width);
    for (int item = 0; item < ITEMS; item++)
        for (const kino_tap *tap = taps.items; tap < taps.items + TAPS; tap++)
            for (int c = 0; c < width; c++)
                expected[(item * ROWS + tap->row) * width + c] +=
                    (double)tap->weight * r[0].values[(item * SOURCES + tap->source) * width + c];
    assert_values(r[1], expected, (size_t)ITEMS * ROWS * width, 1e-6);
}

TEST(sparse_sampling_matches_plain_loops)
{
    const int widths[] = {1, 3, 8, 16, 29, 32, 64, 150};
    FOR_EACH_ISA(isa)
        for (size_t i = 0; i < KINO_COUNT(widths); i++)
            check_sampling(isa, widths[i]);
}

TEST(long_sums_stay_accurate)
{
    enum { ROWS = 100003, WIDTH = 5 };
    FOR_EACH_ISA(isa) {
        kino_tensor *x = kino_plus(constant_of(new_graph(isa), kino_matrix(ROWS, WIDTH), "x"), 3);
        const result *r =
            compute(false, (kino_tensor *[]){x, kino_sum_to(x, kino_matrix(1, WIDTH)), kino_sum_of_squares(x),
                                             kino_max_to(x, kino_matrix(1, 1)), NULL});
        double columns[WIDTH] = {0}, squares = 0, largest = 0;
        for (int i = 0; i < ROWS * WIDTH; i++) {
            columns[i % WIDTH] += r[0].values[i];
            squares += (double)r[0].values[i] * r[0].values[i];
            largest = fmax(largest, r[0].values[i]);
        }
        assert_values(r[1], columns, WIDTH, 1e-6);
        assert_values(r[2], &squares, 1, 1e-6);
        assert_values(r[3], &largest, 1, 0);
    }
}

TEST(exp_and_log_are_right_to_a_few_roundings)
{
    enum { COUNT = 20000 };
    FOR_EACH_ISA(isa) {
        kino_tensor *x = kino_scale(constant_of(new_graph(isa), kino_matrix(COUNT, 1), "x"), 86), *y = kino_exp(x);
        const result *r = compute(false, (kino_tensor *[]){x, y, kino_log(y), kino_sigmoid(x), NULL});
        for (int i = 0; i < COUNT; i++) {
            const double power = exp((double)r[0].values[i]), logarithm = log((double)r[1].values[i]);
            assert_near(r[1].values[i] / power, 1, 2.5e-7);
            assert_near(r[2].values[i], logarithm, 2.5e-7 * fabs(logarithm));
            assert_near(r[3].values[i] * (1 + 1 / power), 1, 3.5e-7);
        }
    }
}

TEST(sine_and_cosine_are_right_to_a_few_roundings)
{
    enum { COUNT = 20000 };
    const float ranges[] = {1e-3F, 7, 1e4F, 1e8F};
    FOR_EACH_ISA(isa) {
        for (size_t range = 0; range < KINO_COUNT(ranges); range++) {
            kino_tensor *x = kino_scale(constant_of(new_graph(isa), kino_matrix(COUNT, 1), "x"), ranges[range]);
            const result *r = compute(false, (kino_tensor *[]){x, kino_sin(x), kino_cos(x), NULL});
            for (int i = 0; i < COUNT; i++) {
                assert_near(r[1].values[i], sin((double)r[0].values[i]), 2e-7 * fmin(ranges[range], 1));
                assert_near(r[2].values[i], cos((double)r[0].values[i]), 2e-7);
            }
        }
        const result extremes =
            value_of(kino_sin(kino_constant(new_graph(isa), kino_matrix(3, 1), (float[]){NAN, INFINITY, 1e30F})));
        assert_true(isnan(extremes.values[0]) && isnan(extremes.values[1]) && fabsf(extremes.values[2]) <= 1);
    }
}

TEST(extremes_saturate_and_a_nan_is_never_lost)
{
    FOR_EACH_ISA(isa) {
        kino_graph *graph = new_graph(isa);
        kino_tensor *x = kino_constant(graph, kino_matrix(5, 1), (float[]){NAN, -INFINITY, INFINITY, 0, -1e30F});
        const result *r = compute(false, (kino_tensor *[]){kino_exp(x), kino_log(x), kino_sigmoid(x), kino_relu(x),
                                                           kino_relu(kino_convolve(x, kino_scalar(graph, 1))),
                                                           kino_max_to(x, kino_matrix(1, 1)), NULL});
        for (int i = 0; i < 6; i++)
            assert_true(isnan(r[i].values[0]));
        assert_true(r[0].values[1] == 0 && r[0].values[2] == INFINITY && r[0].values[3] == 1 && r[0].values[4] == 0);
        assert_true(r[1].values[2] == INFINITY && r[1].values[3] == -INFINITY && isnan(r[1].values[4]));
        assert_true(r[2].values[1] == 0 && r[2].values[2] == 1 && r[2].values[4] == 0);
    }
}

RUN_TESTS(CASE(strided_and_dilated_convolutions_match_plain_loops), CASE(depthwise_convolutions_match_plain_loops),
          CASE(sine_and_cosine_are_right_to_a_few_roundings), CASE(direct_convolutions_match_plain_loops),
          CASE(winograd_convolutions_match_plain_loops), CASE(a_fused_bias_relu_and_mask_change_no_value),
          CASE(sparse_sampling_matches_plain_loops), CASE(long_sums_stay_accurate),
          CASE(exp_and_log_are_right_to_a_few_roundings), CASE(extremes_saturate_and_a_nan_is_never_lost))
