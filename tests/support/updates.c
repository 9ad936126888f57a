/* A layer y = x w' with the loss |y|^2 learns for some steps, in the engine and in plain doubles. Its gradient is
 * larger than its factors, so the CPU forms it inside the update unless it is accumulated. */
#include "support/updates.h"

#include "autograd/update.h"
#include "support/graphs.h"

#include <math.h>
#include <string.h>

enum { IN = 21, OUT = 30, SIZE = IN * OUT, STEPS = 10 };
typedef enum { SGD, NESTEROV, ADAM } optimizer;
static const double LR = 0.02, MOMENTUM = 0.9, BETA2 = 0.99, EPS = 0.1, DECAY = 0.1, FACTOR = 0.5, BLEND = 0.25;

static kino_tensor *record_update(kino_graph *graph, optimizer kind, kino_tensor *w, kino_tensor *gradient)
{
    kino_tensor *mean = kino_companion(w, "mean.", true), *factor = kino_scalar(graph, FACTOR);
    if (kind != ADAM)
        return kino_sgd_update(w, gradient, mean,
                               (kino_sgd_args){MOMENTUM, DECAY, kind == NESTEROV, kino_scalar(graph, LR), factor});
    kino_tensor *rates = kino_constant(graph, kino_matrix(1, 3), (float[]){LR, 1, 1});
    return kino_adam_update(w, gradient, mean, kino_companion(w, "square.", true),
                            (kino_adam_args){MOMENTUM, BETA2, EPS, DECAY, .rates = rates, .factor = factor});
}

/* Returns the moving average of the weights. */
static kino_tensor *record_step(kino_graph *graph, optimizer kind, bool accumulates)
{
    kino_tensor *w = kino_parameter(graph, "w", .dims = {OUT, IN}, .init.values = random_floats("w", SIZE));
    kino_backward(kino_sum_of_squares(kino_matmul(kino_input(graph, "x", kino_matrix(1, IN)), w, .transpose_b = true)));
    kino_tensor *gradient = kino_gradient(w), *due = kino_input(graph, "due", kino_matrix(1, 1));
    kino_tensor *restart = kino_input(graph, "restart", kino_matrix(1, 1));
    if (accumulates) {
        kino_set_update_condition(graph, due);
        gradient = kino_accumulate_update(kino_companion(w, "sum.", true), gradient, restart);
    }
    kino_tensor *updated = record_update(graph, kind, w, gradient);
    return kino_output(kino_blend_update(kino_companion(w, "average.", true), updated, kino_scalar(graph, BLEND)),
                       "average");
}

typedef struct {
    double w[SIZE], sum[SIZE], mean[SIZE], square[SIZE], average[SIZE];
} plain_state;

static void add_plain_gradient(plain_state *state, const float *x)
{
    for (int row = 0; row < OUT; row++) {
        double y = 0;
        for (int i = 0; i < IN; i++)
            y += state->w[row * IN + i] * x[i];
        for (int i = 0; i < IN; i++)
            state->sum[row * IN + i] += 2 * y * x[i];
    }
}

static void plain_update(plain_state *state, optimizer kind)
{
    for (int i = 0; i < SIZE; i++) {
        const double g = FACTOR * state->sum[i] + DECAY * state->w[i];
        state->mean[i] = MOMENTUM * state->mean[i] + (kind == ADAM ? 1 - MOMENTUM : 1) * g;
        state->square[i] = BETA2 * state->square[i] + (1 - BETA2) * g * g;
        const double directions[] = {[SGD] = state->mean[i],
                                     [NESTEROV] = g + MOMENTUM * state->mean[i],
                                     [ADAM] = state->mean[i] / (sqrt(state->square[i]) + EPS)};
        state->w[i] -= LR * directions[kind];
        state->average[i] += BLEND * (state->w[i] - state->average[i]);
        state->sum[i] = 0;
    }
}

static void check_steps(const kino_device *device, optimizer kind, int every)
{
    kino_weights *weights = kino_weights_new(arena, device, 0);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_TRAINING);
    const kino_tensor *average = record_step(graph, kind, every > 1);
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    plain_state *state = KINO_NEW(arena, plain_state, 1);
    const float *first = random_floats("w", SIZE), *xs = random_floats("x", (size_t)STEPS * IN);
    for (int i = 0; i < SIZE; i++)
        state->w[i] = first[i];

    for (int step = 0; step < STEPS; step++) {
        const float *x = xs + (ptrdiff_t)step * IN;
        const bool due = (step + 1) % every == 0;
        memcpy(kino_batch_floats(batch, "x"), x, IN * sizeof *x);
        *kino_batch_floats(batch, "due") = due;
        *kino_batch_floats(batch, "restart") = step % every == 0;
        kino_run(plan, batch, step);
        add_plain_gradient(state, x);
        if (due)
            plain_update(state, kind);
        assert_values(((result){kino_weights_get(weights, "w", arena), OUT, IN}), state->w, SIZE, 2e-6);
        assert_values(((result){kino_read(plan, average, NULL), OUT, IN}), state->average, SIZE, 2e-6);
    }
}

void check_updates(const kino_device *device)
{
    for (optimizer kind = SGD; kind <= ADAM; kind++) {
        check_steps(device, kind, 1);
        check_steps(device, kind, 3);
    }
}
