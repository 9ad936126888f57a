/* What the trainer needs of the optimiser, beyond kino/run.h. */
#pragma once

#include "kino/run.h"

/* The prefix of the optimiser's own tensors among the weights. */
#define KINO_OPTIMIZER_STATE "optimizer."

/* The learning rate of step number `step`, from 0, in a run of `total`. */
double kino_learning_rate(const kino_optimizer_config *cfg, long step, long steps_per_epoch, long total);
