/* G-TAD's layers against their plain forms. */
#include "support/graphs.h"

#include "kino/layers.h"
#include "layers/align.h"
#include "layers/boundary_matching.h"
#include "layers/neighbours.h"

#include <math.h>
#include <string.h>

static double distance(const float *rows, size_t width, size_t a, size_t b)
{
    double sum = 0;
    for (size_t c = 0; c < width; c++)
        sum += pow(rows[a * width + c] - rows[b * width + c], 2);
    return sum;
}

/* The row of its item that is the `rank`-th nearest to `row`, from 0. */
static int neighbour(const float *rows, int length, int width, int row, int rank)
{
    const int start = row - row % length;
    for (int one = start;; one++) {
        int nearer = 0;
        for (int other = start; other < start + length; other++) {
            const double gap = distance(rows, width, row, other) - distance(rows, width, row, one);
            nearer += gap < 0 || (gap == 0 && other < one);
        }
        if (nearer == rank)
            return one;
    }
}

TEST(nearest_rows_stay_in_their_item_and_ties_go_to_the_earlier)
{
    enum { ITEMS = 3, T = 11, C = 37, K = 3, ROWS = ITEMS * T };
    float *x = random_floats("x", (size_t)ROWS * C), numbers[ROWS];
    memset(x + (ptrdiff_t)(ROWS - 5) * C, 0, sizeof(float) * 5 * C); /* padding */
    double expected[ROWS * K];
    for (int i = 0; i < ROWS * K; i++) {
        numbers[i % ROWS] = (float)(i % ROWS);
        expected[i] = neighbour(x, T, C, i / K, i % K);
    }
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++) {
        kino_graph *graph = new_graph(isa);
        kino_tensor *nearest = kino_nearest_rows(kino_constant(graph, kino_sequences(ITEMS, T, C), x), K);
        assert_values(value_of(kino_gather(kino_constant(graph, kino_matrix(ROWS, 1), numbers), nearest)), expected,
                      KINO_COUNT(expected), 0);
    }
}

TEST(a_row_that_is_not_finite_still_gets_rows_of_its_item)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    const kino_shape shape = kino_sequences(2, 3, 1);
    kino_tensor *nearest = kino_nearest_rows(kino_constant(graph, shape, (float[]){1, 2, 4, NAN, NAN, NAN}), 2);
    assert_exactly(value_of(kino_gather(kino_constant(graph, shape, (float[]){0, 1, 2, 3, 4, 5}), nearest)), 0, 1, 1, 0,
                   2, 1, 3, 4, 3, 4, 3, 4);
}

TEST(edge_layers_equal_their_definitions)
{
    enum { T = 6, C = 4, K = 3, OUT = 5, ROWS = 2 * T };
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    kino_tensor *x = constant_of(kino_graph_new(arena, weights, KINO_INFERENCE), kino_sequences(2, T, C), "x");
    const result *got = compute(false, (kino_tensor *[]){x, kino_max_over_edges(kino_edge_conv(x, "edge", OUT, K)),
                                                         kino_mean_of_nearest(x, K), NULL});
    const float *rows = got[0].values, *w = kino_weights_get(weights, "edge.weight", arena);
    const float *b = kino_weights_get(weights, "edge.bias", arena);
    double largest[ROWS][OUT], mean[ROWS][C] = {0};
    for (int row = 0; row < ROWS; row++)
        for (int k = 0; k < K; k++) {
            const int other = neighbour(rows, T, C, row, k);
            for (int c = 0; c < C; c++)
                mean[row][c] += rows[other * C + c] / K;
            for (int o = 0; o < OUT; o++) {
                double y = b[o];
                for (int c = 0; c < 2 * C; c++)
                    y += w[o * 2 * C + c] * rows[(c < C ? other : row) * C + c % C];
                largest[row][o] = k ? fmax(largest[row][o], y) : y;
            }
        }
    assert_values(got[1], (double *)largest, (size_t)ROWS * OUT, 1e-6);
    assert_values(got[2], (double *)mean, (size_t)ROWS * C, 1e-6);
}

/* RoIAlign of one channel, whose steps lie `stride` apart. */
static double aligned(const float *x, ptrdiff_t stride, int length, int d, int s, int bin, int bins)
{
    const double low = s + d < length ? s - (d + 1) / 2.0 : 0, high = s + d < length ? s + d + (d + 1) / 2.0 : 0;
    const double span = fmax(high - low, 1), points = ceil(span / bins);
    double sum = 0;
    for (int i = 0; i < points; i++) {
        const double p = low + (bin + (i + 0.5) / points) * span / bins, inside = fmin(fmax(p, 0), length - 1);
        const double fraction = inside - floor(inside);
        if (p >= -1 && p <= length)
            sum += (1 - fraction) * x[(int)floor(inside) * stride] + fraction * x[(int)ceil(inside) * stride];
    }
    return sum / points;
}

static kino_tensor *two_convolutions(kino_tensor *map)
{
    map = kino_conv(kino_relu(map), "first", .out = 3, .size = 3);
    return kino_crop_map(kino_conv(kino_relu(map), "second", .out = 2, .size = 3));
}

TEST(the_sparse_weights_first_align_equals_the_dense_form)
{
    enum { T = 13, D = 9, C = 3, OWN = 4, CONTEXT = 2, R = OWN + CONTEXT, OUT = 5 };
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_tensor *x = constant_of(graph, kino_sequences(1, T, C), "x"),
                *context = constant_of(graph, kino_shape_of(x), "y");
    kino_tensor *map =
        kino_align(x, context, "align", .out = OUT, .durations = D, .bins = OWN, .context_bins = CONTEXT, .reach = 2);
    assert_true(kino_shape_of(map).length < D * T);
    const result *fast = compute(false, (kino_tensor *[]){x, context, two_convolutions(map), NULL});

    float dense[D * T * C * R];
    for (int i = 0; i < D * T * C * R; i++) {
        const int r = i % R, c = i / R % C, s = i / (R * C) % T, d = i / (R * C * T);
        dense[i] = (float)(r < OWN ? aligned(fast[0].values + c, C, T, d, s, r, OWN)
                                   : aligned(fast[1].values + c, C, T, d, s, r - OWN, CONTEXT));
    }
    kino_weights *same = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 1);
    kino_weights_restore(same, kino_weights_export(weights, arena), "the sparse form", NULL);
    const kino_shape whole = kino_with_grid(kino_matrix(1, 1), kino_grid_whole(arena, D, T), C * R);
    kino_tensor *joined = kino_constant(kino_graph_new(arena, same, KINO_INFERENCE), whole, dense);
    const result slow = value_of(two_convolutions(kino_conv(joined, "align", .out = OUT)));
    assert_int_equal(fast[2].rows, slow.rows);
    for (int i = 0; i < slow.rows * slow.width; i++)
        assert_near(fast[2].values[i], slow.values[i], 1e-6);
}

static kino_tensor *edges(kino_graph *graph)
{
    kino_tensor *x = learned(graph, "x", kino_sequences(2, 4, 3));
    return kino_add(kino_max_over_edges(kino_edge_conv(x, "edge", 3, 2)), kino_mean_of_nearest(x, 2));
}

static kino_tensor *alignment(kino_graph *graph)
{
    const kino_shape shape = kino_sequences(2, 4, 2);
    kino_tensor *x = learned(graph, "x", shape), *context = learned(graph, "context", shape);
    return kino_align(x, context, "align", .out = 2, .durations = 3, .bins = 3, .context_bins = 1, .reach = 1);
}

TEST(gradients_equal_finite_differences)
{
    assert_gradients(edges);
    assert_gradients(alignment);
}

RUN_TESTS(CASE(nearest_rows_stay_in_their_item_and_ties_go_to_the_earlier),
          CASE(a_row_that_is_not_finite_still_gets_rows_of_its_item), CASE(edge_layers_equal_their_definitions),
          CASE(the_sparse_weights_first_align_equals_the_dense_form), CASE(gradients_equal_finite_differences))
