/* The training loop, and the number of its steps. */
#pragma once /* private to train */

#include "train/folder.h"

/* The one training loop: takes the folder's checkpoint, or fresh weights, to the last step, and saves them. */
bool kino_run_loop(const kino_run_folder *opened, long *steps, kino_error *err);

/* The length of an open run: the batches of an epoch, and the steps in all if an epoch has so many. */
long kino_batches_in_epoch(const kino_run_folder *run);
long kino_steps_in_run(const kino_loop_config *cfg, long epoch_steps);
