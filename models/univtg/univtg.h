/* UniVTG (Lin et al., ICCV 2023): its options, and its unified labels. Whether a query was annotated with points,
 * intervals or a curve, each clip of its video gets a foreground flag, a target window and a grade. */
#pragma once

#include "models/grounding/grounding.h"

typedef struct {
    kino_grounding_config common;
    double drop_path, temperature, intra_weight, inter_weight;
    kino_numbers intra_by_fold;
    bool mask_padding, intra_columns, shifted_anchor, padded_windows;
    enum { KINO_UNIFIED_LABELS, KINO_NATIVE_LABELS } labels;
    enum { KINO_BY_SUM, KINO_BY_SALIENCY, KINO_BY_FOREGROUND } highlight;
} kino_univtg_config;

extern const kino_model kino_univtg_model;

/* A head's three convolutions see so many clips to each side. */
enum { KINO_UNIVTG_REACH = 3 };

/* The point of a clip from which its window reaches out, as a fraction. */
float kino_clip_anchor(const kino_univtg_config *cfg, const kino_item *item, int clip);

/* The labels of one item. Each part that is NULL takes the item out of the terms that would read it. */
typedef struct {
    float *foreground;   /* [clips], 1 or 0; never NULL */
    float *window;       /* [clips, 2], for the boundary and giou terms; zeros in the background */
    float *grade;        /* [clips], for the contrastive terms; only their order matters */
    kino_ints positives; /* the clips that those may pull towards the sentence */
    int positive;        /* the one that they do */
    bool no_foreground_loss;
} kino_univtg_target;

/* With a curve alone, the clips of a grade above 0 are the foreground. No positive is drawn yet. */
kino_univtg_target kino_unify_labels(const kino_univtg_config *cfg, const kino_item *item, kino_arena *arena);

/* Fills the inputs of either loss, after the model's own. */
void kino_fill_univtg(const kino_model_context *model, const kino_univtg_target *targets, int count, kino_batch *batch);
/* The model's `targets`. */
void kino_draw_univtg_targets(const kino_model_context *model, const kino_item *items, int count,
                              kino_progress progress, kino_batch *batch);

/* Those inputs. */
typedef struct {
    kino_tensor *foreground, *window;    /* [clips, 1], [clips, 2] */
    kino_tensor *classified, *regressed; /* [clips, 1]: 1 where the foreground term, and the window terms, count */
    kino_tensor *positive, *rival;       /* [clips, 1]: 1 at the positive; there and wherever the grade is lower */
    kino_tensor *same_place;             /* [clips, items]: 1 if that item's positive has this clip's number */
    kino_tensor *near_rows, *place_near; /* the rows within reach of a regressed clip, and each clip's place there */
} kino_univtg_labels;

kino_univtg_labels kino_univtg_label_inputs(const kino_model_context *model, kino_grounding_batch in);
