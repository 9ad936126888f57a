/* ActionFormer (Zhang et al., ECCV 2022). A pyramid of transformer blocks halves a video again and again. Each step of
 * each level is a point, which says what actions it lies in and how far their ends are. */
#pragma once

#include "kino/model.h"

/* The options of model.c describe each field. */
typedef struct {
    enum { KINO_TRANSFORMER_BLOCKS, KINO_CONV_BLOCKS } blocks;
    int width, heads, stem, length, candidates;
    kino_numbers ranges, windows;
    bool norms, positions, mask_padding;
    double input_dropout, drop_path, first_gain, prior, first_offset;
    double radius, smoothing, regression_weight, first_normalizer;
    double min_score, shortest, nms_sigma, voting;
} kino_actionformer;

extern const kino_model kino_actionformer_model;

/* Level l has a point at every 2^l-th step. */
static inline int kino_pyramid_levels(const kino_actionformer *cfg) { return (int)cfg->ranges.count / 2; }
static inline int kino_level_points(int steps, int level) { return ((steps - 1) >> level) + 1; }
/* The steps in a level's window of attention; 0 for the whole video. */
int kino_level_window(const kino_actionformer *cfg, int level);
/* The length to which the authors' code pads a video of so many steps. */
int kino_padded_steps(const kino_actionformer *cfg, int steps);
/* Whether a row of that padding follows the video at this level. With model.mask_padding none does. */
bool kino_is_padded(const kino_actionformer *cfg, int steps, int level);

/* The outputs: logits [points, classes], and distances to the start and the end [points, 2], in strides. In training
 * each level of each video is an item, and all videos' finest levels come first. For decoding each video is an item,
 * with its levels in turn. */
enum { KINO_LOGITS, KINO_DISTANCES };
kino_model_outputs kino_actionformer_forward(const kino_model_context *model, kino_graph *graph);
/* The same for the loss alone: the distances are right at positive points, and computed only near them. */
kino_model_outputs kino_actionformer_near_positives(const kino_model_context *model, kino_graph *graph);
void kino_actionformer_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);

/* A head's result at a point depends on so many points on each side. */
enum { KINO_HEAD_LAYERS = 2, KINO_HEAD_REACH = KINO_HEAD_LAYERS + 1 };

void kino_actionformer_targets(const kino_model_context *model, const kino_item *items, int count,
                               kino_progress progress, kino_batch *batch);
kino_tensor *kino_actionformer_loss(const kino_model_context *model, kino_model_outputs outputs);
/* The distance-IoU loss [points, 1] between two segments around each point, given as distances [points, 2]. */
kino_tensor *kino_distance_iou_loss(kino_tensor *distances, kino_tensor *goal);

/* The dense teacher's term, for model.mean_teacher. */
kino_tensor *kino_actionformer_consistency(const kino_model_context *model, kino_graph *graph);
/* The pyramid's first level [steps, D] before its norm, of features x [steps, width]. */
kino_tensor *kino_actionformer_encode(const kino_model_context *model, kino_tensor *x);

kino_labels kino_actionformer_decode(const kino_model_context *model, const kino_item *items,
                                     const kino_values *const *outputs, int count, kino_arena *arena);

extern const struct kino_checkpoint_names kino_actionformer_checkpoints;
