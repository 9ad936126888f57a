/* The transformer's defaults, drop path and positions against their plain forms. */
#include "kino/layers.h"
#include "support/graphs.h"

#include <math.h>

enum { ITEMS = 6, ROWS = 11, WIDTH = 4 };
static const kino_transformer dropping = {.heads = 2, .ffn = 3, .activation = kino_gelu, .drop_path = 0.5F};

static kino_tensor *tokens(kino_graph *graph)
{
    kino_shape shape = {.items = ITEMS, .rows = ROWS, .longest = 3, .width = WIDTH};
    shape.offsets = kino_integer_constant(graph, kino_matrix(ITEMS + 1, 1), (int[]){0, 2, 5, 5, 6, 9, ROWS});
    return learned(graph, "x", shape);
}

static void assert_same(result got, result plain)
{
    const size_t count = (size_t)plain.rows * plain.width;
    double *expected = KINO_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++)
        expected[i] = plain.values[i];
    assert_values(got, expected, count, 1e-5);
}

static kino_tensor *attention_block(kino_graph *graph)
{
    kino_tensor *x = tokens(graph), *placed = kino_scale(x, 2);
    return kino_attention_block(&dropping, x, "layer", placed, placed, x, "attention", "norm");
}

TEST(skipping_a_dropped_branch_equals_masking_it)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = tokens(graph), *placed = kino_scale(x, 2);
    kino_tensor *mask = kino_dropout(kino_full(graph, kino_per_item(x), 1), dropping.drop_path);
    kino_tensor *branch = kino_multihead(&dropping, placed, placed, x, "layer.attention");
    kino_tensor *y = kino_layer_norm(kino_add(x, kino_multiply(branch, mask)), "layer.norm");
    const result *plain = compute(false, (kino_tensor *[]){y, kino_mean(kino_above(mask, 0)), NULL});
    assert_true(*plain[1].values > 0 && *plain[1].values < 1);
    assert_same(value_of(attention_block(new_graph(kino_widest_isa()))), plain[0]);
}

static kino_tensor *encoder(kino_graph *graph)
{
    kino_transformer both = dropping;
    both.drop_path = both.dropout = 0.2F;
    kino_tensor *x = tokens(graph);
    const kino_shape shape = kino_shape_of(x);
    return kino_encoder(&both, x, "encoder", 1, constant_of(graph, shape, "position"), shape, shape);
}

TEST(dropped_branches_have_the_gradients_of_finite_differences)
{
    assert_gradients(attention_block);
    assert_gradients(encoder);
}

TEST(an_encoder_needs_no_optional_argument)
{
    const kino_transformer bare = {.ffn = 3}, spelled_out = {.heads = 1, .ffn = 3, .activation = kino_relu};
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = tokens(graph);
    const kino_shape all = kino_shape_of(x);
    kino_tensor *plain = kino_encoder(&spelled_out, x, "encoder", 2, kino_full(graph, all, 0), all, all);
    kino_tensor *block = kino_attention_block(&bare, x, "layer", .queries = NULL);
    kino_tensor *plain_block = kino_attention_block(&bare, x, "layer", x, x, x, "self_attn", "norm1");
    const result *r = compute(
        false, (kino_tensor *[]){kino_encoder(&bare, x, "encoder", .layers = 2), plain, block, plain_block, NULL});
    assert_same(r[0], r[1]);
    assert_same(r[2], r[3]);
}

TEST(a_prelu_and_a_norm_have_the_parameters_of_their_checkpoints)
{
    kino_weights *weights = kino_weights_new(arena, kino_cpu(KINO_BASELINE), 0);
    kino_weight stored[] = {
        {"layer.linear1.weight", {2, 1}, (float[]){1, -1}}, {"layer.linear1.bias", {2}, (float[]){0, 0}},
        {"layer.activation.weight", {1}, (float[]){0.5F}},  {"layer.linear2.weight", {1, 2}, (float[]){1, 10}},
        {"layer.linear2.bias", {1}, (float[]){0}},          {"norm.weight", {1, 2, 1}, (float[]){2, 4}},
        {"norm.bias", {1, 2, 1}, (float[]){0, 1}},          {"scalar", {0}, (float[]){3}},
    };
    kino_weights_restore(weights, (kino_weight_list){stored, KINO_COUNT(stored), KINO_COUNT(stored)}, "the file", NULL);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_tensor *x = kino_parameter(graph, "scalar", .width = 1),
                *row = kino_constant(graph, kino_matrix(1, 2), (float[]){1, 3});
    kino_tensor *fed = kino_feed_forward(&(kino_transformer){.ffn = 2, .prelu = true}, x, "layer");
    const result *r =
        compute(false, (kino_tensor *[]){fed, kino_layer_norm(row, "norm", .eps = 3, .channels_first = true), NULL});
    assert_exactly(r[0], -12);
    assert_exactly(r[1], -1, 3);
}

TEST(turned_positions_equal_the_sines)
{
    enum { LENGTH = 701, COLUMNS = 10 };
    float *table = KINO_NEW(arena, float, (size_t)LENGTH *COLUMNS);
    kino_sine_positions(LENGTH, COLUMNS, table);
    for (int row = 0; row < LENGTH; row++)
        for (int column = 0; column < COLUMNS; column += 2) {
            const double angle = 2 * M_PI * (row + 1) / (LENGTH + 1e-6) / pow(10000, (double)column / COLUMNS);
            assert_near(table[row * COLUMNS + column], sin(angle), 1e-7);
            assert_near(table[row * COLUMNS + column + 1], cos(angle), 1e-7);
        }
}

RUN_TESTS(CASE(a_prelu_and_a_norm_have_the_parameters_of_their_checkpoints),
          CASE(skipping_a_dropped_branch_equals_masking_it),
          CASE(dropped_branches_have_the_gradients_of_finite_differences), CASE(an_encoder_needs_no_optional_argument),
          CASE(turned_positions_equal_the_sines))
