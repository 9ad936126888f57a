/* A look at a run that writes nothing: its data, and what training on it would take. */
#pragma once

#include "train/setup.h"

typedef enum {
    KINO_SURVEY_EVALUATION,
    KINO_SURVEY_TRAINING,
    KINO_SURVEY_VERDICT, /* also describes the data as training does, and plans a step */
    KINO_SURVEY_PACE     /* plans a step, and times a few */
} kino_survey_kind;

/* Over all of the run's folds and stages. */
typedef struct {
    uint64_t fingerprint; /* of the data */
    int folds;
    size_t held_out;                /* videos, in the part that has most */
    size_t videos[KINO_ROLE_COUNT]; /* of its last part */

    /* Filled only if the caller has set the arena, which is all that a survey keeps. */
    kino_arena *arena;
    kino_names held_out_ids, test_ids;

    /* Under KINO_SURVEY_PACE alone. */
    long steps;
    double seconds; /* of those steps, from a few real ones */
} kino_survey;

/* Opens the data as the run would, and closes it again. Sets the threads. */
bool kino_survey_run(const kino_setup *setup, kino_survey_kind kind, kino_survey *survey, kino_error *err);
