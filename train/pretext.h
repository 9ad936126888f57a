/* SSTAP's two pretext tasks, for any model that has an `encode`. They need no labels. */
#pragma once /* private to train */

#include "train/setup.h"

extern const kino_option kino_pretext_options[];

static inline bool kino_has_pretext(const kino_setup *setup)
{
    return setup->pretext.reconstruction || setup->pretext.order;
}

/* loss + those that have a weight, on the features of the context's batch. */
kino_tensor *kino_add_pretext_losses(const kino_setup *setup, const kino_model_context *context, kino_tensor *loss);
