/* The `tune` settings of a row: its budget, and the values that each trial gives to the tuned options. */
#pragma once /* private to app/sweep */

#include "app/sweep/design.h"

typedef struct {
    const char *metric; /* "" for the benchmark's first column */
    int rounds;
    KINO_LIST(kino_config_entries) trials; /* none if the row is not tuned; no two are alike */
} kino_trial_plan;

/* `settings` are all of the row's, and `setup` is what they make. */
bool kino_plan_trials(const kino_design *design, const kino_row_design *row, const kino_config_entries *settings,
                      const kino_setup *setup, kino_trial_plan *plan, kino_error *err);

/* "train.lr=0.003, model.dropout=0.2" */
const char *kino_describe_trial(kino_config_entries trial, kino_arena *arena);
