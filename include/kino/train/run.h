/* Training and evaluation, each over a run folder. */
#pragma once

#include "kino/train/setup.h"

/* The scores of a run's weights, and what they rest on. */
typedef struct {
    kino_result result;
    const kino_result *last_epoch; /* too, if another checkpoint was chosen; else NULL */
    const char *folder;            /* holds the predictions */
    const char *chosen_by;         /* "last", or the split that chose the checkpoint: "held_out" or "test" */
    long step;                     /* of that checkpoint */
    bool generated;
} kino_outcome;

/* Trains in `folder` from the start or from its checkpoint, and evaluates. SIGINT, SIGTERM and SIGUSR1 save and stop.
 */
bool kino_train(kino_setup *setup, const char *folder, kino_outcome *outcome, kino_error *err);

/* Scores a run's chosen weights under its config and the overrides. Predictions go to `output`, or if that is NULL to
 * a folder of their own inside the run. */
bool kino_evaluate(const char *folder, kino_strings overrides, const char *output, const kino_task *const *tasks,
                   kino_arena *arena, kino_outcome *outcome, kino_error *err);

void kino_print_outcome(const kino_outcome *outcome, FILE *out);
void kino_outcome_to_json(const kino_outcome *outcome, cJSON *object);
