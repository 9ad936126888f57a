/* VRAG (Ng, Lim and Lee, 2022): a graph of attention over a clip's regions, pooled into one vector. */
#pragma once

#include "kino/model.h"

typedef enum { KINO_VRAG_ATTENTION, KINO_VRAG_MAX, KINO_VRAG_MEAN } kino_vrag_rule;

typedef struct {
    int hidden, keys, layers, embedding;
    kino_vrag_rule mixing, pooling;
    bool shared_projection;
    enum { KINO_VRAG_ALL, KINO_VRAG_NO_INPUT, KINO_VRAG_LAYERS, KINO_VRAG_LAST } parts;
    bool normalize_inputs;
    kino_numbers stages;
    int whitening;
    bool shortcut;
    double margin;
} kino_vrag_config;

extern const kino_option kino_vrag_options[];
extern const kino_model kino_vrag_model;

enum { KINO_VRAG_MOST_LAYERS = 16 };

/* With `whitening`, these two are stored among the weights but never trained: [channels] and [whitening, channels]. */
#define KINO_WHITENING_MEAN "whitening.mean"
#define KINO_WHITENING_MATRIX "whitening.weight"

/* The inputs "features" and "offsets", for packed clips of at most so many nodes each. */
kino_tensor *kino_vrag_input(kino_graph *graph, int clips, int nodes, int channels);
/* Embeddings [clips, embedding], not normalised, for x [nodes, channels]: packed clips, `regions` rows to a frame. */
kino_tensor *kino_vrag(const kino_vrag_config *cfg, kino_tensor *x, int regions);
/* x has all anchors, then all positives, then all negatives. */
kino_tensor *kino_vrag_loss(const kino_vrag_config *cfg, kino_tensor *x, int regions);

/* The steps of kino_vrag, for a video that has to pass in pieces. */

typedef struct {
    kino_tensor *x;
    kino_tensor *h[KINO_VRAG_MOST_LAYERS + 1];
    kino_tensor *u[KINO_VRAG_MOST_LAYERS]; /* layer n + 1 scores s_ij = u[n]_i . h[n]_j; NULL if nothing attends */
} kino_vrag_nodes;

/* What the whitening is fitted on. */
kino_tensor *kino_vrag_normalized(const kino_vrag_config *cfg, kino_tensor *x);
/* A node depends on `layers` frames to each side. */
kino_vrag_nodes kino_vrag_graph(const kino_vrag_config *cfg, kino_tensor *x, int regions);
/* [clips, layers x hidden]: the means of h[0] ... h[layers - 1] over each clip. */
kino_tensor *kino_vrag_means(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes);
/* [nodes, 1], whose softmax over a clip weighs its nodes. */
kino_tensor *kino_vrag_logits(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes, kino_tensor *means);
kino_tensor *kino_vrag_pool(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes, kino_tensor *weights);
kino_tensor *kino_vrag_head(const kino_vrag_config *cfg, kino_tensor *p);
/* All the steps after kino_vrag_graph. */
kino_tensor *kino_vrag_embeddings(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes);

/* [clips, channels]: what a clip is to a model that has learned nothing but its whitening. */
kino_tensor *kino_vrag_mean_input(const kino_vrag_nodes *nodes);
/* [clips, 2 embedding], with the two side by side. The cosine of two rows is `share` of their mean inputs' cosine, and
 * the rest of their embeddings'. */
kino_tensor *kino_vrag_blend(const kino_vrag_config *cfg, kino_tensor *embeddings, kino_tensor *mean_input,
                             double share);
