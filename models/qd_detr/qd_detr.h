/* QD-DETR (Moon et al., CVPR 2023): clips that have read the query, a saliency token, and a decoder of anchors.
 * qd_detr.c has the encoder and the losses, decoder.c the decoder, and batch.c what the host prepares for them. */
#pragma once

#include "models/grounding/set_prediction.h"

typedef struct {
    kino_set_config set;
    int cross_layers;
    bool saliency_token, anchors;
    double rank_weight, negative_weight, temperature;
    kino_numbers mark_range;
    bool foreign_masks, false_negatives;
} kino_qd_detr_config;

extern const kino_model kino_qd_detr_model;

/* The decoder of anchors, on the encoded clips [clips, D] and their positions. Gives [decoder_layers]. */
kino_decoded *kino_anchor_decoder(const kino_set_config *cfg, const kino_transformer *transformer, kino_tensor *clips,
                                  kino_tensor *position);

/* The model's `inputs`. With foreign_masks they include "hidden_from" and, for the mismatched sentences,
 * "mismatched_hidden_from" [items, heads x words]: the first clip from which each head does not see each word. */
void kino_fill_qd_detr_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);

/* The model's `targets`: those of any set model, and then the next function's. */
void kino_draw_qd_detr_targets(const kino_model_context *model, const kino_item *items, int count,
                               kino_progress progress, kino_batch *batch);

/* Fills "rank_weights" [clips, 1]; and for each item "mismatched", the number of the item whose sentence it is tried
 * against, and "has_negative", whether that sentence is really a wrong one. */
void kino_fill_qd_detr_contrasts(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);
