/* Every op's gradient against finite differences. */
#include "support/graphs.h"

#include "autograd/recurrence.h"
#include "kino/graph.h"
#include "kino/layers.h"
#include "layers/boundary_matching.h"

#define GRADIENT_TEST(name, ...)                                             \
    static kino_tensor *record_##name(kino_graph *g) { return __VA_ARGS__; } \
    TEST(name) { assert_gradients(record_##name); }

static kino_tensor *clips(kino_graph *g, const char *name, int width)
{
    return learned(g, name, kino_sequences(2, 3, width));
}
static kino_tensor *x(kino_graph *g) { return clips(g, "x", 4); }
static kino_tensor *y(kino_graph *g) { return clips(g, "y", 4); }
static kino_tensor *positive(kino_graph *g) { return kino_plus(x(g), 2); }
static kino_tensor *packed(kino_graph *g) { return learned(g, "x", ragged(g, 2)); }
static kino_tensor *matrix(kino_graph *g, int rows, int width) { return learned(g, "m", kino_matrix(rows, width)); }

static kino_tensor *triangle(kino_graph *g)
{
    return learned(g, "x", kino_with_grid(kino_matrix(2, 1), kino_grid_triangle(arena, 4, 5, 6), 2));
}

static kino_tensor *some_of(kino_tensor *items)
{
    return kino_take(items, kino_select(kino_constant(kino_graph_of(items), kino_matrix(2, 1), (float[]){0, 1})));
}

static kino_tensor *sampled(kino_graph *g)
{
    kino_tap taps[] = {{0, 2, 0.5F}, {3, 0, -2}, {0, 1, 1}, {0, 2, 0.25F}, {1, 2, 3}};
    return kino_sample(x(g), kino_sequences(2, 4, 4), (kino_taps){taps, KINO_COUNT(taps), KINO_COUNT(taps)});
}

/* x m, where m learns only through the twin. */
static kino_tensor *twinned(kino_graph *g)
{
    kino_tensor *a = x(g), *m = matrix(g, 4, 3), **twin = KINO_NEW(arena, kino_tensor *, 1);
    kino_tensor *product = kino_twinned(kino_matmul(a, kino_detach(m)), twin);
    *twin = kino_matmul(kino_detach(a), m);
    return kino_tanh(product);
}

static kino_tensor *used_twice(kino_graph *g)
{
    kino_tensor *a = x(g);
    return kino_multiply(kino_sigmoid(a), kino_add(a, kino_exp(a)));
}

static kino_tensor *pooled(kino_tensor *(*pool)(kino_tensor *, kino_shape), kino_tensor *a, int width)
{
    return pool(a, kino_with_width(kino_per_item(a), width));
}

static kino_tensor *words(kino_graph *g) { return learned(g, "words", kino_with_length(ragged(g, 2), 2, 2)); }

static kino_tensor *attended(kino_graph *g, kino_shape queries, kino_shape keys, kino_attention_args args)
{
    kino_tensor *q = learned(g, "q", queries), *k = learned(g, "k", keys);
    return kino_attention_with(q, k, learned(g, "v", kino_with_width(keys, 6)), args);
}

static kino_tensor *self_attended(kino_graph *g, kino_shape shape, kino_attention_args args)
{
    return attended(g, shape, shape, args);
}

static kino_tensor *image(kino_graph *g)
{
    return learned(g, "x", kino_with_grid(kino_matrix(2, 1), kino_grid_whole(arena, 4, 5), 2));
}

static kino_tensor *attentive_pool(kino_graph *g)
{
    return kino_pool(packed(g), kino_item_softmax(learned(g, "logits", ragged(g, 1))));
}

static kino_tensor *pyramid(kino_tensor *fine)
{
    kino_tensor *levels[] = {fine, kino_mean_pool(kino_square(fine), .size = 3, .stride = 2, .padding = 1)};
    return kino_join_items(kino_graph_of(fine), (kino_tensors){levels, 2, 2});
}

/* The branch strides the items that were kept, and the skip all of them. */
static kino_tensor *strided_block(kino_graph *g)
{
    kino_tensor *a = packed(g), *skip = kino_max_pool(a, .size = 3, .stride = 2, .padding = 1);
    const kino_drop_path path = {kino_select(kino_constant(g, kino_per_item(a), (float[]){0, 1, 1, 0})), 0.5F};
    kino_tensor *branch = kino_conv(kino_enter_branch(path, a), "layer", .out = 2, .size = 3, .stride = 2);
    return kino_add(skip, kino_leave_branch(path, branch, kino_shape_of(skip)));
}

GRADIENT_TEST(sine, kino_sin(kino_scale(x(g), 4)))
GRADIENT_TEST(cosine, kino_cos(kino_scale(x(g), 4)))
GRADIENT_TEST(prelu, kino_prelu(x(g), matrix(g, 1, 1)))
GRADIENT_TEST(sinusoids, kino_sinusoids(clips(g, "x", 1), 5))
GRADIENT_TEST(convolve_strided_in_time, kino_convolve(packed(g), matrix(g, 6, 3), .size = 3, .stride = 2))
GRADIENT_TEST(convolve_dilated, kino_convolve(packed(g), matrix(g, 6, 3), .size = 3, .dilation = 2))
GRADIENT_TEST(convolve_depthwise, kino_convolve(packed(g), matrix(g, 3, 2), .size = 3, .groups = 2, .stride = 2))
GRADIENT_TEST(max_pool_in_time, kino_max_pool(packed(g), .size = 3, .stride = 2, .padding = 1))
GRADIENT_TEST(mean_pool_in_time, kino_mean_pool(packed(g), .size = 2, .round_up = true))
GRADIENT_TEST(mean_pool, kino_mean_pool(image(g), .size = 3, .stride = 2, .padding = 1))
GRADIENT_TEST(attention_in_a_window,
              self_attended(g, kino_sequences(2, 7, 4), (kino_attention_args){.pairs = {2, .block = 1, .reach = 2}}))
GRADIENT_TEST(group_norm, kino_group_norm(learned(g, "x", ragged(g, 6)), "norm", 2))
GRADIENT_TEST(resize_linearly, kino_resize_time(packed(g), kino_with_length(ragged(g, 2), 5, 2), KINO_LINEAR))
GRADIENT_TEST(resize_to_nearest, kino_resize_time(packed(g), kino_with_length(ragged(g, 2), 5, 2), KINO_NEAREST_STEP))
GRADIENT_TEST(join_items, pyramid(packed(g)))
GRADIENT_TEST(items_like, kino_items_like(pyramid(packed(g)), 4, ragged(g, 2)))
GRADIENT_TEST(dropped_strided_branch, strided_block(g))
GRADIENT_TEST(minimum, kino_minimum(x(g), y(g)))
GRADIENT_TEST(magnitude, kino_abs(x(g)))
GRADIENT_TEST(elu, kino_elu(x(g)))
GRADIENT_TEST(gelu, kino_gelu(x(g)))
GRADIENT_TEST(quick_gelu, kino_quick_gelu(x(g)))
GRADIENT_TEST(max_pool_padded, kino_max_pool(image(g), .size = 3, .stride = 1, .padding = 1))
GRADIENT_TEST(max_pool_rounded_up, kino_max_pool(image(g), .size = 3, .stride = 2, .round_up = true))
GRADIENT_TEST(attention_causal, self_attended(g, ragged(g, 4), (kino_attention_args){.pairs.heads = 2, .causal = true}))
GRADIENT_TEST(hyperbolic_tangent, kino_tanh(x(g)))
GRADIENT_TEST(softmax, kino_softmax(x(g), .parts = 2, .scale = 0.7F))
GRADIENT_TEST(layer_norm, kino_layer_norm(x(g), "norm"))
GRADIENT_TEST(std_norm, kino_std_norm(x(g), "norm"))
GRADIENT_TEST(unit_rows, kino_unit_rows(x(g), 1e-8F))
GRADIENT_TEST(attention_in_heads,
              self_attended(g, ragged(g, 4), (kino_attention_args){.pairs.heads = 2, .dropout = 0.3F}))
GRADIENT_TEST(attention_by_columns, self_attended(g, ragged(g, 3), (kino_attention_args){.by_columns = true}))
GRADIENT_TEST(attention_in_a_band,
              self_attended(g, kino_sequences(2, 7, 2), (kino_attention_args){.pairs = {.block = 2, .reach = 1}}))
GRADIENT_TEST(attention_across,
              attended(g, kino_with_length(ragged(g, 2), 2, 2), ragged(g, 2), (kino_attention_args){0}))
GRADIENT_TEST(pool, attentive_pool(g))
GRADIENT_TEST(join_columns, kino_join_columns(x(g), clips(g, "y", 1)))
GRADIENT_TEST(join_rows, kino_join_rows(packed(g), words(g)))
GRADIENT_TEST(fit_rows, kino_fit_rows(packed(g), kino_with_length(ragged(g, 2), 1, 2), KINO_FROM_END))
GRADIENT_TEST(take_packed, kino_take(packed(g), kino_integer_constant(g, kino_matrix(4, 1), (int[]){2, 1, 0, 2})))
GRADIENT_TEST(gather, kino_gather(packed(g), kino_integer_constant(g, kino_sequences(2, 2, 1), (int[]){4, -1, 0, 4})))
GRADIENT_TEST(convolve_strided, kino_convolve(image(g), matrix(g, 18, 3), .size = 3, .stride = 2))
GRADIENT_TEST(binary_cross_entropy, kino_binary_cross_entropy(x(g), kino_sigmoid(y(g))))
GRADIENT_TEST(add, kino_add(x(g), y(g)))
GRADIENT_TEST(subtract, kino_subtract(x(g), y(g)))
GRADIENT_TEST(multiply, kino_multiply(x(g), y(g)))
GRADIENT_TEST(divide, kino_divide(x(g), y(g)))
GRADIENT_TEST(maximum, kino_maximum(x(g), y(g)))
GRADIENT_TEST(where, kino_where(kino_above(constant_of(g, kino_sequences(2, 3, 1), "c"), 0), x(g), matrix(g, 1, 4)))
GRADIENT_TEST(broadcast_scalar, kino_multiply(matrix(g, 1, 1), x(g)))
GRADIENT_TEST(broadcast_row, kino_divide(x(g), matrix(g, 1, 4)))
GRADIENT_TEST(broadcast_item, kino_multiply(x(g), matrix(g, 2, 4)))
GRADIENT_TEST(broadcast_column_and_row, kino_subtract(clips(g, "x", 1), matrix(g, 1, 4)))
GRADIENT_TEST(broadcast_packed, kino_multiply(packed(g), learned(g, "m", kino_with_length(ragged(g, 2), 1, 2))))
GRADIENT_TEST(affine, kino_one_minus(kino_plus(kino_scale(x(g), 3), 2)))
GRADIENT_TEST(at_least, kino_at_least(x(g), 0.1F))
GRADIENT_TEST(clamp, kino_clamp(x(g), -0.1F, 2))
GRADIENT_TEST(power, kino_power(positive(g), 1.5F))
GRADIENT_TEST(softplus, kino_softplus(x(g)))
GRADIENT_TEST(log_softmax, kino_log_softmax(x(g)))
GRADIENT_TEST(shift_time, kino_shift_time(packed(g), -1))
GRADIENT_TEST(roll_time, kino_roll_time(packed(g), 4))
GRADIENT_TEST(reverse_time, kino_reverse_time(packed(g)))
GRADIENT_TEST(rows_at, kino_rows_at(x(g), kino_constant(g, kino_sequences(2, 2, 1), (float[]){2, 2, 3, 0})))
GRADIENT_TEST(square, kino_square(x(g)))
GRADIENT_TEST(root, kino_sqrt(positive(g)))
GRADIENT_TEST(exponential, kino_exp(x(g)))
GRADIENT_TEST(logarithm, kino_log(positive(g)))
GRADIENT_TEST(relu, kino_relu(x(g)))
GRADIENT_TEST(sigmoid, kino_sigmoid(x(g)))
GRADIENT_TEST(reuse, used_twice(g))
GRADIENT_TEST(sum, kino_sum(x(g)))
GRADIENT_TEST(sum_of_squares, kino_sum_of_squares(x(g)))
GRADIENT_TEST(sum_packed, pooled(kino_sum_to, packed(g), 2))
GRADIENT_TEST(mean_packed, pooled(kino_mean_to, packed(g), 1))
GRADIENT_TEST(mean_selected, kino_mean(some_of(x(g))))
GRADIENT_TEST(max, pooled(kino_max_to, x(g), 4))
GRADIENT_TEST(matmul, kino_matmul(x(g), matrix(g, 4, 5)))
GRADIENT_TEST(matmul_first_transposed, kino_matmul(x(g), clips(g, "y", 5), .transpose_a = true))
GRADIENT_TEST(matmul_second_transposed,
              kino_matmul(packed(g), learned(g, "y", kino_sequences(2, 3, 2)), .transpose_b = true))
GRADIENT_TEST(convolve_time, kino_convolve(x(g), matrix(g, 6, 6), .size = 3, .groups = 2))
GRADIENT_TEST(convolve_packed, kino_convolve(packed(g), matrix(g, 10, 3), .size = 5))
GRADIENT_TEST(convolve_triangle, kino_convolve(triangle(g), matrix(g, 18, 3), .size = 3))
GRADIENT_TEST(sample, sampled(g))
GRADIENT_TEST(reshape, kino_exp(kino_reshape(x(g), 6)))
GRADIENT_TEST(columns, kino_columns(x(g), 1, 2))
GRADIENT_TEST(take_selected, some_of(x(g)))
GRADIENT_TEST(take_repeated, kino_take(x(g), kino_integer_constant(g, kino_matrix(3, 1), (int[]){1, 0, 1})))
GRADIENT_TEST(dropout, kino_dropout(x(g), 0.4F))
GRADIENT_TEST(channel_dropout, kino_channel_dropout(x(g), 0.4F))
GRADIENT_TEST(linear_layer, kino_linear(x(g), "layer", .out = 3))
GRADIENT_TEST(conv_layer, kino_conv(triangle(g), "layer", .out = 2, .size = 3))
GRADIENT_TEST(boundary_matching,
              kino_mirror_map(kino_boundary_matching(clips(g, "x", 2), "layer", .out = 2, .durations = 2, .bins = 3,
                                                     .samples_per_bin = 2, .convolutions = 1)))
GRADIENT_TEST(balanced_log_loss,
              kino_balanced_log_loss(kino_sigmoid(x(g)), kino_above(constant_of(g, kino_sequences(2, 3, 4), "c"), 0.4F),
                                     2))
GRADIENT_TEST(twin, twinned(g))
GRADIENT_TEST(cross_entropy,
              kino_cross_entropy(matrix(g, 3, 4), kino_constant(g, kino_matrix(3, 1), (float[]){3, 0, 1})))

/* The slope is 2 x, but the gradient sees only one of the factors. */
static kino_tensor *half_detached(kino_graph *g, void *context __attribute__((unused)))
{
    kino_tensor *w = kino_parameter(g, "w", .dims = {1, 1}, .init.center = 3);
    return kino_multiply(kino_multiply(w, kino_detach(w)), kino_input(g, "in", kino_matrix(1, 1)));
}

static void fill_one(kino_batch *batch, void *context __attribute__((unused))) { *kino_batch_floats(batch, "in") = 1; }

static kino_tensor *cut_off(kino_graph *g, void *context __attribute__((unused)))
{
    return kino_add(x(g), kino_detach(y(g)));
}

TEST(the_check_names_a_wrong_gradient)
{
    assert_fails(kino_check_gradients(&err, .record = half_detached, .fill = fill_one), "w: value 0 has the gradient");
    assert_fails(kino_check_gradients(&err, .record = cut_off), "y: no gradient reaches it");
}

RUN_TESTS(CASE(sine), CASE(cosine), CASE(prelu), CASE(sinusoids), CASE(convolve_strided_in_time),
          CASE(convolve_dilated), CASE(convolve_depthwise), CASE(max_pool_in_time), CASE(mean_pool_in_time),
          CASE(mean_pool), CASE(attention_in_a_window), CASE(group_norm), CASE(resize_linearly),
          CASE(resize_to_nearest), CASE(join_items), CASE(items_like), CASE(dropped_strided_branch), CASE(minimum),
          CASE(magnitude), CASE(elu), CASE(gelu), CASE(quick_gelu), CASE(max_pool_padded), CASE(max_pool_rounded_up),
          CASE(attention_causal), CASE(hyperbolic_tangent), CASE(softmax), CASE(layer_norm), CASE(std_norm),
          CASE(unit_rows), CASE(attention_in_heads), CASE(attention_by_columns), CASE(attention_in_a_band),
          CASE(attention_across), CASE(pool), CASE(join_columns), CASE(join_rows), CASE(fit_rows), CASE(take_packed),
          CASE(gather), CASE(convolve_strided), CASE(binary_cross_entropy), CASE(add), CASE(subtract), CASE(multiply),
          CASE(divide), CASE(maximum), CASE(where), CASE(broadcast_scalar), CASE(broadcast_row), CASE(broadcast_item),
          CASE(broadcast_column_and_row), CASE(broadcast_packed), CASE(affine), CASE(at_least), CASE(clamp),
          CASE(power), CASE(softplus), CASE(log_softmax), CASE(shift_time), CASE(roll_time), CASE(reverse_time),
          CASE(rows_at), CASE(square), CASE(root), CASE(exponential), CASE(logarithm), CASE(relu), CASE(sigmoid),
          CASE(reuse), CASE(sum), CASE(sum_of_squares), CASE(sum_packed), CASE(mean_packed), CASE(mean_selected),
          CASE(max), CASE(matmul), CASE(matmul_first_transposed), CASE(matmul_second_transposed), CASE(convolve_time),
          CASE(convolve_packed), CASE(convolve_triangle), CASE(sample), CASE(reshape), CASE(columns),
          CASE(take_selected), CASE(take_repeated), CASE(dropout), CASE(channel_dropout), CASE(linear_layer),
          CASE(conv_layer), CASE(boundary_matching), CASE(balanced_log_loss), CASE(twin), CASE(cross_entropy),
          CASE(the_check_names_a_wrong_gradient))
