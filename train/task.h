/* A task joins a dataset, a model and a metric. The one training loop does the rest: options, optimiser, prefetching,
 * checkpoints, resuming and reports. A program adds its own by passing them to kino_main, and may
 * derive them from those that there are (variant.h). */
#pragma once

#include "eval/result.h"
#include "train/exchange.h"
#include "train/optimizer.h"
#include "train/question.h"
#include "train/retriever.h"
#include "train/variant.h"

typedef enum { KINO_SPLIT_TEST, KINO_SPLIT_HELD_OUT } kino_split;

/* What a task is opened for. */
typedef struct {
    kino_arena *arena; /* lasts as long as the task */
    uint64_t seed;
    bool published;         /* protocol=published */
    bool training;          /* if not, it will only be evaluated, and needs no training data */
    bool splits[2];         /* the kino_splits that it will be validated or evaluated on; none for a stage */
    kino_arena *data_arena; /* for features: freed as soon as a fold or a stage is over, so no result may point there */
} kino_request;

/* What it found. */
typedef struct {
    long steps_per_epoch;
    uint64_t fingerprint;  /* of the data, wherever it lies */
    kino_strings labelled; /* the ids of the videos whose labels train */
    long skipped;          /* training videos that are left out on purpose */
    bool generated;        /* the data is synthetic, which every figure must say */
    const char *summary;   /* one line for the user */
    int longest_seen;      /* steps of its longest video, if `kino predict` is to take longer ones in windows; or 0 */
} kino_findings;

typedef struct {
    long step, epoch; /* both from 0; a step is one batch, however many ranks share them out */
} kino_progress;

/* The figure by which a checkpoint is chosen. */
typedef struct {
    const char *name;
    double value;
    bool higher_is_better;
} kino_criterion;

/* A run of its own in the subfolder `name`: the same config under more overrides, which must not divide again. */
typedef struct {
    const char *name;
    kino_strings overrides; /* "key=value" */
} kino_subrun;

typedef struct {
    KINO_LIST(kino_subrun) folds;  /* each is trained and scored, and the run is their mean */
    KINO_LIST(kino_subrun) stages; /* or each is trained first, unscored, and the run starts from all their weights */
} kino_parts;

/* The prefix of a task's own state, such as mined negatives. The task names it in its objective as a parameter that
 * the loss does not use; it is then part of every checkpoint, and left out of the model. */
#define KINO_MODEL_STATE KINO_OPTIMIZER_STATE "task."

/* The arena owns what it makes. */
typedef bool kino_retriever_maker(void *self, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                                  kino_error *err);

typedef struct kino_task {
    const char *name, *summary;

    /* Only of a built-in run, which has no weights and is never trained: the recipe by which it reads videos. */
    const char *recipe;
    bool takes_any_recipe; /* in files of features */

    /* `self` is a zeroed struct of `size` bytes, which arrives with the options of `sections` parsed into it. */
    size_t size;
    const kino_section *sections;

    /* Optional. Says, before the task is opened for training, whether the run has parts. */
    bool (*divide)(void *self, kino_arena *arena, kino_parts *parts, kino_error *err);

    /* Reads and checks the data. Whatever can be wrong with it is best found here. */
    bool (*open)(void *self, const kino_request *request, kino_findings *findings, kino_error *err);

    /* Records one step's loss. Its scalar outputs are logged beside it. With no loss, the run takes no step and keeps
     * the parameters that were named: it only gathers its stages. */
    kino_objective (*objective)(void *self, kino_graph *graph);

    /* Optional. Runs before each epoch's first batch is filled, and again, `midway`, when a run resumes inside one. */
    bool (*begin_epoch)(void *self, kino_weights *weights, long epoch, bool midway, kino_error *err);

    /* Fills that graph's inputs from the seed and the moment alone. It runs on another thread during the step before,
     * but never beside the task's other functions. */
    bool (*fill)(void *self, kino_progress moment, kino_batch *batch, kino_error *err);

    /* Measures the weights after an epoch, if a checkpoint is to be chosen. */
    bool (*validate)(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion, kino_error *err);

    /* Scores the weights. Unless `folder` is NULL, also writes predictions.* there in the benchmark's own format. */
    bool (*evaluate)(void *self, kino_weights *weights, kino_split split, const char *folder, kino_result *result,
                     kino_error *err);

    /* For `kino predict`, this runs in place of `open`, and reads none of the training data. */
    bool (*open_to_predict)(void *self, const kino_request *request, kino_input_format *format, kino_error *err);

    /* Adds its answer to the object, which --json prints as it is. As text, a list of objects such as
     * "moments": [{"start": 2, "end": 8, "score": 0.9}] becomes a table, and any other member a line. */
    bool (*predict)(void *self, kino_weights *weights, const kino_question *question, cJSON *answer, kino_error *err);

    /* For `kino index` and `kino search`, after `open_to_predict`. Without `predict`, a video's answer is its
     * embedding. */
    kino_retriever_maker *retriever;

    /* Optional, for `kino import` and `kino export`. */
    const kino_checkpoint_names *exchange;

    kino_model_slot slot; /* optional */
    kino_variant variant; /* set by kino_derive_task alone */
} kino_task;
