/* Records the update of a step, and schedules its learning rate. */
#include "train/optimizer.h"

#include "autograd/update.h"
#include "kino/layers.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_optimizer_config, field, __VA_ARGS__)
const kino_option kino_optimizer_options[] = {
    OPTION(optimizer, .preset = "adam", .choices = "adam|adamw", .help = "adam adds the decay to the gradient"),
    OPTION(lr, .preset = "0.001", .range = "[0, inf)", .help = "learning rate"),
    OPTION(beta1, .preset = "0.9", .range = "[0, 1)", .help = "memory of the gradient's mean"),
    OPTION(beta2, .preset = "0.999", .range = "[0, 1)", .help = "memory of its square"),
    OPTION(eps, .preset = "1e-8", .range = "[1e-30, inf)", .help = "added to Adam's denominator"),
    OPTION(weight_decay, .preset = "0", .range = "[0, inf)", .help = "on every parameter"),
    OPTION(clip_norm, .preset = "0", .range = "[0, 1e30]", .help = "largest norm of the whole gradient; 0 for any"),
    OPTION(schedule, .preset = "step", .choices = "step|cosine", .help = "drops at lr_drops, or half a cosine to 0"),
    OPTION(lr_drops, .preset = "[]", .range = "[0, inf)", .help = "epochs, from 0, at which the rate drops"),
    OPTION(lr_drop_factor, .preset = "0.1", .range = "[0, inf)", .help = "what each drop multiplies it by"),
    OPTION(warmup_epochs, .preset = "0", .range = "[0, inf)", .help = "epochs over which the rate first rises"),
    OPTION(warmup_by, .preset = "step", .choices = "step|epoch", .help = "how often it rises"),
    OPTION(ema_decay, .preset = "0.999", .range = "[0, 1]",
           .help = "most that a mean teacher keeps of itself in a step"),
    OPTION(ema_warmup, .preset = "20", .range = "[0, inf)", .help = "after k steps it keeps at most k / (k + this)"),
    {0},
};

static const char ADAM_RATES[] = "optimizer.rates", TEACHER_RATE[] = "optimizer.teacher_rate";

/* min(1, limit / (norm + 1e-6)) */
static kino_tensor *clipping_factor(kino_graph *graph, kino_tensors gradients, double limit)
{
    if (!limit)
        return kino_scalar(graph, 1);
    kino_tensor *squares = kino_scalar(graph, 0);
    for (size_t i = gradients.count; i-- > 0;) /* as they get ready */
        squares = kino_add(squares, kino_sum_of_squares(gradients.items[i]));
    kino_tensor *norm = kino_plus(kino_name(kino_sqrt(squares), "gradient norm"), 1e-6F);
    return kino_divide(kino_scalar(graph, limit), kino_at_least(norm, limit));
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

kino_tensors kino_record_update(const kino_optimizer_config *cfg, kino_objective objective, kino_gradient_pool *pool)
{
    kino_graph *graph = kino_graph_of(objective.loss);
    const kino_tensors parameters = kino_backward(objective.loss), gradients = gradients_of(graph, parameters, pool);
    const bool decoupled = cfg->optimizer == KINO_OPTIMIZER_ADAMW;
    kino_tensor *factor = clipping_factor(graph, gradients, cfg->clip_norm);
    const kino_adam_args adam = {
        .beta1 = cfg->beta1,
        .beta2 = cfg->beta2,
        .eps = cfg->eps,
        .coupled_decay = decoupled ? 0 : cfg->weight_decay,
        .decoupled_decay = decoupled ? cfg->weight_decay : 0,
        .rates = kino_input(graph, ADAM_RATES, kino_matrix(1, 3)),
        .factor = factor,
    };

    for (size_t i = 0; i < parameters.count; i++) {
        kino_tensor *parameter = parameters.items[i];
        kino_tensor *mean = kino_companion(parameter, KINO_OPTIMIZER_STATE "mean.", true);
        kino_tensor *square = kino_companion(parameter, KINO_OPTIMIZER_STATE "square.", true);
        kino_tensor *updated = kino_adam_update(parameter, gradients.items[i], mean, square, adam);
        if (objective.mean_teacher) {
            kino_tensor *rate = kino_input(graph, TEACHER_RATE, kino_matrix(1, 1));
            kino_blend_update(kino_companion(parameter, KINO_TEACHER, false), updated, rate);
        }
    }
    return parameters;
}

double kino_learning_rate(const kino_optimizer_config *cfg, long step, long steps_per_epoch, long total)
{
    const double warmup = cfg->warmup_epochs * steps_per_epoch;
    const long stair = cfg->warmup_by == KINO_WARMUP_BY_EPOCH ? steps_per_epoch : 1,
               risen = step - step % stair + stair;
    double rate = cfg->lr * (risen < warmup ? risen / warmup : 1);
    if (cfg->schedule == KINO_SCHEDULE_COSINE)
        return step <= warmup ? rate : rate * 0.5 * (1 + cos(M_PI * (step - warmup) / (total - warmup)));
    for (size_t i = 0; i < cfg->lr_drops.count; i++)
        if (step >= cfg->lr_drops.items[i] * steps_per_epoch)
            rate *= cfg->lr_drop_factor;
    return rate;
}

void kino_feed_update(const kino_optimizer_config *cfg, long step, double lr, kino_batch *batch)
{
    const double k = (double)step + 1;
    float *rates = kino_batch_floats(batch, ADAM_RATES), *teacher_rate = kino_batch_floats(batch, TEACHER_RATE);
    rates[0] = (float)lr;
    rates[1] = (float)(1 / (1 - pow(cfg->beta1, k)));
    rates[2] = (float)(1 / sqrt(1 - pow(cfg->beta2, k)));
    if (teacher_rate)
        *teacher_rate = (float)(1 - fmin(k / (k + cfg->ema_warmup), cfg->ema_decay));
}
