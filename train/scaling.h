/* A run's part in standardising features and in guarding their scale. Tasks and models need do nothing for either. */
#pragma once

#include "train/setup.h"

/* Once the dataset is open. For `training` it measures the setup's scale, which otherwise is the trained one. It
 * checks the scored videos against that, and has the rows of every example standardised as they are read. */
bool kino_scale_dataset(kino_setup *setup, bool training, kino_arena *arena, kino_error *err);

/* Points the windows of one new video to a copy of it whose rows are standardised. The task keeps the plain ones. */
bool kino_scale_windows(const kino_setup *setup, const kino_examples *windows, kino_arena *arena, kino_error *err);

/* That the setup's model may be given `count` videos of a store, from `first` on. The message calls them `name`. */
bool kino_admit_store(const kino_setup *setup, const kino_features *store, int first, int count, const char *name,
                      kino_error *err);

/* The model's retriever, which then gets features at the run's scale. */
bool kino_open_retriever(kino_setup *setup, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                         kino_error *err);
