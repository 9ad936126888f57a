/* What the models of the DETR family share. Their candidates are matched one to one with the true windows, and their
 * saliency learns from pairs of clips. */
#pragma once

#include "models/grounding/grounding.h"

/* The struct of such a model starts with one. */
typedef struct {
    kino_grounding_config common;
    int max_windows;
    double boundary_cost, giou_cost, foreground_cost;
    double saliency_weight, saliency_margin;
    double latest;
    enum { KINO_SALIENCY_ALONE } highlight;
} kino_set_config;

/* Beside those of `common`. */
extern const kino_option kino_set_model_options[], kino_set_eval_options[];

/* These four serve as the model's `open`, `inputs`, `targets` and `decode`. Its batch has no padding. */
bool kino_open_set_model(kino_model_context *model, kino_error *err);
void kino_fill_set_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);
void kino_draw_set_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                           kino_batch *batch);
kino_labels kino_decode_set(const kino_model_context *model, const kino_item *item, const kino_values *outputs,
                            kino_arena *arena);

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
/* Fills the inputs of the loss, after the model's own. */
void kino_fill_set_targets(const kino_model_context *model, const kino_set_target *targets, int count,
                           kino_batch *batch);

/* A span [rows, 2] is a centre and a width; a window is a start and an end. */
kino_tensor *kino_span_as_window(kino_tensor *span);

typedef struct {
    kino_tensor *boundary, *giou, *foreground;
} kino_set_terms;

/* Matches one layer's candidates, and adds its terms to the sum, which starts zeroed. */
void kino_add_set_terms(const kino_model_context *model, kino_tensor *logit, kino_tensor *span, kino_set_terms *sum);
/* Those terms and the hinge on the saliency [clips, 1], each with its weight. */
kino_tensor *kino_set_loss(const kino_model_context *model, kino_set_terms sum, kino_tensor *saliency);
