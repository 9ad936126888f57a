/* Training and evaluation, each over a run folder. */
#pragma once

#include "train/setup.h"

/* The scores of a run's weights, and what they rest on. */
typedef struct kino_outcome {
    kino_result result;
    const kino_result *last_epoch; /* too, if another checkpoint was chosen; else NULL */
    const char *folder;            /* holds the predictions */
    const char *chosen_by;         /* "last", or the split that chose the checkpoint: "held_out" or "test" */
    long step;                     /* of that checkpoint */
    bool generated;
    const char *fold;                     /* its name, if it is one */
    KINO_LIST(struct kino_outcome) folds; /* of which the result is the mean */
} kino_outcome;

/* Trains in `folder` from the start or from its checkpoint, and evaluates. SIGINT, SIGTERM and SIGUSR1 save and stop.
 */
bool kino_train(kino_setup *setup, const char *folder, kino_outcome *outcome, kino_error *err);

/* Scores a run's chosen weights under its config and the overrides. Predictions go to `output`, or if that is NULL to
 * a folder of their own inside the run. */
bool kino_evaluate(const char *folder, kino_strings overrides, const char *output, const kino_task *const *tasks,
                   kino_arena *arena, kino_outcome *outcome, kino_error *err);

/* A run's chosen weights, with its options under the overrides. Its task has not been opened: no data is read. */
typedef struct {
    kino_setup *setup;
    const kino_device *device;
    kino_weights *weights;
    uint64_t fingerprint; /* of the weights */
    const char *chosen_by;
    long step;
    bool generated;
    int longest_seen;             /* as in kino_findings */
    const kino_setup *as_trained; /* without the overrides */
    kino_recipes *recipes;        /* of the features that it takes */
    bool untrained;               /* a built-in run */
} kino_trained;

/* Also sets the threads. */
bool kino_open_run(const char *folder, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                   kino_trained *trained, kino_error *err);

void kino_print_outcome(const kino_outcome *outcome, FILE *out);
void kino_outcome_to_json(const kino_outcome *outcome, cJSON *object);
