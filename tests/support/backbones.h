/* Synthetic weights for the backbones. Each value is a hash of its tensor's name and its place, and so can be rebuilt
 * anywhere. */
#pragma once

#include "kino/graph.h"
#include "support/support.h"

/* Small ones, as safetensors files in the scratch folder. Their features are as wide as these. The ResNet's regions
 * are [9, TINY_REGIONS], and CLIP takes the real tokenizer's ids. */
enum { TINY_POOL5 = 64, TINY_POOLED = 128, TINY_REGIONS = 240, TINY_CLIP = 32, TINY_TOKENS = 64, TINY_DINOV2 = 64 };
const char *tiny_googlenet(void);
const char *tiny_resnet(void);
const char *tiny_dinov2(void);
const char *tiny_clip(void); /* model.safetensors, with a config.json */

/* In [-1, 1). */
double synthetic_noise(const char *name, size_t place);

/* Under torchvision's names, with the published widths over `thinner`. */
kino_weight_list synthetic_googlenet(int thinner);
kino_weight_list synthetic_resnet(int thinner, const int blocks[4]);

/* Under Hugging Face's names. A tower of width 0 is left out. */
typedef struct {
    int image_width, text_width, layers, patch, vocabulary, projection;
} clip_sizes;
kino_weight_list synthetic_clip(clip_sizes sizes);
/* Its positions are for a grid of `stored_side` patches each way. */
kino_weight_list synthetic_dinov2(int width, int layers, int patch, int stored_side);
