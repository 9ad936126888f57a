/* A trained run as the commands use it, and its outcome as they print it. */
#pragma once

#include "train/setup.h"

/* A run's chosen weights, with its options under the overrides. Its task has not been opened: no data is read. */
typedef struct {
    kino_setup *setup;
    const kino_device *device;
    kino_weights *weights;
    uint64_t fingerprint; /* of the weights */
    const char *chosen_by;
    long step;
    bool generated;
    int longest_seen;             /* as in kino_dataset */
    kino_strings classes;         /* that its model tells apart; or none */
    const kino_setup *as_trained; /* without the overrides */
    kino_recipes *recipes;        /* of the features that it takes */
    bool untrained;               /* a built-in run */
} kino_trained;

/* Also sets the threads. */
bool kino_open_run(const char *folder, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                   kino_trained *trained, kino_error *err);

void kino_print_outcome(const kino_outcome *outcome, FILE *out);
void kino_outcome_to_json(const kino_outcome *outcome, cJSON *object);
