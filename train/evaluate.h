/* The scores of a run that has just been trained. */
#pragma once /* private to train */

#include "train/folder.h"

/* Scores the model of a run whose task is open, and the last epoch too if that is another. */
bool kino_score_run(const kino_run_folder *run, long last_step, kino_outcome *outcome, kino_error *err);
