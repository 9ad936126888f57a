/* A task as a user would add one: a line fitted to noisy points, in epochs of five batches. */
#pragma once

#include "kino/task.h"

typedef struct {
    double slope;
    int width, folds, signal_at, nan_at, error_at, outliers_from;
    bool staged;
    const char *layer;
    float epochs_begun;
} line_fit;

extern const kino_task line_task;
extern const kino_model line_model;

/* That two runs in the scratch folder have the same checkpoints and logs, to the bit. */
void assert_same_run(const char *a, const char *b);
