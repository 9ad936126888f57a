/* The head of any model that gives each step of a video its importance. Its one output is scores [steps, 1] in (0, 1),
 * and the functions after the first are its `loss`, its `targets` and its `decode`. */
#pragma once

#include "kino/model.h"

/* Fills target [steps] with the annotators' sum, scaled to run from 0 to 1. Returns false if the sum is constant, and
 * the target is then 0. */
bool kino_importance_target(kino_curve curve, float *target);

/* The mean over labelled videos of each one's mean squared error. */
kino_tensor *kino_importance_loss(const kino_model_context *model, kino_model_outputs outputs);
/* Fills the inputs "target" [steps, 1] and "labelled" [videos, 1]. */
void kino_importance_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                             kino_batch *batch);
/* The same with the annotators' mean as it is. Only a curve that leaves [0, 1], where no score can follow, is scaled.
 */
void kino_unscaled_importance_targets(const kino_model_context *model, const kino_item *items, int count,
                                      kino_progress progress, kino_batch *batch);
kino_labels kino_decode_importance(const kino_model_context *model, const kino_item *item, const kino_values *outputs,
                                   kino_arena *arena);
