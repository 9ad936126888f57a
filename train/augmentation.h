/* The augmentation of a training batch's items, for any task and model. */
#pragma once /* private to train */

#include "train/setup.h"

typedef struct {
    const kino_setup *setup;
    kino_augment_config cfg; /* the options, with a crop no longer than the model's window */
    bool changes_time, disturbs;
    kino_noise_source noise;
} kino_augmenter;

/* Checks the options against the open dataset, and measures its channels. */
bool kino_open_augmenter(const kino_setup *setup, kino_arena *arena, kino_augmenter *augmenter, kino_error *err);
/* Gives a capacity the steps that items have afterwards. */
void kino_fit_augmented(const kino_augmenter *augmenter, kino_capacity *capacity);

/* Both take items that have their features, and follow from the seed, the step and the name of the batch alone. */
void kino_change_items_time(const kino_augmenter *augmenter, const char *batch, long step, kino_item_list items,
                            kino_arena *arena);
bool kino_disturb_items(const kino_augmenter *augmenter, const char *batch, long step, kino_item_list items,
                        kino_arena *arena, kino_error *err);
