/* The inputs that a model has unless it brings its own. */
#pragma once

#include "kino/model.h"

/* The name of one of the batch's inputs, with the batch's prefix. */
const char *kino_input_name(const kino_model_context *model, const char *input, kino_arena *arena);
/* An input of that name, and its memory in a batch, which is NULL if the batch has none. */
kino_tensor *kino_model_input(const kino_model_context *model, kino_graph *graph, const char *name, kino_shape shape);
kino_tensor *kino_model_integer_input(const kino_model_context *model, kino_graph *graph, const char *name,
                                      kino_shape shape);
float *kino_model_floats(const kino_model_context *model, kino_batch *batch, const char *name);
int *kino_model_integers(const kino_model_context *model, kino_batch *batch, const char *name);
/* The batch's items, of up to `longest` rows each. The input `offsets` says where each starts. */
kino_shape kino_packed_items(const kino_model_context *model, kino_graph *graph, const char *offsets, int longest,
                             int width);

/* Fills those of kino_batch_features and kino_batch_tokens, whichever the batch has. */
void kino_fill_usual_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);
