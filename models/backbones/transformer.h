/* The frozen pre-norm transformer that CLIP's towers and DINOv2 share, and the patches of a ViT. */
#pragma once /* private to models/backbones */

#include "models/backbones/backbones.h"

/* The modules of a layer. A linear one's name is followed by "weight" or "bias". */
typedef struct {
    const char *norm_1, *query, *key, *value, *output, *norm_2, *expand, *contract;
    const char *scale_1, *scale_2; /* LayerScale's tensors, or NULL */
    bool stacked;                  /* the query's tensor holds the key's and the value's too */
} kino_layer_names;

typedef struct {
    const kino_layer_names *names;
    const char *layers, *last_norm; /* the first is followed by a layer's number */
    kino_tensor *(*activation)(kino_tensor *x);
    float eps;
    bool causal;
} kino_frozen_transformer;

/* The length of the last norm's weight. */
int kino_transformer_width(kino_frozen *frozen, const char *last_norm);
/* All the layers and the last norm. Of each item it gives only the first rows, as many as it has in `wanted`. */
kino_tensor *kino_run_transformer(kino_frozen *frozen, const kino_frozen_transformer *net, kino_tensor *x,
                                  kino_shape wanted);

/* One row [width] for each patch of each picture, line by line, by the filters under `key`. */
kino_tensor *kino_embed_patches(kino_frozen *frozen, kino_tensor *pictures, const char *key, int width);
/* [class token; patches] + positions, where `positions` is [1 + patches of a picture, width]. */
kino_tensor *kino_vit_tokens(kino_frozen *frozen, kino_tensor *class_token, kino_tensor *patches,
                             const float *positions);
