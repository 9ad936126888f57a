/* A training step, for any model: which examples it draws, the loss that it records, and the inputs that it fills. */
#pragma once

#include "train/setup.h"

bool kino_learns_from_unlabelled(const kino_setup *setup);

/* Makes the samplers of an open dataset, and sets the steps of an epoch. */
bool kino_plan_batches(kino_setup *setup, kino_arena *arena, kino_error *err);
/* Replaces the pseudo-labels by a copy of these, which train/pseudo_labels.h describes. No batch may be in filling. */
void kino_train_on_pseudo_labels(const kino_setup *setup, const kino_labels *kept);
/* Such as "MODEL + mean teacher on 1 labelled + 1 unlabelled in each step". */
const char *kino_describe_batches(const kino_setup *setup, kino_arena *arena);

/* The model's own loss on one batch, without a teacher's or a variant's terms. */
kino_tensor *kino_record_loss(const kino_model *model, const kino_model_context *context, kino_graph *graph);
/* The whole loss of a step, which is NULL for a run that takes none. */
kino_objective kino_record_objective(const kino_setup *setup, kino_graph *graph);

/* Has the model set the weights that no step trains, once the objective is compiled. */
bool kino_fit_weights(kino_setup *setup, kino_weights *weights, kino_error *err);
/* Before each epoch's first batch is filled, and again, `midway`, when a run resumes inside one. */
bool kino_begin_epoch(kino_setup *setup, kino_weights *weights, long epoch, bool midway, kino_error *err);
/* Fills the inputs of that objective from the seed and the progress alone. */
bool kino_fill_batch(kino_setup *setup, kino_progress progress, kino_batch *batch, kino_error *err);
