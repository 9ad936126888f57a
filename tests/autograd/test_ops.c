/* The ops' values, on cases small enough to work out on paper. */
#include "kino/layers.h"
#include "support/graphs.h"

#include <math.h>

static kino_graph *g;
static kino_graph *fresh(void) { return g = new_graph(kino_widest_isa()); }

/* Two videos of two rows: 1 2 / 3 4 and 5 6 / 7 8. */
static kino_tensor *counting(void)
{
    return kino_constant(fresh(), kino_sequences(2, 2, 2), (float[]){1, 2, 3, 4, 5, 6, 7, 8});
}
static kino_tensor *small(int rows, int width)
{
    return kino_constant(g, kino_matrix(rows, width), (float[]){10, 20, 30, 40});
}

/* Videos of 1 2, nothing, and 3 4 5. The last two rows are not in use. */
static kino_tensor *packed(void)
{
    const kino_shape shape = ragged(fresh(), 1);
    return kino_constant(g, shape, (float[]){1, 2, 3, 4, 5, NAN, NAN});
}

TEST(operands_broadcast_by_row_item_and_column)
{
    kino_tensor *x = counting();
    const result *r =
        compute(false, (kino_tensor *[]){kino_add(x, small(1, 2)), kino_add(small(2, 1), x), kino_add(x, small(2, 2)),
                                         kino_add(x, kino_columns(x, 1, 1)), NULL});
    assert_exactly(r[0], 11, 22, 13, 24, 15, 26, 17, 28);
    assert_exactly(r[1], 11, 12, 13, 14, 25, 26, 27, 28);
    assert_exactly(r[2], 11, 22, 13, 24, 35, 46, 37, 48);
    assert_exactly(r[3], 3, 4, 7, 8, 11, 12, 15, 16);
}

TEST(reductions_fold_rows_items_or_all)
{
    kino_tensor *x = counting();
    const result *r =
        compute(false, (kino_tensor *[]){kino_sum_to(x, kino_per_row(x)), kino_sum_to(x, kino_matrix(2, 2)),
                                         kino_max_to(x, kino_per_item(x)), kino_mean_to(x, kino_matrix(1, 2)),
                                         kino_mean(x), kino_sum_of_squares(x), NULL});
    assert_exactly(r[0], 3, 7, 11, 15);
    assert_exactly(r[1], 4, 6, 12, 14);
    assert_exactly(r[2], 4, 8);
    assert_exactly(r[3], 4, 5);
    assert_exactly(r[4], 4.5);
    assert_exactly(r[5], 204);
}

TEST(packed_videos_stay_apart_and_spare_rows_are_never_read)
{
    kino_tensor *x = packed(), *means = kino_mean_to(x, kino_per_item(x));
    kino_tensor *filter = kino_constant(g, kino_matrix(3, 1), (float[]){100, 10, 1});
    const result *r = compute(false, (kino_tensor *[]){means, kino_subtract(x, means), kino_mean(x),
                                                       kino_convolve(x, filter, .size = 3),
                                                       kino_matmul(x, x, .transpose_a = true), NULL});
    assert_exactly(r[0], 1.5, 0, 4);
    assert_exactly(r[1], -0.5, 0.5, -1, 0, 1);
    assert_exactly(r[2], 3);
    assert_exactly(r[3], 12, 120, 34, 345, 450);
    assert_exactly(r[4], 55);
}

TEST(rows_join_part_and_gather_inside_items)
{
    kino_tensor *x = packed(), *tags = kino_constant(g, kino_per_item(x), (float[]){10, 20, 30, NAN});
    kino_tensor *joined = kino_join_rows(x, tags),
                *long_ones = kino_select(kino_above(kino_sum_to(x, kino_per_item(x)), 5));
    kino_tensor *rows = kino_integer_constant(g, kino_matrix(3, 1), (int[]){4, -1, 0});
    const result *r =
        compute(false, (kino_tensor *[]){joined, kino_fit_rows(joined, kino_per_item(x), KINO_FROM_END),
                                         kino_fit_rows(x, kino_with_length(kino_shape_of(x), 2, 1), KINO_FROM_START),
                                         kino_add(kino_take(x, long_ones), kino_take(kino_square(x), long_ones)),
                                         kino_join_columns(kino_gather(x, rows), kino_gather(joined, rows)), NULL});
    assert_exactly(r[0], 1, 2, 10, 20, 3, 4, 5, 30);
    assert_exactly(r[1], 10, 20, 30);
    assert_exactly(r[2], 1, 2, 0, 0, 3, 4);
    assert_exactly(r[3], 12, 20, 30);
    assert_exactly(r[4], 5, 3, 0, 0, 1, 1);
}

TEST(a_query_meets_the_keys_of_its_item_or_of_its_band)
{
    const double none = KINO_NO_SCORE;
    kino_tensor *x = packed();
    const kino_pairing all = {0}, band = {.block = 1, .reach = 1};
    kino_tensor *scores = kino_pair_scores(x, x, all), *near = kino_pair_scores(x, x, band);
    const result *r = compute(false, (kino_tensor *[]){near, kino_relu(near), kino_mix(scores, x, all),
                                                       kino_mix_transposed(near, x, kino_shape_of(x), band),
                                                       kino_columns(kino_softmax(scores, .scale = 2), 0, 1), NULL});
    assert_near(r[0].values[0], none, 0);
    assert_exactly(r[1], 0, 1, 2, 2, 4, 0, 0, 9, 12, 12, 16, 20, 20, 25, 0);
    assert_exactly(r[2], 5, 10, 150, 200, 250);
    assert_exactly(r[3], 5, 10, 75, 200, 205);
    assert_exactly(r[4], 1 / (1 + exp(2)), 1 / (1 + exp(4)), 1 / (1 + exp(6) + exp(12)), 1 / (1 + exp(8) + exp(16)), 0);
}

TEST(norms_and_activations_have_their_values)
{
    kino_tensor *x = kino_constant(fresh(), kino_matrix(1, 3), (float[]){-1, 1e-3F, 4});
    kino_tensor *row = kino_constant(g, kino_matrix(2, 3), (float[]){1, 2, 3, 5, 5, 5});
    const result *r =
        compute(false, (kino_tensor *[]){kino_tanh(x), kino_elu(x), kino_gelu(x), kino_normalize(row, .eps = 1.0F / 3),
                                         kino_normalize(row, .eps = 1, .by_deviation = true), NULL});
    assert_exactly(r[0], tanh(-1), tanh(1e-3), tanh(4));
    assert_near(r[0].values[1] / tanh(1e-3), 1, 3e-7);
    assert_exactly(r[1], expm1(-1), 1e-3, 4);
    assert_exactly(r[2], -erfc(M_SQRT1_2) / 2, 1e-3 * erfc(-1e-3 * M_SQRT1_2) / 2, 4 * erfc(-4 * M_SQRT1_2) / 2);
    assert_exactly(r[3], -1, 0, 1, 0, 0, 0);
    assert_exactly(r[4], -0.5, 0, 0.5, 0, 0, 0);
}

TEST(a_stride_keeps_every_other_cell_of_the_whole_convolution)
{
    kino_tensor *x = constant_of(fresh(), kino_with_grid(kino_matrix(1, 1), kino_grid_whole(arena, 3, 4), 1), "x");
    kino_tensor *filter = constant_of(g, kino_matrix(9, 1), "filter");
    const result *r = compute(false, (kino_tensor *[]){kino_convolve(x, filter, .size = 3),
                                                       kino_convolve(x, filter, .size = 3, .stride = 2), NULL});
    assert_exactly(r[1], r[0].values[0], r[0].values[2], r[0].values[8], r[0].values[10]);
}

static void last_rows(void *context __attribute__((unused)), const kino_host_input *inputs, void *out)
{
    for (int item = 0; item < inputs->items; item++)
        ((int *)out)[item] = inputs->starts[item + 1] - 1 - (((const float *)inputs->values)[0] == 2);
}

TEST(a_host_op_runs_between_what_it_reads_and_what_reads_it)
{
    kino_tensor *x = kino_scale(packed(), 2);
    kino_tensor *rows = kino_on_host(kino_per_item(x), .compute = last_rows, .inputs = {x}, .integers = true);
    assert_exactly(value_of(kino_gather(x, rows)), 2, 2, 8);
}

TEST(one_plan_serves_batches_of_any_lengths)
{
    fresh();
    kino_tensor *x = kino_input(g, "x", kino_counted(g, "videos", kino_packed(g, "offsets", 3, 4, 4, 1)));
    kino_tensor *sums = kino_output(kino_sum_to(x, kino_per_item(x)), "sums");
    kino_plan *plan = kino_compile(g, &err);
    kino_batch *batch = kino_batch_new(g, arena);
    for (int i = 0; i < 4; i++)
        kino_batch_floats(batch, "x")[i] = (float)(1 << i);
    for (int cut = 0; cut <= 4; cut++) {
        *kino_batch_integers(batch, "videos") = 2;
        kino_batch_integers(batch, "offsets")[1] = cut;
        kino_batch_integers(batch, "offsets")[2] = 4;
        kino_run(plan, batch, 0);
        result got = {.width = 1};
        got.values = kino_read(plan, sums, &got.rows);
        assert_exactly(got, (1 << cut) - 1, 16 - (1 << cut));
    }
}

TEST(an_empty_selection_gives_zero_loss_and_zero_gradients)
{
    kino_tensor *x = counting(), *filter = learned(g, "filter", kino_matrix(6, 2)),
                *matrix = learned(g, "matrix", kino_matrix(2, 1));
    kino_tensor *none = kino_take(x, kino_select(kino_above(kino_max_to(x, kino_per_item(x)), 9)));
    kino_tensor *loss = kino_mean(kino_matmul(kino_convolve(none, filter, .size = 3), matrix));
    kino_backward(loss);
    const result *r = compute(false, (kino_tensor *[]){none, loss, kino_gradient(filter), kino_gradient(matrix), NULL});
    assert_int_equal(r[0].rows, 0);
    assert_exactly(r[1], 0);
    assert_values(r[2], (double[12]){0}, 12, 0);
    assert_exactly(r[3], 0, 0);
}

TEST(dropout_keeps_its_share_and_changes_with_the_step)
{
    enum { COUNT = 100000 };
    kino_tensor *ones = kino_full(fresh(), kino_matrix(COUNT, 1), 1);
    kino_tensor *a = kino_dropout(ones, 0.25F), *b = kino_dropout(ones, 0.25F);
    kino_tensor *mean = kino_output(kino_mean(a), "mean"), *both = kino_output(kino_mean(kino_multiply(a, b)), "both");
    kino_plan *plan = kino_compile(g, &err);
    float means[3];
    for (int i = 0; i < 3; i++) {
        kino_run(plan, kino_batch_new(g, arena), i % 2);
        means[i] = *kino_read(plan, mean, NULL);
        assert_near(means[i], 1, 0.01);
        assert_near(*kino_read(plan, both, NULL), 1, 0.015); /* 4 / 3 if the two masks were one */
    }
    assert_true(means[0] != means[1] && means[0] == means[2]);

    kino_tensor *x =
        kino_scalar(kino_graph_new(arena, kino_weights_new(arena, kino_cpu(KINO_BASELINE), 0), KINO_INFERENCE), 1);
    assert_ptr_equal(kino_dropout(x, 0.5F), x);
}

TEST(detach_stops_the_gradient)
{
    kino_tensor *x = learned(fresh(), "x", kino_matrix(1, 1));
    kino_backward(kino_multiply(x, kino_detach(x)));
    const result *r = compute(false, (kino_tensor *[]){x, kino_gradient(x), NULL});
    assert_exactly(r[1], r[0].values[0]);
}

TEST(each_backward_gives_the_gradient_of_its_own_loss)
{
    kino_tensor *w = kino_parameter(fresh(), "w", .dims = {1, 1}, .init.center = 1);
    kino_tensor *v = kino_parameter(g, "v", .dims = {1, 1}, .init.center = 2);
    kino_tensor *shared = kino_square(w), *loss = kino_scale(shared, 3), *other = kino_multiply(shared, v);
    kino_backward(loss);
    kino_tensor *first = kino_gradient(w);
    kino_backward(loss);
    kino_tensor *again = kino_gradient(w);
    assert_int_equal(kino_backward(other).count, 2);
    kino_tensor *of_other = kino_gradient(w);
    assert_int_equal(kino_backward(loss).count, 1);
    assert_null(kino_gradient(v));
    const result *r = compute(false, (kino_tensor *[]){first, again, of_other, kino_gradient(w), NULL});
    assert_exactly(r[0], 6);
    assert_exactly(r[1], 6);
    assert_exactly(r[2], 4);
    assert_exactly(r[3], 6);
}

/* A tanh's gradient is an op that has none, so the second-order term would be lost unseen. */
TEST(a_loss_may_use_a_gradient_only_as_a_constant)
{
    for (int detached = 0; detached < 2; detached++) {
        kino_tensor *w = kino_parameter(fresh(), "w", .dims = {1, 1});
        kino_backward(kino_tanh(w));
        kino_backward(kino_multiply(w, detached ? kino_detach(kino_gradient(w)) : kino_gradient(w)));
        if (detached)
            assert_exactly(value_of(kino_gradient(w)), 1);
        else
            assert_fails(kino_compile(g, &err), "the loss depends on a gradient");
    }
}

TEST(moves_along_time_stay_inside_packed_items)
{
    kino_tensor *x = packed();
    kino_tensor *places = kino_constant(g, kino_shape_of(x), (float[]){1, 2, NAN, 2, -1, 0, 0});
    const result *r =
        compute(false, (kino_tensor *[]){kino_shift_time(x, 1), kino_shift_time(x, -2), kino_roll_time(x, 7),
                                         kino_roll_time(x, -4), kino_reverse_time(x), kino_rows_at(x, places),
                                         kino_item_lengths(g, kino_shape_of(x)), NULL});
    assert_exactly(r[0], 2, 0, 4, 5, 0);
    assert_exactly(r[1], 0, 0, 0, 0, 3);
    assert_exactly(r[2], 2, 1, 4, 5, 3);
    assert_exactly(r[3], 1, 2, 5, 3, 4);
    assert_exactly(r[4], 2, 1, 5, 4, 3);
    assert_exactly(r[5], 2, 0, 0, 5, 0);
    assert_exactly(r[6], 2, 0, 3);

    assert_exactly(value_of(kino_shift_time(packed(), -1)), 0, 1, 0, 3, 4);

    kino_flatten(packed());
    assert_fails(kino_compile(g, &err), "its items differ in length");
}

TEST(whatever_halves_an_item_gives_one_shape)
{
    kino_tensor *x = packed(), *filter = kino_constant(g, kino_matrix(3, 1), (float[]){100, 10, 1});
    kino_tensor *strided = kino_convolve(x, filter, .size = 3, .stride = 2);
    kino_tensor *largest = kino_max_pool(kino_scale(x, -1), .size = 3, .stride = 2, .padding = 1);
    kino_tensor *places = kino_row_places(g, kino_strided(x, 2));
    const result *r = compute(false, (kino_tensor *[]){strided, largest, kino_add(kino_add(strided, largest), places),
                                                       kino_convolve(x, filter, .size = 3, .dilation = 2),
                                                       kino_mean_pool(x, .size = 2, .round_up = true),
                                                       kino_mean_pool(x, .size = 3), NULL});
    assert_exactly(r[0], 12, 34, 450);
    assert_exactly(r[1], -1, -3, -4);
    assert_exactly(r[2], 11, 31, 447);
    assert_exactly(r[3], 10, 20, 35, 40, 350);
    assert_exactly(r[4], 1.5, 3.5, 5);
    assert_exactly(r[5], 4);
}

TEST(lengths_that_are_data_are_cut_to_the_capacities)
{
    kino_tensor *lengths = kino_constant(fresh(), kino_matrix(6, 1), (float[]){2, -1, NAN, 1e30F, 3, 3});
    const kino_shape shape = kino_with_lengths(lengths, 7, 3, 1);
    const result *r = compute(false, (kino_tensor *[]){kino_item_lengths(g, shape), kino_row_places(g, shape), NULL});
    assert_exactly(r[0], 2, 0, 0, 3, 2, 0);
    assert_exactly(r[1], 0, 1, 0, 1, 2, 0, 1);
}

TEST(joined_items_keep_their_numbers_whatever_is_in_use)
{
    kino_tensor *x = packed(), *levels[] = {x, kino_max_pool(x, .size = 3, .stride = 2, .padding = 1)};
    kino_tensor *joined = kino_join_items(g, (kino_tensors){levels, 2, 2}), *matrices[] = {small(1, 2), small(2, 2)};
    kino_tensor *stacked = kino_join_items(g, (kino_tensors){matrices, 2, 2});
    const result *r =
        compute(false, (kino_tensor *[]){joined, kino_item_lengths(g, kino_shape_of(joined)),
                                         kino_add(kino_items_like(joined, 4, kino_shape_of(levels[1])), levels[1]),
                                         kino_matmul(small(1, 3), stacked), NULL});
    assert_exactly(r[0], 1, 2, 3, 4, 5, 2, 4, 5);
    assert_exactly(r[1], 2, 0, 3, 0, 1, 0, 2, 0);
    assert_exactly(r[2], 4, 8, 10);
    assert_exactly(r[3], 1200, 1800);
}

TEST(the_first_error_is_kept_and_names_its_place)
{
    kino_tensor *x = kino_name(counting(), "frames");
    kino_tensor *wrong = kino_matmul(x, small(1, 3));
    kino_backward(kino_sum(kino_relu(kino_add(kino_columns(wrong, 5, 5), x))));
    assert_fails(kino_compile(g, &err), "frames: cannot multiply [2 x 2, 2] by [1, 3]");

    x = counting();
    kino_add(x, small(3, 1));
    assert_fails(kino_compile(g, &err), "add cannot broadcast [3, 1] to [2 x 2, 2]");
}

TEST(composed_ops_hold_at_their_extremes)
{
    assert_exactly(value_of(kino_clamp(counting(), 2, 6.5F)), 2, 2, 3, 4, 5, 6, 6.5, 6.5);
    assert_exactly(value_of(kino_power(kino_constant(fresh(), kino_matrix(1, 3), (float[]){0, 4, 1}), 1.5F)), 0, 8, 1);
    assert_exactly(value_of(kino_softplus(kino_scalar(fresh(), 0))), M_LN2);
    assert_exactly(value_of(kino_softplus(kino_constant(fresh(), kino_matrix(1, 2), (float[]){-200, 200}))), 0, 200);
    assert_exactly(value_of(kino_log_softmax(kino_constant(fresh(), kino_matrix(2, 2), (float[]){500, 500, 0, 200}))),
                   -M_LN2, -M_LN2, -200, 0);
}

RUN_TESTS(CASE(whatever_halves_an_item_gives_one_shape), CASE(lengths_that_are_data_are_cut_to_the_capacities),
          CASE(joined_items_keep_their_numbers_whatever_is_in_use), CASE(composed_ops_hold_at_their_extremes),
          CASE(operands_broadcast_by_row_item_and_column), CASE(reductions_fold_rows_items_or_all),
          CASE(packed_videos_stay_apart_and_spare_rows_are_never_read), CASE(rows_join_part_and_gather_inside_items),
          CASE(a_query_meets_the_keys_of_its_item_or_of_its_band), CASE(norms_and_activations_have_their_values),
          CASE(a_stride_keeps_every_other_cell_of_the_whole_convolution),
          CASE(a_host_op_runs_between_what_it_reads_and_what_reads_it), CASE(one_plan_serves_batches_of_any_lengths),
          CASE(an_empty_selection_gives_zero_loss_and_zero_gradients),
          CASE(dropout_keeps_its_share_and_changes_with_the_step), CASE(detach_stops_the_gradient),
          CASE(each_backward_gives_the_gradient_of_its_own_loss), CASE(a_loss_may_use_a_gradient_only_as_a_constant),
          CASE(moves_along_time_stay_inside_packed_items), CASE(the_first_error_is_kept_and_names_its_place))
