/* What the config.json beside a backbone's weights says, and its tensors do not. */
#pragma once /* private to app/extract */

#include "data/video/image.h"
#include "kino/base.h"

typedef struct {
    kino_resize_filter resize; /* with which timm evaluates the weights, */
    int short_side;            /* unless this is 0 */
} kino_model_card;

/* `weights` is the file that kino_find_weights gave for `source`. Fails if the network is not the one that Kino runs.
 */
bool kino_read_model_card(const char *source, const char *weights, kino_model_card *card, kino_error *err);
