/* UniVTG (Lin et al., ICCV 2023), with the keys of the authors' checkpoints. */
#pragma once

#include "kino/layers.h"
#include "models/grounding/grounding.h"

typedef struct {
    kino_grounding_trunk trunk;
    double drop_path, temperature, background_weight;
    bool mask_padding, intra_columns;
    double boundary_weight, giou_weight, foreground_weight, intra_weight, inter_weight;
    kino_module encoder; /* in place of the transformer, if it has a network */
} kino_univtg_config;

/* All but the trunk's. */
extern const kino_option kino_univtg_options[];

/* A head's three convolutions see so many clips to each side. */
enum { KINO_UNIVTG_REACH = 3 };
/* Padded rows are all alike, so with this many the heads give every value that they would with more. */
enum { KINO_UNIVTG_DISTINCT_PADDING = 2 * KINO_UNIVTG_REACH + 1 };
/* The `padding` of its room. */
int kino_univtg_padding(const kino_univtg_config *cfg);

kino_grounding_prediction kino_univtg(const kino_univtg_config *cfg, kino_grounding_batch in);

/* The five terms. One whose weight is 0 is not computed, and what only it would train stays as it is. */
kino_tensor *kino_univtg_loss(const kino_univtg_config *cfg, kino_grounding_batch in);
/* For query-focused summaries, where the batch is the segments of one video and the foreground its summary. */
kino_tensor *kino_univtg_summary_loss(const kino_univtg_config *cfg, kino_grounding_batch in);
/* How far the model's prediction is from its mean teacher's. It needs no labels. */
kino_tensor *kino_univtg_consistency(const kino_univtg_config *cfg, kino_grounding_batch in);

/* The labels of one sample. Each part that is NULL takes the sample out of the terms that would read it. */
typedef struct {
    const float *foreground; /* [clips], 1 or 0; never NULL */
    const float *window;     /* [clips, 2], for the boundary and giou terms */
    const float *grade;      /* [clips], for the contrastive terms */
    int positive;            /* the clip that those pull towards the sentence */
    bool no_foreground_loss;
} kino_univtg_target;

/* Fills the inputs of either loss, after kino_fill_grounding. */
void kino_fill_univtg(const kino_grounding_room *room, const kino_univtg_target *targets, int count, kino_batch *batch);

/* Those inputs. */
typedef struct {
    kino_tensor *foreground, *window;    /* [clips, 1], [clips, 2] */
    kino_tensor *classified, *regressed; /* [clips, 1]: 1 where the foreground term, and the window terms, count */
    kino_tensor *positive, *rival;       /* [clips, 1]: 1 at the positive; there and wherever the grade is lower */
    kino_tensor *same_place;             /* [clips, samples]: 1 if that sample's positive has this clip's number */
    kino_tensor *near_rows, *place_near; /* the rows within reach of a regressed clip, and each clip's place there */
} kino_univtg_labels;

kino_univtg_labels kino_univtg_label_inputs(kino_grounding_batch in);
