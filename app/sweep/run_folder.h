/* What a sweep does with a run's folder from outside. Each function takes in the run's folds and its own stages. */
#pragma once /* private to app/sweep */

#include "train/setup.h"

typedef struct {
    long steps;   /* of all the checkpoints together */
    double saved; /* when the latest was written; 0 without any */
} kino_checkpoints;

kino_checkpoints kino_checkpoints_of(const char *run);

/* When the file was written, in seconds by its file system's clock; 0 if it is not there. */
double kino_written_at(const char *path);

/* Makes a new folder from which the run can go on, while the old one stays as it is. */
bool kino_branch_run(const char *run, const char *branch, kino_error *err);

/* Gives the run's saved configs the setup's train.init: the same weights, where they lie today. */
bool kino_update_init(const char *run, const kino_setup *setup, kino_error *err);
