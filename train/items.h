/* From a task's examples to the items of a batch, and from those to a model's inputs. */
#pragma once /* private to train */

#include "train/setup.h"

/* Appends an example's items, without their features. They have labels only if `labelled`. */
void kino_add_items(const kino_setup *setup, const kino_example *example, bool labelled, kino_arena *arena,
                    kino_item_list *items);

/* Whether a training example is several items, or has companions: labels that cannot be changed one by one. */
bool kino_examples_have_parts(const kino_setup *setup);

/* Makes the capacity hold any `batch` of these examples, in place of as many others. */
void kino_fit_capacity(const kino_setup *setup, const kino_examples *examples, int batch, kino_capacity *capacity);

/* Gives one item its features, or all their features and tokens, which the arena may own. */
bool kino_read_features(const kino_setup *setup, kino_item *item, kino_arena *arena, kino_error *err);
bool kino_read_items(const kino_setup *setup, const kino_model_context *model, kino_item *items, int count,
                     kino_arena *arena, kino_error *err);
/* Fills the model's inputs with items that have been read. */
void kino_put_items(const kino_setup *setup, const kino_model_context *model, const kino_item *items, int count,
                    kino_batch *batch);
/* Reads them and puts them. */
bool kino_fill_inputs(const kino_setup *setup, const kino_model_context *model, kino_item *items, int count,
                      kino_arena *arena, kino_batch *batch, kino_error *err);

/* After a graph for these examples could not be planned: names a long video among them, and returns false. */
bool kino_blame_longest(const kino_setup *setup, const kino_examples *examples, kino_error *err);
