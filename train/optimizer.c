/* Records the update of a step, and schedules its learning rate. */
#include "train/optimizer.h"

#include "autograd/update.h"
#include "kino/layers.h"
#include "train/groups.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_optimizer_config, field, __VA_ARGS__)
const kino_option kino_optimizer_options[] = {
    OPTION(optimizer, .preset = "adam", .choices = "adam|adamw|sgd",
           .help = "The optimiser, as in PyTorch: adam and sgd add the decay to the gradient, and adamw takes it from "
                   "the weights."),
    OPTION(lr, .preset = "0.001", .range = "[0, inf)", .help = "The learning rate."),
    OPTION(beta1, .preset = "0.9", .range = "[0, 1)",
           .help = "The share of the gradient's running mean that Adam keeps in an update."),
    OPTION(beta2, .preset = "0.999", .range = "[0, 1)",
           .help = "The share of the gradient's running square that Adam keeps in an update."),
    OPTION(eps, .preset = "1e-8", .range = "[1e-30, inf)", .help = "This is added to Adam's denominator."),
    OPTION(momentum, .preset = "0.9", .range = "[0, 1)",
           .help = "The share of its velocity that SGD keeps in an update."),
    OPTION(nesterov, .preset = "false", .help = "SGD takes Nesterov's form of momentum."),
    OPTION(accumulate, .preset = "1", .range = "[1, 65536]",
           .help = "One update takes the mean gradient of so many steps."),
    OPTION(weight_decay, .preset = "0", .range = "[0, inf)", .help = "How strongly the weights are drawn to 0."),
    OPTION(decay_on, .preset = "all", .choices = "all|matrices",
           .help =
               "With matrices, only convolutions, linear layers and embeddings decay, and no biases, norms or scales."),
    OPTION(frozen, .preset = "[]",
           .help = "Parameters whose names match these patterns, such as encoder.*, do not train."),
    OPTION(lr_factors, .preset = "[]",
           .help = "Entries such as encoder.*=0.1 multiply some parameters' learning rate."),
    OPTION(decay_factors, .preset = "[]", .help = "Entries such as *.bias=0 multiply some parameters' weight decay."),
    OPTION(clip_norm, .preset = "0", .range = "[0, 1e30]",
           .help = "The whole gradient is scaled down to at most this norm; 0 leaves it."),
    OPTION(log_gradient_norm, .preset = "false",
           .help = "Log the norm of each step's whole gradient, before clipping."),
    OPTION(schedule, .preset = "step", .choices = "step|cosine",
           .help = "The learning rate drops at train.lr_drops (step), or follows half a cosine."),
    OPTION(final_lr, .preset = "0", .range = "[0, inf)", .help = "The learning rate at which the cosine ends."),
    OPTION(lr_drops, .preset = "[]", .range = "[0, inf)",
           .help = "The epochs, counted from 0, at which the learning rate drops."),
    OPTION(lr_drop_factor, .preset = "0.1", .range = "[0, inf)",
           .help = "Each drop multiplies the learning rate by this."),
    OPTION(warmup_epochs, .preset = "0", .range = "[0, inf)",
           .help = "The learning rate first rises over so many epochs."),
    OPTION(warmup_by, .preset = "step", .choices = "step|epoch|from_zero",
           .help = "The warm-up rises with each step or each epoch; from_zero also gives the first step a rate of 0."),
    OPTION(average, .preset = "false", .fixes_weights = true,
           .help = "The trained model is a moving average of the weights."),
    OPTION(ema_decay, .preset = "0.999", .range = "[0, 1]",
           .help = "In an update, the moving average or a mean teacher keeps at most this share of itself."),
    OPTION(ema_warmup, .preset = "20", .range = "[0, inf)",
           .help = "After k updates the average keeps at most k / (k + this) of itself."),
    {0},
};

static const char RATES[] = "optimizer.rates", AVERAGE_RATE[] = "optimizer.teacher_rate";
static const char STARTS_UPDATE[] = "optimizer.starts_update", ENDS_UPDATE[] = "optimizer.ends_update";

static int steps_in_update(const kino_optimizer_config *cfg) { return KINO_MAX(cfg->accumulate, 1); }

static kino_tensor *norm_of(kino_graph *graph, kino_tensors gradients)
{
    kino_tensor *squares = kino_scalar(graph, 0);
    for (size_t i = gradients.count; i-- > 0;) /* as they get ready */
        squares = kino_add(squares, kino_sum_of_squares(gradients.items[i]));
    return kino_sqrt(squares);
}

/* What multiplies the gradients, which are sums over `steps`: min(1, limit / (norm of their mean + 1e-6)) / steps. */
static kino_tensor *gradient_factor(kino_graph *graph, kino_tensors gradients, int steps, double limit)
{
    if (!limit)
        return kino_scalar(graph, 1.0F / (float)steps);
    kino_tensor *norm = kino_plus(kino_name(norm_of(graph, gradients), "gradient norm"), 1e-6F * (float)steps);
    return kino_divide(kino_scalar(graph, limit), kino_at_least(norm, limit * steps));
}

/* The last parameters' gradients are ready first, so they are pooled first. */
static kino_tensors gradients_of(kino_graph *graph, kino_tensors parameters, kino_gradient_pool *pool)
{
    kino_tensors gradients = {0};
    for (size_t i = 0; i < parameters.count; i++)
        KINO_PUSH(kino_graph_arena(graph), &gradients, kino_gradient(parameters.items[i]));
    for (size_t i = parameters.count; pool && i-- > 0;)
        gradients.items[i] = pool(gradients.items[i]);
    return gradients;
}

/* Replaces each gradient by its sum over the update's steps so far. What is recorded next waits for the last step. */
static void accumulate(kino_graph *graph, kino_tensors parameters, kino_tensors gradients)
{
    kino_tensor *starts = kino_input(graph, STARTS_UPDATE, kino_matrix(1, 1));
    for (size_t i = 0; i < parameters.count; i++) {
        kino_tensor *sum = kino_companion(parameters.items[i], KINO_OPTIMIZER_STATE "sum.", true);
        gradients.items[i] = kino_accumulate_update(sum, gradients.items[i], starts);
    }
    kino_set_update_condition(graph, kino_input(graph, ENDS_UPDATE, kino_matrix(1, 1)));
}

/* Returns the parameter's new value. */
static kino_tensor *update_parameter(const kino_optimizer_config *cfg, kino_tensor *parameter, kino_tensor *gradient,
                                     kino_tensor *factor)
{
    kino_graph *graph = kino_graph_of(parameter);
    const kino_group_factors group = kino_factors_of(cfg, parameter);
    const double decay = cfg->weight_decay * group.decay;
    kino_tensor *rates = kino_input(graph, RATES, kino_matrix(1, 3));
    if (group.lr != 1)
        rates = kino_multiply(rates, kino_constant(graph, kino_matrix(1, 3), (float[]){(float)group.lr, 1, 1}));

    if (cfg->optimizer == KINO_OPTIMIZER_SGD) {
        const kino_sgd_args sgd = {cfg->momentum, decay, cfg->nesterov, kino_columns(rates, 0, 1), factor};
        kino_tensor *velocity = kino_companion(parameter, KINO_OPTIMIZER_STATE "velocity.", true);
        return kino_sgd_update(parameter, gradient, velocity, sgd);
    }
    const bool decoupled = cfg->optimizer == KINO_OPTIMIZER_ADAMW;
    const kino_adam_args adam = {
        .beta1 = cfg->beta1,
        .beta2 = cfg->beta2,
        .eps = cfg->eps,
        .coupled_decay = decoupled ? 0 : decay,
        .decoupled_decay = decoupled ? decay : 0,
        .rates = rates,
        .factor = factor,
    };
    kino_tensor *mean = kino_companion(parameter, KINO_OPTIMIZER_STATE "mean.", true);
    kino_tensor *square = kino_companion(parameter, KINO_OPTIMIZER_STATE "square.", true);
    return kino_adam_update(parameter, gradient, mean, square, adam);
}

kino_tensors kino_record_update(const kino_optimizer_config *cfg, kino_objective objective, kino_gradient_pool *pool)
{
    kino_graph *graph = kino_graph_of(objective.loss);
    const kino_tensors parameters = kino_parameters_to_train(cfg, graph, kino_backward(objective.loss));
    const kino_tensors gradients = gradients_of(graph, parameters, pool);
    if (cfg->log_gradient_norm)
        kino_output(norm_of(graph, gradients), "gradient_norm");
    if (steps_in_update(cfg) > 1)
        accumulate(graph, parameters, gradients);
    kino_tensor *factor = gradient_factor(graph, gradients, steps_in_update(cfg), cfg->clip_norm);

    for (size_t i = 0; i < parameters.count; i++) {
        kino_tensor *updated = update_parameter(cfg, parameters.items[i], gradients.items[i], factor);
        if (objective.mean_teacher || cfg->average) {
            kino_tensor *rate = kino_input(graph, AVERAGE_RATE, kino_matrix(1, 1));
            kino_blend_update(kino_companion(parameters.items[i], KINO_TEACHER, false), updated, rate);
        }
    }
    kino_set_update_condition(graph, NULL);
    return parameters;
}

/* The share of the learning rate that a warm-up of so many steps allows. */
static double warmed_up(const kino_optimizer_config *cfg, long step, long steps_per_epoch, double warmup)
{
    if (cfg->warmup_by == KINO_WARMUP_FROM_ZERO)
        return step < warmup - 1 ? step / (warmup - 1) : 1;
    const long stair = cfg->warmup_by == KINO_WARMUP_BY_EPOCH ? steps_per_epoch : 1;
    const long risen = step - step % stair + stair;
    return risen < warmup ? risen / warmup : 1;
}

double kino_learning_rate(const kino_optimizer_config *cfg, long step, long steps_per_epoch, long total)
{
    const double warmup = cfg->warmup_epochs * steps_per_epoch;
    double rate = cfg->lr * warmed_up(cfg, step, steps_per_epoch, warmup);
    if (cfg->schedule == KINO_SCHEDULE_COSINE && step <= warmup)
        return rate;
    if (cfg->schedule == KINO_SCHEDULE_COSINE)
        return cfg->final_lr + (rate - cfg->final_lr) * 0.5 * (1 + cos(M_PI * (step - warmup) / (total - warmup)));
    for (size_t i = 0; i < cfg->lr_drops.count; i++)
        if (step >= cfg->lr_drops.items[i] * steps_per_epoch)
            rate *= cfg->lr_drop_factor;
    return rate;
}

static void feed(kino_batch *batch, const char *name, double value)
{
    float *input = kino_batch_floats(batch, name);
    if (input)
        *input = (float)value;
}

void kino_feed_update(const kino_optimizer_config *cfg, long step, double lr, kino_batch *batch)
{
    const long steps = steps_in_update(cfg), earlier_updates = step / steps;
    const double k = (double)earlier_updates + 1;
    float *rates = kino_batch_floats(batch, RATES);
    rates[0] = (float)lr;
    rates[1] = (float)(1 / (1 - pow(cfg->beta1, k)));
    rates[2] = (float)(1 / sqrt(1 - pow(cfg->beta2, k)));
    feed(batch, AVERAGE_RATE, 1 - fmin(k / (k + cfg->ema_warmup), cfg->ema_decay));
    feed(batch, STARTS_UPDATE, step % steps == 0);
    feed(batch, ENDS_UPDATE, (step + 1) % steps == 0);
}
