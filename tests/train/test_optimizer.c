#include "support/graphs.h"

#include "kino/layers.h"
#include "train/optimizer.h"

#include <math.h>
#include <string.h>

static kino_optimizer_config defaults(void)
{
    kino_optimizer_config cfg;
    kino_options_preset(kino_optimizer_options, false, &cfg, arena);
    return cfg;
}

/* Five steps on sum(w^2), against the textbook's update in double. */
static void check_steps(kino_optimizer_config cfg)
{
    enum { SIZE = 37 };
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_TRAINING);
    kino_record_update(
        &cfg, (kino_objective){kino_sum_of_squares(kino_parameter(graph, "w", .dims = {SIZE}, .init.bound = 1)), true},
        NULL);
    kino_plan *plan = kino_compile(graph, &err);
    kino_batch *batch = kino_batch_new(graph, arena);
    const kino_weight *first = kino_weights_export(weights, arena).items;
    assert_string_equal(first[3].name, KINO_TEACHER "w");

    double w[SIZE], teacher[SIZE], m[SIZE] = {0}, v[SIZE] = {0};
    for (int i = 0; i < SIZE; i++) {
        w[i] = first[0].values[i];
        teacher[i] = first[3].values[i];
    }
    for (int t = 1; t <= 5; t++) {
        kino_feed_update(&cfg, t - 1, cfg.lr, batch);
        kino_run(plan, batch, t - 1);
        double norm = 0;
        for (int i = 0; i < SIZE; i++)
            norm = hypot(norm, 2 * w[i]);
        const double factor = cfg.clip_norm ? fmin(1, cfg.clip_norm / (norm + 1e-6)) : 1,
                     keep = fmin(t / (t + 20.0), cfg.ema_decay);
        for (int i = 0; i < SIZE; i++) {
            const double g = factor * 2 * w[i] + (cfg.optimizer == KINO_OPTIMIZER_ADAM ? cfg.weight_decay * w[i] : 0);
            m[i] = 0.9 * m[i] + 0.1 * g;
            v[i] = 0.999 * v[i] + 0.001 * g * g;
            w[i] *= cfg.optimizer == KINO_OPTIMIZER_ADAMW ? 1 - cfg.lr * cfg.weight_decay : 1;
            w[i] -= cfg.lr * m[i] / (1 - pow(0.9, t)) / (sqrt(v[i] / (1 - pow(0.999, t))) + cfg.eps);
            teacher[i] = keep * teacher[i] + (1 - keep) * w[i];
        }
    }
    const kino_weight *last = kino_weights_export(weights, arena).items;
    assert_values(((result){last[0].values, 1, SIZE}), w, SIZE, 1e-6);
    assert_values(((result){last[3].values, 1, SIZE}), teacher, SIZE, 1e-6);
}

TEST(adam_adamw_clipping_and_the_teacher_follow_their_formulas)
{
    kino_optimizer_config cfg = defaults();
    cfg.lr = 0.05;
    cfg.eps = 0.1; /* large, so that the gradient's scale shows */
    cfg.weight_decay = 0.3;
    cfg.ema_decay = 0.15;
    const double limits[] = {0, 0.5, 100};
    for (size_t i = 0; i < 2 * KINO_COUNT(limits); i++) {
        cfg.optimizer = i % 2 ? KINO_OPTIMIZER_ADAMW : KINO_OPTIMIZER_ADAM;
        cfg.clip_norm = limits[i / 2];
        check_steps(cfg);
    }
}

TEST(the_rate_drops_on_the_first_step_of_its_epoch)
{
    kino_optimizer_config cfg = defaults();
    cfg.lr_drops = (kino_numbers){(double[]){7, 9}, 2, 2};
    assert_near(kino_learning_rate(&cfg, 69, 10, 100), 1e-3, 1e-18);
    assert_near(kino_learning_rate(&cfg, 70, 10, 100), 1e-4, 1e-18);
    assert_near(kino_learning_rate(&cfg, 90, 10, 100), 1e-5, 1e-18);
}

TEST(a_cosine_follows_its_warmup)
{
    kino_optimizer_config cfg = defaults();
    cfg.schedule = KINO_SCHEDULE_COSINE;
    cfg.warmup_epochs = 2;
    assert_near(kino_learning_rate(&cfg, 0, 10, 100), 1e-3 / 20, 1e-18);
    assert_near(kino_learning_rate(&cfg, 20, 10, 100), 1e-3, 1e-18);
    assert_near(kino_learning_rate(&cfg, 60, 10, 100), 0.5e-3, 1e-18);
}

TEST(a_warmup_may_rise_once_an_epoch)
{
    kino_optimizer_config cfg = defaults();
    cfg.warmup_epochs = 4;
    cfg.warmup_by = KINO_WARMUP_BY_EPOCH;
    assert_near(kino_learning_rate(&cfg, 0, 10, 100), 0.25e-3, 1e-18);
    assert_near(kino_learning_rate(&cfg, 19, 10, 100), 0.5e-3, 1e-18);
    assert_near(kino_learning_rate(&cfg, 30, 10, 100), 1e-3, 1e-18);
}

TEST(actionformers_rate_rises_from_zero_and_ends_at_its_floor)
{
    kino_optimizer_config cfg = defaults();
    cfg.schedule = KINO_SCHEDULE_COSINE;
    cfg.warmup_epochs = 2;
    cfg.warmup_by = KINO_WARMUP_FROM_ZERO;
    cfg.final_lr = 1e-4;
    assert_near(kino_learning_rate(&cfg, 0, 10, 100), 0, 1e-18);
    assert_near(kino_learning_rate(&cfg, 5, 10, 100), 1e-3 * 5 / 19, 1e-18);
    assert_near(kino_learning_rate(&cfg, 19, 10, 100), 1e-3, 1e-18);
    assert_near(kino_learning_rate(&cfg, 60, 10, 100), 0.55e-3, 1e-18);
    assert_near(kino_learning_rate(&cfg, 100, 10, 100), 1e-4, 1e-18);
}

static void set(kino_optimizer_config *cfg, const char *name, const char *value)
{
    const kino_option *option = kino_optimizer_options;
    while (strcmp(option->name, name) != 0)
        option++;
    assert_ok(kino_option_set(option, value, cfg, arena, &err));
}

/* A filter, a scale of the same shape, and a bias, which all start at 1. Step t's gradient is slopes[t] for each.
 * Gives the weights after those steps; or NULL. */
static kino_weights *descend(const kino_optimizer_config *cfg, const float *slopes, int steps)
{
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    kino_graph *graph = kino_graph_new(arena, weights, KINO_TRAINING);
    kino_tensor *sum = kino_sum(kino_parameter(graph, "a.weight", .dims = {1, 3, 1}, .init = {1, .bound = 1e-12F}));
    sum = kino_add(sum, kino_sum(kino_parameter(graph, "b.scale", .dims = {1, 3, 1}, .init.center = 1)));
    sum = kino_add(sum, kino_sum(kino_parameter(graph, "b.bias", .dims = {3}, .init = {1, .bound = 1e-12F})));
    kino_tensor *loss = kino_multiply(sum, kino_input(graph, "slope", kino_matrix(1, 1)));
    kino_record_update(cfg, (kino_objective){.loss = loss}, NULL);
    kino_plan *plan = kino_compile(graph, &err);
    if (!plan)
        return NULL;
    kino_batch *batch = kino_batch_new(graph, arena);
    for (int step = 0; step < steps; step++) {
        *kino_batch_floats(batch, "slope") = slopes[step];
        kino_feed_update(cfg, step, cfg->lr, batch);
        kino_run(plan, batch, step);
    }
    return weights;
}

static double first_of(const kino_weights *weights, const char *name)
{
    return *kino_weights_get(weights, name, arena);
}

TEST(groups_have_their_own_rate_and_decay_or_are_frozen)
{
    kino_optimizer_config cfg = defaults();
    cfg.optimizer = KINO_OPTIMIZER_SGD;
    cfg.lr = 0.1;
    cfg.weight_decay = 0.5;
    cfg.decay_on = KINO_DECAY_MATRICES;
    const float slopes[] = {2, 3};
    const kino_weights *weights = descend(&cfg, slopes, 2);
    assert_near(first_of(weights, "a.weight"), 0.75 - 0.1 * (0.9 * 2.5 + 3 + 0.5 * 0.75), 1e-6);
    assert_near(first_of(weights, "b.scale"), 0.8 - 0.1 * (0.9 * 2 + 3), 1e-6);
    assert_near(first_of(weights, "b.bias"), first_of(weights, "b.scale"), 1e-6);

    set(&cfg, "frozen", "a.*");
    set(&cfg, "lr_factors", "b.*=3,*.bias=0.5");
    set(&cfg, "decay_factors", "*.bias=2");
    cfg.clip_norm = sqrt(6); /* half the norm of the six values that train */
    weights = descend(&cfg, slopes, 1);
    assert_near(first_of(weights, "a.weight"), 1, 0);
    assert_near(first_of(weights, "b.scale"), 1 - 0.3 * 1, 1e-6);
    assert_near(first_of(weights, "b.bias"), 1 - 0.05 * (1 + 1), 1e-6);

    set(&cfg, "frozen", "c.*");
    assert_null(descend(&cfg, slopes, 1));
    assert_contains(err.message, "train.frozen: 'c.*' matches no parameter that trains; there are ");
}

TEST(accumulated_steps_are_one_update_on_their_mean)
{
    kino_optimizer_config cfg = defaults();
    cfg.lr = cfg.eps = 0.5;
    cfg.average = true;
    cfg.clip_norm = 7; /* the first update's gradient is within it, and the second's is not */
    const kino_weights *whole = descend(&cfg, (float[]){2, 5}, 2);
    cfg.accumulate = 3;
    const kino_weights *parts = descend(&cfg, (float[]){1, -1, 6, 4, 4, 7, 100}, 7);
    assert_true(first_of(whole, "b.scale") < 0.5);
    assert_near(first_of(parts, "b.scale"), first_of(whole, "b.scale"), 1e-6);
    assert_near(first_of(parts, KINO_TEACHER "b.scale"), first_of(whole, KINO_TEACHER "b.scale"), 1e-6);
}

RUN_TESTS(CASE(adam_adamw_clipping_and_the_teacher_follow_their_formulas),
          CASE(the_rate_drops_on_the_first_step_of_its_epoch), CASE(a_cosine_follows_its_warmup),
          CASE(a_warmup_may_rise_once_an_epoch), CASE(actionformers_rate_rises_from_zero_and_ends_at_its_floor),
          CASE(groups_have_their_own_rate_and_decay_or_are_frozen),
          CASE(accumulated_steps_are_one_update_on_their_mean))
