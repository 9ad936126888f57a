/* VASNet (Fajtl et al., 2018): self-attention and a regressor give each step of a video its importance. */
#pragma once

#include "kino/layers.h"

typedef struct {
    int hidden;
    enum { KINO_VASNET_MULTIPLICATIVE, KINO_VASNET_ADDITIVE } attention;
    enum { KINO_VASNET_COLUMNS, KINO_VASNET_ROWS } mixing;
    double scale, dropout;
    bool ignore_itself;
    int aperture;
} kino_vasnet_config;

extern const kino_option kino_vasnet_options[];

/* The input "features": whole videos of up to `longest` steps, packed as the input "offsets" says. */
kino_tensor *kino_vasnet_features(kino_graph *graph, int videos, int longest, int width);

/* Scores [steps, 1] for features x [steps, d]. Attention stays inside each video. */
kino_tensor *kino_vasnet(const kino_vasnet_config *cfg, kino_tensor *x);

/* The mean over labelled videos of each one's mean squared error, and with a teacher the same against its scores over
 * all videos. Reads the inputs "target" [steps, 1] and "labelled" [videos, 1]. */
kino_tensor *kino_vasnet_loss(const kino_vasnet_config *cfg, const kino_mean_teacher_config *semi, kino_tensor *x);
/* The same for any network that gives such scores. */
kino_tensor *kino_importance_loss(kino_module scorer, const kino_mean_teacher_config *semi, kino_tensor *x);
