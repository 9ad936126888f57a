/* How parameters start, and how they pass between the graph's layout and a checkpoint's. */
#include "support/support.h"

#include "autograd/weights.h"
#include "base/finite.h"
#include "kino/base.h"
#include "kino/graph.h"
#include "kino/ops.h"

#include <math.h>

enum { OUT = 70, IN = 333, TAPS = 3, SIZE = OUT * IN * TAPS }; /* more than one thread's share */

TEST(first_values_are_one_stream_in_the_checkpoints_order)
{
    kino_set_threads(2);
    kino_weights *weights = kino_weights_new(arena, kino_cpu(KINO_BASELINE), 5);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    const kino_init init = {.center = 1, .bound = 0.5F, .deviation = 0.25F};
    kino_parameter(graph, "plain", .dims = {OUT, IN, TAPS}, .init = init);
    kino_parameter(graph, "turned", .dims = {OUT, IN, TAPS}, .order = {2, 1, 0}, .init = init);
    const kino_weight_list lists[] = {kino_weights_export(weights, arena), kino_weights_lend(weights, arena)};
    for (size_t i = 0; i < 4; i++) {
        const kino_weight weight = lists[i / 2].items[i % 2];
        kino_random random = kino_random_stream(5, weight.name, 0);
        for (size_t at = 0; at < SIZE; at++) {
            const double uniform = 2 * kino_random_uniform(&random) - 1;
            assert_near(weight.values[at], 1 + 0.5 * uniform + 0.25 * kino_random_normal(&random), 1e-6);
        }
    }
}

TEST(the_graph_sees_its_own_order)
{
    kino_weights *weights = kino_weights_new(arena, kino_cpu(KINO_BASELINE), 0);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    float *counting = KINO_NEW(arena, float, SIZE);
    for (int i = 0; i < SIZE; i++)
        counting[i] = (float)i;
    const kino_tensor *seen = kino_output(
        kino_parameter(graph, "w", .dims = {OUT, IN, TAPS}, .order = {2, 0, 1}, .init = {.values = counting}), "w");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    const float *values = kino_read(plan, seen, NULL);
    for (int tap = 0; tap < TAPS; tap++)
        for (int line = 0; line < OUT * IN; line++)
            assert_near(*values++, line * TAPS + tap, 0);
}

TEST(only_what_needs_no_turning_is_borrowed)
{
    const float values[] = {0, 1, 2, 3, 4, 5};
    kino_weight stored[] = {{"plain", {2, 3}, values}, {"turned", {2, 3}, values}};
    kino_weights *weights = kino_weights_new(arena, kino_cpu(KINO_BASELINE), 0);
    kino_weights_borrow(weights, (kino_weight_list){stored, 2, 2}, "the file");
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    const kino_tensor *product =
        kino_output(kino_matmul(kino_parameter(graph, "plain", .dims = {2, 3}),
                                kino_parameter(graph, "turned", .dims = {2, 3}, .order = {1, 0})),
                    "y");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_run(plan, kino_batch_new(graph, arena), 0);
    assert_memory_equal(kino_read(plan, product, NULL), ((float[]){5, 14, 14, 50}), 4 * sizeof(float));
    const kino_weight_list lent = kino_weights_lend(weights, arena);
    for (size_t i = 0; i < lent.count; i++)
        assert_int_equal(lent.items[i].values == values, lent.items[i].name[0] == 'p');
}

TEST(the_first_value_that_is_not_finite_is_found_anywhere)
{
    enum { COUNT = 2500 };
    const size_t places[] = {0, 1023, 1024, 2047, 2048, COUNT - 1};
    for (size_t i = 0; i < KINO_COUNT(places); i++) {
        float *values = KINO_NEW(arena, float, COUNT);
        values[1] = 3e38F;
        assert_true(kino_all_finite(values, COUNT));
        values[COUNT - 1] = NAN;
        values[places[i]] = i % 2 ? -INFINITY : NAN;
        assert_int_equal(kino_first_not_finite(values, COUNT), places[i]);
    }
}

RUN_TESTS(CASE(first_values_are_one_stream_in_the_checkpoints_order), CASE(the_graph_sees_its_own_order),
          CASE(only_what_needs_no_turning_is_borrowed), CASE(the_first_value_that_is_not_finite_is_found_anywhere))
