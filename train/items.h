/* From a task's examples to the items of a batch, and from those to a model's inputs. */
#pragma once /* private to train */

#include "train/setup.h"

/* Appends an example's items, without their features. They have labels only if `labelled`. */
void kino_add_items(const kino_setup *setup, const kino_example *example, bool labelled, kino_arena *arena,
                    kino_item_list *items);

/* Makes the capacity hold any `batch` of these examples, in place of as many others. */
void kino_fit_capacity(const kino_setup *setup, const kino_examples *examples, int batch, kino_capacity *capacity);

/* Reads the items' features into the arena, and fills the model's inputs with them. */
bool kino_fill_inputs(const kino_setup *setup, const kino_model_context *model, kino_item *items, int count,
                      kino_arena *arena, kino_batch *batch, kino_error *err);

/* After a graph for these examples could not be planned: names a long video among them, and returns false. */
bool kino_blame_longest(const kino_setup *setup, const kino_examples *examples, kino_error *err);
