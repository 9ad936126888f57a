/* The packed recurrence against the plain one: a video at a time, with one convolution of [x, h]. */
#include "support/graphs.h"

#include "autograd/plan.h"
#include "autograd/recurrence.h"
#include "kino/layers.h"

#include <math.h>
#include <string.h>

enum { VIDEOS = 3, STEPS = 5, FRAMES = 7, HEIGHT = 2, WIDTH = 3, CELLS = HEIGHT * WIDTH, IN = 2, HIDDEN = 3 };
static const int lengths[VIDEOS] = {2, 1, 4};

static kino_shape images(kino_shape items, int channels)
{
    return kino_with_grid(items, kino_grid_whole(arena, HEIGHT, WIDTH), channels);
}

static kino_lstm_state first_state(kino_graph *graph)
{
    const kino_shape shape = images(kino_matrix(VIDEOS, 1), HIDDEN);
    return (kino_lstm_state){learned(graph, "h", shape), learned(graph, "c", shape)};
}

/* Depends on every frame's h and on each video's last c. */
static kino_tensor *packed_loss(kino_graph *graph, bool from_state)
{
    const kino_recurrence recurrence = kino_recurrence_inputs(graph, VIDEOS, STEPS);
    kino_tensor *x = kino_take(learned(graph, "x", images(kino_matrix(FRAMES, 1), IN)),
                               kino_integer_input(graph, "order", recurrence.frames));
    const kino_lstm_state first = from_state ? first_state(graph) : (kino_lstm_state){0};
    const kino_lstm_state states = kino_conv_lstm(x, &recurrence, "conv", .hidden = HIDDEN, .size = 3, .first = first);
    return kino_add(kino_sum_of_squares(states.h), kino_sum(kino_last_state(states, &recurrence).c));
}

static kino_lstm_state plain_step(kino_tensor *x, kino_lstm_state state)
{
    kino_tensor *gates = kino_conv(kino_join_columns(x, state.h), "conv", .out = 4 * HIDDEN, .size = 3), *gate[4];
    for (int i = 0; i < 4; i++)
        gate[i] = (i < 3 ? kino_sigmoid : kino_tanh)(kino_columns(gates, i * HIDDEN, HIDDEN));
    kino_tensor *c = kino_add(kino_multiply(gate[1], state.c), kino_multiply(gate[0], gate[3]));
    return (kino_lstm_state){kino_multiply(gate[2], kino_tanh(c)), c};
}

static kino_tensor *plain_loss(kino_graph *graph, bool from_state)
{
    kino_tensor *x = learned(graph, "x", images(kino_matrix(FRAMES, 1), IN)), *loss = kino_scalar(graph, 0);
    kino_tensor *zeros = kino_full(graph, images(kino_matrix(VIDEOS, 1), HIDDEN), 0);
    const kino_lstm_state first = from_state ? first_state(graph) : (kino_lstm_state){zeros, zeros};
    for (int video = 0, frame = 0; video < VIDEOS; video++) {
        kino_lstm_state state = {kino_items(first.h, video, 1), kino_items(first.c, video, 1)};
        for (int step = 0; step < lengths[video]; step++) {
            state = plain_step(kino_items(x, frame++, 1), state);
            loss = kino_add(loss, kino_sum_of_squares(state.h));
        }
        loss = kino_add(loss, kino_sum(state.c));
    }
    return loss;
}

/* The loss, and then every gradient. */
static kino_numbers loss_and_gradients(kino_tensor *loss)
{
    kino_graph *graph = kino_graph_of(loss);
    kino_output(loss, "loss");
    const kino_tensors parameters = kino_backward(loss);
    for (size_t i = 0; i < parameters.count; i++)
        kino_output(kino_gradient(parameters.items[i]), "gradient");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    if (kino_batch_integers(batch, "order")) {
        memcpy(kino_batch_integers(batch, "order"), (int[]){0, 1, 2, 3, 4, 5, 6}, FRAMES * sizeof(int));
        /* An earlier batch of other lengths must leave no trace. */
        kino_feed_recurrence((int[]){1, 5, 1}, VIDEOS, STEPS, batch);
        kino_run(plan, batch, 0);
        kino_feed_recurrence(lengths, VIDEOS, STEPS, batch);
    }
    kino_run(plan, batch, 0);
    kino_numbers all = {0};
    for (size_t i = 0; i < kino_outputs(graph).count; i++) {
        int rows;
        const float *values = kino_read(plan, kino_outputs(graph).items[i], &rows);
        for (int k = 0; k < rows * kino_width(kino_outputs(graph).items[i]); k++)
            KINO_PUSH(arena, &all, values[k]);
    }
    return all;
}

TEST(values_and_gradients_equal_the_plain_recurrence)
{
    for (int from_state = 0; from_state < 2; from_state++) {
        kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 3);
        const kino_numbers packed =
            loss_and_gradients(packed_loss(kino_graph_new(arena, weights, KINO_TRAINING), from_state));
        const kino_numbers plain =
            loss_and_gradients(plain_loss(kino_graph_new(arena, weights, KINO_TRAINING), from_state));
        assert_int_equal(packed.count, plain.count);
        for (size_t i = 0; i < KINO_MIN(packed.count, plain.count); i++)
            assert_near(packed.items[i], plain.items[i], 1e-5 * fmax(1, fabs(plain.items[i])));
    }
}

TEST(only_the_forget_gates_bias_starts_near_one)
{
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 3);
    packed_loss(kino_graph_new(arena, weights, KINO_TRAINING), false);
    const float *bias = kino_weights_get(weights, "conv.bias", arena);
    for (int i = 0; i < 4 * HIDDEN; i++) {
        assert_near(bias[i], i / HIDDEN == 1, 1 / sqrt(9 * (IN + HIDDEN)));
        assert_true(bias[i] != (float)(i / HIDDEN == 1));
    }
}

static kino_tensors overlapping_numbers(kino_graph *graph)
{
    kino_tensors numbers = {0};
    KINO_PUSH(arena, &numbers, kino_integer_constant(graph, kino_matrix(2, 1), (int[]){3, 0}));
    KINO_PUSH(arena, &numbers, kino_integer_constant(graph, kino_matrix(1, 1), (int[]){1}));
    KINO_PUSH(arena, &numbers, kino_integer_constant(graph, kino_matrix(1, 1), (int[]){3}));
    return numbers;
}

/* The whole has another reader, whose gradient is shared with a third tensor. */
static kino_tensor *split_and_merged(kino_graph *graph)
{
    const kino_tensors numbers = overlapping_numbers(graph);
    kino_tensor *x = learned(graph, "x", kino_sequences(4, 2, 3)), *y = learned(graph, "y", kino_shape_of(x));
    const kino_tensors parts = kino_split_items(x, numbers);
    parts.items[1] = kino_square(parts.items[1]);
    kino_tensor *merged = kino_merge_items(parts, numbers, kino_shape_of(x));
    return kino_multiply(merged, kino_add(x, y));
}

TEST(parts_add_up_at_their_numbers)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *x = kino_constant(graph, kino_matrix(4, 1), (float[]){1, 2, 3, 4});
    const kino_tensors numbers = overlapping_numbers(graph);
    assert_exactly(value_of(kino_merge_items(kino_split_items(x, numbers), numbers, kino_shape_of(x))), 1, 2, 0, 8);
    assert_gradients(split_and_merged);
}

TEST(pixels_and_flat_rows_have_pytorchs_order)
{
    kino_graph *graph = new_graph(kino_widest_isa());
    const kino_shape shape = kino_with_grid(kino_matrix(1, 1), kino_grid_whole(arena, 1, 2), 4);
    kino_tensor *x = kino_constant(graph, shape, (float[]){1, 2, 3, 4, 5, 6, 7, 8});
    const result *r = compute(false, (kino_tensor *[]){kino_pixel_shuffle(x, 2), kino_flatten(x), NULL});
    assert_exactly(r[0], 1, 2, 5, 6, 3, 4, 7, 8);
    assert_exactly(r[1], 1, 5, 2, 6, 3, 7, 4, 8);
}

RUN_TESTS(CASE(values_and_gradients_equal_the_plain_recurrence), CASE(only_the_forget_gates_bias_starts_near_one),
          CASE(parts_add_up_at_their_numbers), CASE(pixels_and_flat_rows_have_pytorchs_order))
