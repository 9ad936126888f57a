/* The state of the loop, for its parts. */
#pragma once /* private to train */

#include "train/history.h"
#include "train/loader.h"

/* A loss this many times its limit counts as diverged at once. */
enum { KINO_FAR_ABOVE = 1000 };

typedef struct {
    const kino_run_folder *run;
    const kino_loop_config *cfg;
    kino_weights *weights;
    kino_history *history;
    kino_plan *plan;
    kino_loader *loader;
    kino_tensors terms; /* the loss first */
    kino_strings names; /* theirs, and then "lr" */
    double *values;     /* as the names, at the latest step */
    long epoch_batches, epoch_steps, last_step;
    const char *epoch_line; /* of progress, until the validation completes it */
    int signal;             /* that has asked the run to stop */

    const kino_batch *batch; /* the latest step's, and the key of its dropout */
    int key;
    long saved_step; /* from which the same command would go on */
    double saved_at, save_took;
    bool declared; /* run.json and config.yaml speak of this command */
} kino_trainer;

/* Above this a loss is suspect. It may be infinite. */
double kino_loss_limit(const kino_trainer *t);

/* Both write a checkpoint, on the team's leader, unless the latest update seems to have ruined the weights. */
bool kino_save_if_due(kino_trainer *t, kino_error *err);
bool kino_save_to_stop(kino_trainer *t, kino_error *err);
