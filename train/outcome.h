/* What is done to a run's figures before they are shown. */
#pragma once /* private to train */

#include "train/layout.h"
#include "train/run.h"

/* Makes an outcome the mean of its folds. */
void kino_average_folds(kino_outcome *outcome, kino_arena *arena);

/* Adds the notes that a reader of its figures must have. */
void kino_label_outcome(kino_outcome *outcome);
