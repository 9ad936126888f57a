/* VASNet (Fajtl et al., 2018): self-attention and a regressor give each step of a video its importance. */
#pragma once

#include "kino/model.h"

typedef struct {
    int hidden;
    enum { KINO_VASNET_MULTIPLICATIVE, KINO_VASNET_ADDITIVE } attention;
    enum { KINO_VASNET_COLUMNS, KINO_VASNET_ROWS } mixing;
    double scale, dropout;
    bool ignore_itself;
    int aperture;
} kino_vasnet_config;

/* Scores [steps, 1] for features x [steps, d]. Attention stays inside each video. */
kino_tensor *kino_vasnet(const kino_vasnet_config *cfg, kino_tensor *x);

extern const kino_model kino_vasnet_model;
extern const struct kino_checkpoint_names kino_vasnet_checkpoints;
