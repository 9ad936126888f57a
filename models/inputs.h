/* The inputs that a model has unless it brings its own. */
#pragma once

#include "kino/model.h"

/* The name of one of the batch's inputs, with the batch's prefix. */
const char *kino_input_name(const kino_model_context *model, const char *input, kino_arena *arena);

/* Fills those of kino_batch_features and kino_batch_tokens, whichever the batch has. */
void kino_fill_usual_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);
