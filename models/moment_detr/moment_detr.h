/* Moment-DETR (Lei et al., NeurIPS 2021). */
#pragma once

#include "models/grounding/set_prediction.h"

typedef struct {
    kino_set_config set;
    int moment_queries, decoder_layers;
    double dropout;
    bool loss_on_every_layer;
} kino_moment_detr_config;

extern const kino_model kino_moment_detr_model;
