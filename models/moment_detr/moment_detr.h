/* Moment-DETR (Lei et al., NeurIPS 2021), with the keys of the authors' checkpoints. */
#pragma once

#include "models/grounding/grounding.h"

typedef struct {
    kino_grounding_trunk trunk;
    double boundary_weight, giou_weight, foreground_weight, background_weight; /* as UniVTG has them */

    int moment_queries, decoder_layers, max_windows;
    double dropout;
    bool loss_on_every_layer;
    double boundary_cost, giou_cost, foreground_cost;
    double saliency_weight, saliency_margin;
} kino_moment_detr_config;

/* From moment_queries on. */
extern const kino_option kino_moment_detr_options[];

/* A candidate for each moment query. Its room has no padding. */
kino_grounding_prediction kino_moment_detr(const kino_moment_detr_config *cfg, kino_grounding_batch in);
kino_tensor *kino_moment_detr_loss(const kino_moment_detr_config *cfg, kino_grounding_batch in);

enum { KINO_SALIENCY_PAIRS = 2 };

/* The labels of one sample. */
typedef struct {
    const float *windows; /* [window_count, 2]: starts and ends, as fractions of the video */
    int window_count;     /* up to max_windows */
    const int *pairs;     /* [KINO_SALIENCY_PAIRS, 2]: a clip, and one that should be less salient; or NULL */
} kino_moment_target;

/* Fills the inputs of the loss, after kino_fill_grounding. */
void kino_fill_moment_detr(const kino_moment_detr_config *cfg, const kino_grounding_room *room,
                           const kino_moment_target *targets, int count, kino_batch *batch);

/* Those inputs. */
typedef struct {
    kino_tensor *windows, *window_count; /* [max_windows, 2] and [1, 1] */
    kino_tensor *higher, *lower;         /* [KINO_SALIENCY_PAIRS, 1]: the rows of the pairs' clips, or -1 */
    kino_tensor *has_pairs, *present;    /* [1, 1]; the second is 0 at the places that a batch leaves over */
} kino_moment_labels;

kino_moment_labels kino_moment_label_inputs(const kino_moment_detr_config *cfg, kino_grounding_batch in);
