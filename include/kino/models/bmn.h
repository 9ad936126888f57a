/* BMN, the Boundary-Matching Network (Lin et al., ICCV 2019), in the geometry and with the keys of SSTAP's code. */
#pragma once

#include "kino/autograd/ops.h"
#include "kino/base/options.h"

typedef struct {
    int length, durations; /* T and D */
    int bins, samples_per_bin;
    int hidden_1d, hidden_3d, hidden_2d, groups;
    double boundary_weight, regression_weight, classification_weight;
} kino_bmn_config;

extern const kino_option kino_bmn_options[];

typedef struct {
    kino_tensor *start, *end; /* [T, 1]: the chance that an action starts or ends at each step */
    kino_tensor *map;         /* [valid cells, 2]: each segment's IoU with an action, regressed and classified */
} kino_bmn_prediction;

typedef struct {
    kino_tensor *start, *end; /* [T, 1] */
    kino_tensor *iou;         /* [valid cells, 1] */
    kino_tensor *noise;       /* [valid cells, 1], uniform in [0, 1): picks the cells that the regression sees */
} kino_bmn_labels;

/* x [T, channels] for each video. */
kino_bmn_prediction kino_bmn(const kino_bmn_config *cfg, kino_tensor *x);

/* Its parts: the base, and the heads that read it. */
kino_tensor *kino_bmn_base(const kino_bmn_config *cfg, kino_tensor *x);
kino_tensor *kino_bmn_start(const kino_bmn_config *cfg, kino_tensor *base);
kino_tensor *kino_bmn_end(const kino_bmn_config *cfg, kino_tensor *base);
kino_tensor *kino_bmn_map(const kino_bmn_config *cfg, kino_tensor *base);

/* The inputs "start", "end", "iou" and "negative_noise", for a batch of `videos`. */
kino_bmn_labels kino_bmn_label_inputs(const kino_bmn_config *cfg, kino_graph *graph, int videos);
kino_tensor *kino_bmn_loss(const kino_bmn_config *cfg, kino_bmn_prediction prediction, kino_bmn_labels labels);
