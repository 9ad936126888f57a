/* BMN, the Boundary-Matching Network (Lin et al., ICCV 2019), in the geometry and with the keys of SSTAP's code. */
#pragma once

#include "kino/layers.h"
#include "kino/ops.h"
#include "kino/options.h"

typedef struct {
    int length, durations; /* T and D */
    int bins, samples_per_bin;
    int hidden_1d, hidden_3d, hidden_2d, groups;
    double boundary_weight, regression_weight, classification_weight, classification_damping;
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

/* Any network with BMN's outputs: a base [T, hidden_1d], and three heads that read it. */
typedef struct kino_backbone kino_backbone;
typedef kino_tensor *kino_backbone_part(const kino_backbone *net, kino_tensor *x);
struct kino_backbone {
    const char *name;
    kino_backbone_part *base, *start, *end, *map;
    const kino_bmn_config *cfg;
    const void *own; /* options that only this network has */
    kino_module other_base;
};

kino_backbone kino_bmn(const kino_bmn_config *cfg);
/* The same heads on another base, unless that module has no network. */
kino_backbone kino_with_base(kino_backbone net, kino_module base);

/* x [T, channels] for each video. */
kino_bmn_prediction kino_propose(const kino_backbone *net, kino_tensor *x);

/* The inputs "start", "end", "iou" and "negative_noise", for a batch of `videos`. */
kino_bmn_labels kino_bmn_label_inputs(const kino_bmn_config *cfg, kino_graph *graph, int videos);
kino_tensor *kino_bmn_loss(const kino_bmn_config *cfg, kino_bmn_prediction prediction, kino_bmn_labels labels);
