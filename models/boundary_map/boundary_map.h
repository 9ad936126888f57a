/* What the networks share that score each step of a window as a boundary, and each of its segments on a map: their
 * sizes, targets, loss and decoding. Cell (d, s) of the map is the steps [s, s + d + 1) of a window of T. The valid
 * cells, s + d < T, are packed row by row: d = 0 ... D - 1, and s = 0 ... T - d - 1 within each. */
#pragma once

#include "models/action_windows.h"

/* The places of the outputs, and of their targets. */
enum {
    KINO_START, /* [T, 1]: the chance that an action starts at each step */
    KINO_END,   /* [T, 1] */
    KINO_MAP,   /* [valid cells, 2]: each segment's IoU with an action, regressed and classified; one target for both */
    KINO_MAP_OUTPUTS
};

typedef struct kino_map_model kino_map_model;

typedef struct {
    /* A base [T, hidden_1d] of the features, and the heads that read it. Each gets the model's struct. */
    kino_network *base, *heads[KINO_MAP_OUTPUTS];
    /* Raises an item's targets by one of its actions, which is in units of the window. */
    void (*label)(const kino_map_model *cfg, const kino_item *item, kino_segment action, float *const *targets);
} kino_map_network;

/* A model's struct begins with this. All but the network are options. */
struct kino_map_model {
    const kino_map_network *network;
    int length, durations, bins; /* T, D and N */
    int hidden_1d, hidden_3d, hidden_2d, groups;
    double boundary_weight, regression_weight, classification_weight, classification_damping;
    bool clamp_segments;

    enum { KINO_PEAKS, KINO_ALL_CELLS } candidates;
    enum { KINO_BOUNDARIES_AND_MAP, KINO_MAP_ALONE } score;
    int longest, window_proposals;
    double nms_sigma, nms_threshold, nms_slope;
    bool nms_loses_last;
};

extern const kino_option kino_map_options[], kino_map_label_options[], kino_map_decoding_options[];
#define KINO_MAP_SECTIONS \
    {"model", kino_map_options, 0}, {"data", kino_map_label_options, 0}, { "eval", kino_map_decoding_options, 0 }

/* Checks the sizes, and gives the context its window. */
bool kino_open_map_model(kino_model_context *model, const kino_map_network *network, kino_error *err);

/* A kino_model's `settle`, for the window and the durations. */
void kino_settle_map(const kino_model_context *model, const kino_data_sizes *sizes);

/* The model's base, or a user's network in its place; and the outputs. x is [T, channels] for each item. */
kino_tensor *kino_map_base(const kino_model_context *model, kino_tensor *x);
kino_model_outputs kino_propose(const kino_model_context *model, kino_tensor *x);
/* The inputs "start", "end" and "iou" of the labelled items. */
kino_model_outputs kino_map_target_inputs(const kino_model_context *model, kino_graph *graph);

size_t kino_map_cells(const kino_map_model *cfg);
/* A step's target is the share of it, and of `margin` steps on both sides, that lies within 1.5 steps of the boundary.
 */
void kino_raise_boundaries(const kino_map_model *cfg, kino_segment action, double margin, float *const *targets);
/* A cell's target is its IoU with the action. */
void kino_raise_iou(const kino_map_model *cfg, kino_segment action, float *const *targets);
/* The usual `label`: both, with a margin of half a step. */
void kino_label_action(const kino_map_model *cfg, const kino_item *item, kino_segment action, float *const *targets);

/* For a kino_model. */
kino_model_outputs kino_map_forward(const kino_model_context *model, kino_graph *graph);
kino_tensor *kino_map_loss(const kino_model_context *model, kino_model_outputs outputs);
void kino_map_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                      kino_batch *batch);
kino_labels kino_decode_maps(const kino_model_context *model, const kino_item *items, const kino_values *const *outputs,
                             int count, kino_arena *arena);
