/* What a run knows beyond its weights, and the checkpoints that hold both. */
#pragma once /* private to train */

#include "train/folder.h"

/* The "of" of the log's rows about pseudo-labels. */
#define KINO_PSEUDO_LABEL_ROW "pseudo_labels"

/* A copy of a run's weights, without the optimiser's. */
typedef struct {
    kino_weight_list weights;
    kino_arena arena;
} kino_snapshot;

void kino_take_snapshot(kino_snapshot *snapshot, const kino_weights *weights);

typedef struct {
    long step; /* steps done */
    bool resumed;

    kino_numbers sums; /* of the loss and its terms, over this epoch so far */
    double first_loss;
    long steps_diverging;   /* in a row */
    bool awaits_validation; /* of the epoch that has just ended */
    kino_strings log;       /* the rows of metrics.jsonl */

    struct {
        long step; /* 0 while there is none */
        double value;
        kino_snapshot snapshot;
    } best;
    kino_snapshot labeller; /* that last refreshed the pseudo-labels; or empty */
} kino_history;

/* Empty, or as the folder's checkpoint left it, in which case `weights` will start from there. What the weights need
 * lives in `stored`, which can be freed once the graph is recorded. */
kino_history *kino_open_history(const kino_run_folder *run, kino_weights *weights, kino_arena *stored, kino_error *err);

/* Appends {"step", "epoch", "of", names...} to the log. */
void kino_add_log_row(kino_history *history, const char *of, long epoch, kino_strings names, const double *values,
                      kino_arena *arena);

/* Makes the present weights the best. */
void kino_keep_as_best(kino_history *history, const kino_weights *weights, double value);

/* Writes the logs, then the state, which commits, then the model. Weights that are not finite replace nothing. */
bool kino_save(const kino_run_folder *run, const kino_history *history, const kino_weights *weights, kino_error *err);

/* Turns the symptom in `err` into the whole message about a run that diverged, and writes the logs. Is false. */
bool kino_fail_diverged(const kino_run_folder *run, const kino_history *history, kino_error *err);
