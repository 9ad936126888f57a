/* Fits a small network to a sine with the autograd.  cc fit.c $(pkg-config --cflags --libs kino) -o fit */
#include <kino/kino.h>
#include <math.h>

enum { POINTS = 64, STEPS = 1000 };

int main(void)
{
    KINO_SCOPED_ARENA(arena); /* owns everything below */
    kino_optimizer_config adam;
    kino_options_preset(kino_optimizer_options, false, &adam, &arena);

    /* Record one step: the model, its loss, the gradients and Adam. Parameters are made on first use. */
    kino_weights *weights = kino_weights_new(&arena, kino_cpu(kino_widest_isa()), 0);
    kino_graph *graph = kino_graph_new(&arena, weights, KINO_TRAINING);
    kino_tensor *x = kino_input(graph, "x", kino_matrix(POINTS, 1)), *y = kino_input(graph, "y", kino_shape_of(x));
    kino_tensor *guess = kino_linear(kino_tanh(kino_linear(x, "hidden", .out = 16)), "out", .out = 1);
    kino_tensor *loss = kino_output(kino_mean(kino_squared_error(guess, y)), "loss");
    kino_record_update(&adam, (kino_objective){.loss = loss}, NULL);

    kino_error err;
    kino_plan *plan = kino_compile(graph, &err); /* any mistake above is reported here */
    if (!plan) {
        fprintf(stderr, "fit: %s\n", err.message);
        return 1;
    }
    kino_batch *batch = kino_batch_new(graph, &arena);
    float *xs = kino_batch_floats(batch, "x"), *ys = kino_batch_floats(batch, "y");
    for (int i = 0; i < POINTS; i++) {
        xs[i] = 6.0F * (float)i / POINTS - 3;
        ys[i] = sinf(xs[i]);
    }
    for (int step = 0; step <= STEPS; step++) {
        kino_feed_update(&adam, step, 0.02 * (STEPS - step) / STEPS, batch);
        kino_run(plan, batch, step);
        if (step % 200 == 0)
            printf("step %4d  loss %.6f\n", step, *kino_read(plan, loss, NULL));
    }
    return 0;
}
