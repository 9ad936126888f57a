/* The moving average of a run's weights, which the optimiser keeps under KINO_TEACHER. With train.average it is the
 * model: it takes the plain names wherever weights predict or are given out. */
#pragma once /* private to train */

#include "train/setup.h"

/* Makes the average of a new run a copy of its weights. A mean teacher alone starts from random weights of its own,
 * as SSTAP's does, unless some are frozen and so would never reach it. */
void kino_start_average(const kino_setup *setup, kino_weights *weights);

/* The trained model among a run's weights: no state of the optimiser and, with train.average, the average in the place
 * of what it follows. */
kino_weight_list kino_model_weights(const kino_setup *setup, kino_weight_list all, kino_arena *arena);

/* The weights with which a run in training predicts. They are valid until its next step. */
kino_weights *kino_predicting_weights(const kino_setup *setup, const kino_device *device, kino_weights *weights,
                                      kino_arena *arena);
