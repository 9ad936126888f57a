/* G-TAD (Xu et al., CVPR 2020): graph convolutions over a video's steps, with BMN's outputs, labels and loss. */
#pragma once

#include "models/bmn/bmn.h"

typedef struct {
    int neighbours, paths, path_width, context_bins, map_size;
} kino_gtad_config;

extern const kino_option kino_gtad_options[];

/* `sizes` gives T, D, the widths, the first layer's groups, and the bins of a segment's own steps. */
kino_backbone kino_gtad(const kino_bmn_config *sizes, const kino_gtad_config *cfg);
