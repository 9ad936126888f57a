/* Opens a setup's model and its data. */
#pragma once

#include "train/setup.h"

/* Checks the model's options, and lets it say what it needs. It may be called again. */
bool kino_open_model(kino_setup *setup, kino_error *err);

typedef struct {
    kino_subruns folds;  /* each is trained and scored, and the run is their mean */
    kino_subruns stages; /* or each is trained first, unscored, and the run starts from all their weights */
} kino_run_parts;

bool kino_divide_run(kino_setup *setup, kino_run_parts *parts, kino_error *err);

/* Fills the setup's `dataset`, which lasts as long as the arena, and its `info`. With the labelled videos wanted, it
 * is open for training; the unlabelled ones are added where the run learns from them. */
bool kino_open_dataset(kino_setup *setup, const bool wanted[KINO_ROLE_COUNT], kino_arena *arena, kino_error *err);

/* Tells the user how many videos have each role, and what trains. */
void kino_describe_dataset(const kino_setup *setup, bool training);

/* Opens the task and its model for new videos, without the data. */
bool kino_open_without_data(kino_setup *setup, kino_input_format *format, kino_error *err);
