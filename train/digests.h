/* A run keeps a digest of each video that its weights have learned from, and of each that it is scored on. So a later
 * run or evaluation knows them again, under whatever names. */
#pragma once /* private to train */

#include "train/folder.h"

/* Writes the digests of the open training data, with those that the runs of `train.init` were trained on. */
bool kino_write_digests(const kino_run_folder *run, kino_error *err);

/* Fails if a run of `train.init` was trained on a video of the `scored` splits. What cannot be decided, or what the
 * protocol allows, joins setup->info.notes. */
bool kino_check_init_is_unseen(kino_setup *setup, const bool scored[KINO_ROLE_COUNT], kino_error *err);

/* The same for the run's own weights, when it is scored again. It also notes features that have been replaced. */
bool kino_check_run_is_unseen(const kino_run_folder *run, const kino_setup *as_trained, kino_error *err);
