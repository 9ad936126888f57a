/* Training: the optimiser, for a loop of your own; and whole runs, each in its folder. */
#pragma once

#include "kino/task.h"

/* The rest of a training step, recorded behind the loss: gradients, clipping, the optimiser, and the average. */
typedef struct {
    enum { KINO_OPTIMIZER_ADAM, KINO_OPTIMIZER_ADAMW, KINO_OPTIMIZER_SGD } optimizer;
    double lr, beta1, beta2, eps, weight_decay, clip_norm;
    enum { KINO_SCHEDULE_STEP, KINO_SCHEDULE_COSINE } schedule;
    kino_numbers lr_drops;
    double lr_drop_factor, warmup_epochs;
    enum { KINO_WARMUP_BY_STEP, KINO_WARMUP_BY_EPOCH, KINO_WARMUP_FROM_ZERO } warmup_by;
    double ema_decay, ema_warmup;
    bool average; /* the trained parameters have their moving averages under KINO_TEACHER, even without a teacher */

    double momentum, final_lr;
    bool nesterov;
    bool log_gradient_norm; /* puts out "gradient_norm" */
    int accumulate;         /* steps in an update; 0 is the same as 1 */
    enum { KINO_DECAY_ALL, KINO_DECAY_MATRICES } decay_on;
    kino_strings frozen, lr_factors, decay_factors; /* "PATTERN", and for the factors "PATTERN=NUMBER" */
} kino_optimizer_config;

extern const kino_option kino_optimizer_options[];

/* What is minimised. */
typedef struct {
    kino_tensor *loss;
    bool mean_teacher; /* each trained parameter has a moving average under KINO_TEACHER */
} kino_objective;

/* Records what is clipped and applied in place of a gradient, such as its mean over several processes. */
typedef kino_tensor *kino_gradient_pool(kino_tensor *own);

/* Returns the trained parameters. `pool` may be NULL. */
kino_tensors kino_record_update(const kino_optimizer_config *cfg, kino_objective objective, kino_gradient_pool *pool);
/* Writes the update's inputs for that step. */
void kino_feed_update(const kino_optimizer_config *cfg, long step, double lr, kino_batch *batch);

/* Resolves a run's options: the defaults, then the `base:` files, the config itself and the overrides.
 * An override is "key=value". `tasks` ends with NULL. */
kino_setup *kino_load_setup(const char *path, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                            kino_error *err);

/* Every option by its key, as one JSON object in the setup's arena. */
const char *kino_setup_json(const kino_setup *setup);

/* The scores of a run's weights, and what they rest on. */
typedef struct kino_outcome {
    kino_result result;
    const kino_result *last_epoch; /* too, if another checkpoint was chosen; else NULL */
    const char *folder;            /* holds the predictions */
    const char *chosen_by;         /* "last", or the split that chose the checkpoint: "held_out" or "test" */
    long step;                     /* of that checkpoint */
    bool generated;
    const char *fold;                               /* its name, if it is one */
    KINO_LIST(struct kino_outcome) folds;           /* of which the result is the mean */
    double labelled_videos, classes_without_labels; /* of its training, or their means; 0 after `kino eval` */
} kino_outcome;

/* Trains in `folder` from the start or from its checkpoint, and evaluates. SIGINT, SIGTERM and SIGUSR1 save and stop.
 */
bool kino_train(kino_setup *setup, const char *folder, kino_outcome *outcome, kino_error *err);

/* Scores a run's chosen weights under its config and the overrides. Predictions go to `output`, or if that is NULL to
 * a folder of their own inside the run. */
bool kino_evaluate(const char *folder, kino_strings overrides, const char *output, const kino_task *const *tasks,
                   kino_arena *arena, kino_outcome *outcome, kino_error *err);
