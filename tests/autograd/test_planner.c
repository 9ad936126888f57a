/* The planner saves ops and memory, and changes no value. */
#include "support/graphs.h"

#include "autograd/node.h"

#include "autograd/plan.h"
#include "kino/base.h"
#include "kino/layers.h"

/* A random graph whose tensors are reused at random, so that lives overlap in every way. Returns the loss, one inner
 * tensor and every gradient. */
static kino_tensor **random_graph(int seed)
{
    kino_random random = kino_random_stream(seed, "graph", 0);
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensors pool = {0}, wanted = {0};
    KINO_PUSH(arena, &pool, learned(graph, "x", seed % 2 ? ragged(graph, 5) : kino_sequences(3, 4, 5)));
    for (int i = 0; i < 24; i++) {
        kino_tensor *a = pool.items[pool.count - 1], *b = pool.items[kino_random_below(&random, pool.count)];
        const char *name = kino_format(arena, "layer%u", kino_random_below(&random, 3));
        kino_tensor *choices[] = {
            kino_relu(a),
            kino_sigmoid(b),
            kino_add(a, b),
            kino_multiply(kino_sigmoid(b), a),
            kino_subtract(a, kino_mean_to(b, kino_per_item(b))),
            kino_dropout(a, 0.2F),
            kino_detach(b),
            kino_relu(kino_conv(a, name, .out = 5, .size = 3)),
            kino_linear(a, kino_format(arena, "%s.linear", name), .out = 5),
        };
        KINO_PUSH(arena, &pool, choices[kino_random_below(&random, KINO_COUNT(choices))]);
    }
    kino_tensor *loss = kino_sum_of_squares(kino_add(pool.items[pool.count - 1], pool.items[1 + seed % 9]));
    loss = kino_add(loss, kino_sum(pool.items[0]));
    const kino_tensors parameters = kino_backward(loss);
    KINO_PUSH(arena, &wanted, loss);
    KINO_PUSH(arena, &wanted, pool.items[kino_random_below(&random, pool.count)]);
    for (size_t i = 0; i < parameters.count; i++)
        KINO_PUSH(arena, &wanted, kino_gradient(parameters.items[i]));
    KINO_PUSH(arena, &wanted, NULL);
    return wanted.items;
}

TEST(fusion_and_reuse_change_no_value)
{
    for (int seed = 0; seed < 200; seed++) {
        kino_tensor **wanted = random_graph(seed);
        const result *planned = compute(false, wanted), *plain = compute(true, random_graph(seed));
        for (size_t t = 0; wanted[t]; t++)
            for (int i = 0; i < plain[t].rows * plain[t].width; i++)
                assert_near(planned[t].values[i], plain[t].values[i], 0);
    }
}

static bool count_op(const kino_event *event __attribute__((unused)), void *count) { return ++*(int *)count; }

static int ops_of(kino_plan *plan, const kino_graph *graph)
{
    int count = 0;
    kino_run_watched(plan, kino_batch_new(graph, arena), 0, count_op, &count);
    return count;
}

TEST(a_deep_residual_chain_needs_two_buffers_and_one_product_a_layer)
{
    enum { ROWS = 4096, WIDTH = 16, LAYERS = 10, BYTES = ROWS * WIDTH * 4 };
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = kino_input(graph, "x", kino_sequences(1, ROWS, WIDTH));
    kino_exp(x); /* which nothing needs */
    for (int layer = 0; layer < LAYERS; layer++)
        x = kino_relu(kino_add(x, kino_conv(x, kino_format(arena, "layer%d", layer), .out = WIDTH)));
    kino_output(x, "y");
    kino_plan *plan = kino_compile(graph, &err);
    assert_int_equal(kino_plan_bytes(plan), 2 * BYTES + WIDTH * WIDTH * 4); /* and one layer's prepacked filters */
    assert_int_equal(ops_of(plan, graph), 2 * LAYERS);
}

/* Ten layers whose products read a norm's rescaled and thinned output. */
static float normed_layers(bool frugal, size_t *bytes)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *first = learned(graph, "x", kino_matrix(1024, 16)), *x = first;
    for (int layer = 0; layer < 10; layer++) {
        x = kino_dropout(kino_layer_norm(x, kino_format(arena, "norm%d", layer)), 0.1F);
        x = kino_linear(x, kino_format(arena, "layer%d", layer), .out = 16);
    }
    const kino_tensors parameters = kino_backward(kino_sum_of_squares(x));
    kino_tensor *total = kino_scalar(graph, 0);
    for (size_t i = 0; i < parameters.count; i++)
        total = kino_add(total, kino_sum_of_squares(kino_gradient(parameters.items[i])));
    total = kino_output(total, "total");
    kino_plan *plan = kino_compile(graph, &err, .frugal = frugal);
    kino_run(plan, kino_batch_new(graph, arena), 0);
    *bytes = kino_plan_bytes(plan);
    return *kino_read(plan, total, NULL);
}

TEST(recomputing_halves_the_memory_and_changes_no_value)
{
    size_t kept, recomputed;
    const float expected = normed_layers(false, &kept);
    assert_near(normed_layers(true, &recomputed), expected, 0);
    assert_true(expected > 0 && recomputed < kept / 2);
}

TEST(stored_weights_must_fit)
{
    kino_weight stored = {"layer.weight", {3, 2}, random_floats("w", 6)};
    for (int out = 3; out <= 4; out++) {
        kino_weights *weights = kino_weights_new(arena, kino_cpu(KINO_BASELINE), 0);
        kino_weights_restore(weights, (kino_weight_list){&stored, 1, 1}, "old.safetensors", NULL);
        kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
        kino_linear(kino_input(graph, "x", kino_matrix(1, 2)), "layer", .out = out);
        assert_fails(kino_compile(graph, &err),
                     out == 3 ? "layer.bias: old.safetensors has no such tensor"
                              : "layer.weight: the model needs [4, 2], but old.safetensors has [3, 2]");
    }
}

TEST(weights_that_outgrow_the_memory_together_are_refused)
{
    kino_graph *graph = new_graph(KINO_BASELINE);
    graph->weights->most_bytes = 1000;
    kino_parameter(graph, "first", .dims = {200});
    kino_parameter(graph, "second", .dims = {200});
    assert_fails(kino_compile(graph, &err), "second: with it the weights take");

    graph = new_graph(KINO_BASELINE);
    kino_parameter(graph, "huge", .dims = {65536, 65536});
    assert_fails(kino_compile(graph, &err), "huge: [65536, 65536] is more than the limit");
}

RUN_TESTS(CASE(fusion_and_reuse_change_no_value), CASE(a_deep_residual_chain_needs_two_buffers_and_one_product_a_layer),
          CASE(recomputing_halves_the_memory_and_changes_no_value), CASE(stored_weights_must_fit),
          CASE(weights_that_outgrow_the_memory_together_are_refused))
