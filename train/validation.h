/* Scoring weights on a split: predict, score and, between epochs, take one metric by its name. */
#pragma once /* private to train */

#include "train/setup.h"

/* The task's own `evaluate`, or else kino_score_split. */
bool kino_evaluate_split(kino_setup *setup, kino_weights *weights, kino_role split, const char *folder,
                         kino_arena *arena, kino_result *result, kino_error *err);

/* What a task's `score` does by default. */
bool kino_run_evaluator(const kino_evaluator *evaluator, const kino_annotations *predictions, const char *folder,
                        kino_result *result, kino_error *err);

/* The figure by which a checkpoint is chosen. */
typedef struct {
    const char *name;
    double value;
    bool higher_is_better;
} kino_criterion;

/* Measures eval.criterion. Its name lasts as long as the arena. */
bool kino_validate(kino_setup *setup, kino_weights *weights, kino_role split, kino_arena *arena,
                   kino_criterion *criterion, kino_error *err);

/* The criterion, whose name is `metric`, of a random curve for each of the split's examples. Each draw has others. */
bool kino_score_random(kino_setup *setup, kino_role split, const char *metric, int draw, double *value,
                       kino_error *err);

/* If the run names a criterion, or is to choose a checkpoint on this split, scores blank predictions there. So a
 * criterion that the benchmark does not have, or a truth that it cannot score, shows before training. */
bool kino_check_criterion(kino_setup *setup, kino_role split, bool training, kino_error *err);
