/* A model's predictions for any examples: those of a split, or the windows of a new video. */
#pragma once

#include "train/setup.h"

/* A graph that predicts with the student's weights, or with the teacher's if eval.network says so. */
kino_graph *kino_inference_graph(const kino_setup *setup, kino_weights *weights, kino_arena *arena);

/* Where the examples of one video and query end that start at `first`. */
size_t kino_end_of_windows(const kino_examples *examples, size_t first);

/* The merged prediction of each video and query, in the examples' order; or NULL. */
kino_labels *kino_predict_examples(const kino_setup *setup, kino_weights *weights, const kino_examples *examples,
                                   kino_arena *arena, kino_error *err);

/* That the held-out and the test videos are within the limits and the memory, which is best known before training. */
bool kino_check_predictable(const kino_setup *setup, kino_weights *weights, kino_error *err);

/* What a task's `merge` does by default: pools the items' segments, and gives each step its mean over their curves. */
kino_labels kino_pool_predictions(const kino_item *items, const kino_labels *found, int count, kino_arena *arena);

kino_labels kino_copy_labels(kino_labels labels, kino_arena *arena);
