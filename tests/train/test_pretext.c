/* The pretext tasks can be solved, by a user's encoder, on ramps of several lengths. */
#include "support/graphs.h"

#include "models/inputs.h"
#include "train/pretext.h"

enum { ITEMS = 8, LONGEST = 12, STEPS = 300 };

static kino_tensor *encode(const kino_model_context *model __attribute__((unused)), kino_tensor *x)
{
    return kino_relu(kino_conv(x, "trunk", .out = 16, .size = 3));
}

/* The loss at the first step, and its mean over the last ten. */
static void train(kino_pretext_config cfg, double *first, double *last)
{
    static const float ramp[LONGEST] = {-3, -2.5F, -2, -1.5F, -1, -0.5F, 0, 0.5F, 1, 1.5F, 2, 2.5F};
    const kino_setup setup = {.model = &(const kino_model){.encode = encode}, .loop.epochs = 1, .pretext = cfg};
    const kino_model_context context = {.width = 1, .batch = {"", ITEMS, .steps = LONGEST}};
    kino_optimizer_config adam;
    kino_options_preset(kino_optimizer_options, false, &adam, arena);
    kino_graph *graph = kino_graph_new(arena, kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0), KINO_TRAINING);
    kino_tensor *loss = kino_output(kino_add_pretext_losses(&setup, &context, kino_scalar(graph, 0)), "loss");
    kino_record_update(&adam, (kino_objective){.loss = loss}, NULL);
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);

    kino_batch *batch = kino_batch_new(graph, arena);
    kino_item items[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        items[i] = (kino_item){.timeline.steps = LONGEST - i % 4, .features = ramp};
    *last = 0;
    for (int step = 0; step < STEPS; step++) {
        kino_fill_usual_inputs(&context, items, ITEMS, batch);
        kino_feed_update(&adam, step, 0.01, batch);
        kino_run(plan, batch, step);
        const double value = *kino_read(plan, loss, NULL);
        *first = step ? *first : value;
        *last += step >= STEPS - 10 ? value / 10 : 0;
    }
}

TEST(masked_steps_are_restored_and_swapped_halves_are_told)
{
    double first = 0, last;
    train((kino_pretext_config){.reconstruction = 1, .mask_rate = 0.2}, &first, &last);
    assert_true(last < 0.05 * first);
    train((kino_pretext_config){.order = 1}, &first, &last);
    assert_true(first > 0.5 && last < 0.02);
}

RUN_TESTS(CASE(masked_steps_are_restored_and_swapped_halves_are_told))
