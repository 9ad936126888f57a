/* What the config.json beside a backbone's weights says, and its tensors do not. */
#pragma once /* private to app/extract */

#include "app/extract/recipes.h"

typedef struct {
    kino_resize_filter resize; /* with which timm evaluates the weights, */
    int short_side;            /* unless this is 0 */
    kino_clip_activation activation;
} kino_model_card;

/* Fails if the weights of `source` are not of the network that the recipe runs. It does not download them. */
bool kino_read_model_card(const char *source, const kino_recipe_kind *kind, kino_model_card *card, kino_error *err);
