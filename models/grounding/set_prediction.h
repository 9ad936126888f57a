/* What the models of the DETR family share. Their candidates are matched one to one with the true windows, and their
 * saliency learns from pairs of clips. */
#pragma once

#include "models/grounding/grounding.h"

/* The struct of such a model starts with one. */
typedef struct {
    kino_grounding_config common;
    int moment_queries, decoder_layers;
    double dropout;
    bool loss_on_every_layer;
    int max_windows;
    double boundary_cost, giou_cost, foreground_cost;
    double saliency_weight, saliency_margin;
    double latest;
    enum { KINO_SALIENCY_ALONE } highlight;
} kino_set_config;

/* Beside those of `common`. */
extern const kino_option kino_set_model_options[], kino_set_eval_options[];

/* These three serve as the model's `inputs`, `targets` and `decode`. Its batch has no padding. */
void kino_fill_set_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);
void kino_draw_set_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                           kino_batch *batch);
kino_labels kino_decode_set(const kino_model_context *model, const kino_item *item, const kino_values *outputs,
                            kino_arena *arena);

typedef struct {
    int first, count;
} kino_clip_range;

/* At least one clip. Without a curve, these are the salient ones. */
kino_clip_range kino_clips_of_first_window(const kino_item *item);

enum { KINO_SALIENCY_PAIRS = 2 };

/* The labels of one item, which are drawn anew at each visit. */
typedef struct {
    const float *windows; /* [window_count, 2]: starts and ends, as fractions */
    int window_count;     /* up to max_windows */
    const int *pairs;     /* [KINO_SALIENCY_PAIRS, 2]: a clip, and one that should be less salient; or NULL */
} kino_set_target;

/* At most `most` of the windows. With a curve, the pairs are its highest and lowest relevant clip, and any relevant and
 * any other clip. Without, they are two clips inside the first window against two outside. */
kino_set_target kino_draw_set_target(const kino_item *item, int most, kino_random *random, kino_arena *arena);
/* Fills the inputs of the loss, after the model's own. A loss on highlights alone has none for windows. */
void kino_fill_set_targets(const kino_model_context *model, const kino_set_target *targets, int count,
                           kino_batch *batch);

/* The rows of the text positions that the authors' checkpoints hold. */
enum { KINO_SET_TEXT_POSITIONS = 32 };

/* What one layer of a decoder says of the moment queries. A span is a centre and a width, as fractions. */
typedef struct {
    kino_tensor *y;      /* [moment queries, D], after the norm that the layers share */
    kino_tensor *anchor; /* [moment queries, 2]: the logits of the spans that the layer corrects; or NULL */
} kino_decoded;

/* The learned rows query_embed [moment queries, width], for each of the items. */
kino_tensor *kino_moment_queries(const kino_set_config *cfg, kino_tensor *items, int width);
/* DETR's decoder, whose queries are learned positions. Gives [decoder_layers]. */
kino_decoded *kino_detr_decoder(const kino_set_config *cfg, const kino_transformer *layer, kino_tensor *keys,
                                kino_tensor *values);
/* Linear layers `name`.layers.N with ReLUs between them. All but the last keep the width of x. */
kino_tensor *kino_perceptron(kino_tensor *x, const char *name, int layers, kino_linear_args last);

/* The last layer's candidates, and the saliency [clips, 1]. */
kino_model_outputs kino_set_outputs(const kino_set_config *cfg, const kino_decoded *layers, kino_tensor *saliency);
/* Matches each layer's candidates with the true windows, and weighs their boundary, giou and foreground terms. */
kino_tensor *kino_moment_loss(const kino_model_context *model, const kino_decoded *layers);
/* The mean over items of the sum over their pairs of max(0, margin + s_lower - s_higher). */
kino_tensor *kino_saliency_hinge(const kino_model_context *model, kino_tensor *saliency);
/* The mean of one value for each item, without the places that the batch leaves over. */
kino_tensor *kino_mean_of_present(const kino_model_context *model, kino_tensor *values);

/* kino_study_grounding, and what the decoder implies. */
bool kino_study_set_model(const kino_model_context *model, kino_incoming *in, kino_error *err);
