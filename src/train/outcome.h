#pragma once

#include "kino/train/run.h"

#define KINO_GENERATED_NOTE "These figures come from generated data and say nothing about real videos."
#define KINO_TEST_SELECTED_NOTE "Test-selected: the test videos chose the checkpoint."

/* Makes an outcome the mean of its folds. */
void kino_average_folds(kino_outcome *outcome, kino_arena *arena);

/* Adds the notes that a reader of its figures must have. */
void kino_label_outcome(kino_outcome *outcome);
