/* Weights in a device's own form: how often they are prepacked, and that no value changes. */
#include "autograd/plan.h"
#include "support/graphs.h"

#include <string.h>

enum { IN = 37, OUT = 70, ROWS = 29 };

static bool count_prepackings(const kino_event *event, void *count)
{
    *(int *)count += strcmp(event->op, "prepacking") == 0;
    return true;
}

static int prepackings_in_a_step(kino_graph *graph)
{
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    int count = 0;
    kino_run_watched(plan, kino_batch_new(graph, arena), 0, count_prepackings, &count);
    return count;
}

static kino_tensor *convolved_five_times(kino_tensor *filters)
{
    const kino_shape shape = kino_with_grid(kino_matrix(2, 1), kino_grid_whole(arena, 12, 12), 16);
    kino_tensor *x = learned(kino_graph_of(filters), "x", shape);
    for (int step = 0; step < 5; step++)
        x = kino_tanh(kino_convolve(x, filters, .size = 3));
    return x;
}

TEST(shared_filters_are_prepacked_once_each_way)
{
    kino_tensor *filters = learned(new_graph(kino_widest_isa()), "w", kino_matrix(144, 16));
    kino_backward(kino_sum(convolved_five_times(filters)));
    kino_output(kino_gradient(filters), "gradient");
    assert_int_equal(prepackings_in_a_step(kino_graph_of(filters)), 2);
}

TEST(frozen_filters_are_prepacked_before_any_step)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_output(convolved_five_times(kino_lent_constant(graph, kino_matrix(144, 16), random_floats("w", 144L * 16))),
                "y");
    assert_int_equal(prepackings_in_a_step(graph), 0);
}

/* x w, and x's gradient. */
static const result *product(kino_isa isa, bool transposed, bool frozen)
{
    kino_graph *graph = new_graph(isa);
    const kino_shape shape = transposed ? kino_matrix(OUT, IN) : kino_matrix(IN, OUT);
    kino_tensor *w = (frozen ? kino_lent_constant : kino_constant)(graph, shape, random_floats("w", (size_t)IN * OUT));
    kino_tensor *x = learned(graph, "x", kino_matrix(ROWS, IN)), *y = kino_matmul(x, w, .transpose_b = transposed);
    kino_backward(kino_sum_of_squares(y));
    return compute(false, (kino_tensor *[]){y, kino_gradient(x), NULL});
}

static void check_same(result got, result plain)
{
    const int count = plain.rows * plain.width;
    double *expected = KINO_NEW(arena, double, count);
    for (int i = 0; i < count; i++)
        expected[i] = plain.values[i];
    assert_values(got, expected, count, 1e-6);
}

TEST(a_product_with_frozen_weights_equals_the_plain_one)
{
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++)
        for (int transposed = 0; transposed < 2; transposed++) {
            const result *frozen = product(isa, transposed, true), *plain = product(isa, transposed, false);
            check_same(frozen[0], plain[0]);
            check_same(frozen[1], plain[1]);
        }
}

RUN_TESTS(CASE(shared_filters_are_prepacked_once_each_way), CASE(frozen_filters_are_prepacked_before_any_step),
          CASE(a_product_with_frozen_weights_equals_the_plain_one))
