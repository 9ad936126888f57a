/* The rest of a training step, recorded behind the loss: gradients, clipping, Adam or AdamW, and the mean teacher. */
#pragma once

#include "kino/graph.h"
#include "kino/options.h"

typedef struct {
    enum { KINO_OPTIMIZER_ADAM, KINO_OPTIMIZER_ADAMW } optimizer;
    double lr, beta1, beta2, eps, weight_decay, clip_norm;
    enum { KINO_SCHEDULE_STEP, KINO_SCHEDULE_COSINE } schedule;
    kino_numbers lr_drops;
    double lr_drop_factor, warmup_epochs;
    enum { KINO_WARMUP_BY_STEP, KINO_WARMUP_BY_EPOCH } warmup_by;
    double ema_decay, ema_warmup;
} kino_optimizer_config;

extern const kino_option kino_optimizer_options[];

/* The prefix of the optimiser's own tensors among the weights. */
#define KINO_OPTIMIZER_STATE "optimizer."

/* What a task minimises. */
typedef struct {
    kino_tensor *loss;
    bool mean_teacher; /* each trained parameter has a moving average under KINO_TEACHER */
} kino_objective;

/* Records what is clipped and applied in place of a gradient, such as its mean over several processes. */
typedef kino_tensor *kino_gradient_pool(kino_tensor *own);

/* Returns the trained parameters. `pool` may be NULL. */
kino_tensors kino_record_update(const kino_optimizer_config *cfg, kino_objective objective, kino_gradient_pool *pool);

/* The learning rate of step number `step`, from 0, in a run of `total`. */
double kino_learning_rate(const kino_optimizer_config *cfg, long step, long steps_per_epoch, long total);

/* Writes the update's inputs for that step. */
void kino_feed_update(const kino_optimizer_config *cfg, long step, double lr, kino_batch *batch);
