/* The pretrained networks, as parts of a graph. Pictures are normalised colours [pictures x cells, 3] on a whole grid.
 */
#pragma once

#include "models/backbones/encoders.h"
#include "models/backbones/frozen.h"

/* GoogLeNet (Szegedy et al., 2015) as torchvision has it, up to pool5: one row for each picture. */
kino_tensor *kino_googlenet(kino_frozen *frozen, kino_tensor *pictures);

/* A ResNet (He et al., 2016) of any depth and width: the map after each stage. */
enum { KINO_RESNET_STAGES = 4 };
typedef struct {
    kino_tensor *maps[KINO_RESNET_STAGES];
} kino_resnet_stages;
kino_resnet_stages kino_resnet(kino_frozen *frozen, kino_tensor *pictures);

/* The mean of the last map; and the 3 x 3 regions of a 224 x 224 picture, with the stages' channels side by side. */
kino_tensor *kino_resnet_pooled(kino_resnet_stages stages);
kino_tensor *kino_visil_regions(kino_resnet_stages stages);
kino_tensor *kino_vrag_regions(kino_resnet_stages stages);

/* DINOv2 (Oquab et al., 2023): the class token of each picture, after the last norm. */
kino_tensor *kino_dinov2(kino_frozen *frozen, kino_tensor *pictures);

/* CLIP (Radford et al., 2021) with a ViT: one projected row for each picture. */
kino_tensor *kino_clip_image(kino_frozen *frozen, kino_tensor *pictures, kino_clip_activation activation);

typedef struct {
    int vocabulary, most_tokens;
} kino_clip_text_limits;
kino_clip_text_limits kino_clip_text_limits_of(kino_frozen *frozen);

/* All are integers. */
typedef struct {
    kino_tensor *ids, *places; /* [tokens, 1], packed by text: each token, and its place in its text */
    kino_tensor *ends;         /* [texts, 1]: the row of each end token */
} kino_clip_tokens;

typedef struct {
    kino_tensor *tokens, *sentences; /* unprojected; projected */
} kino_clip_text_states;
kino_clip_text_states kino_clip_text(kino_frozen *frozen, kino_clip_tokens text, kino_clip_activation activation);
