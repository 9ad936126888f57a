/* VRAG as a model of retrieval: model.c trains, prepare.c fits what training starts from, and embed.c embeds videos of
 * any length. */
#pragma once /* private to models/vrag */

#include "data/features/features.h"
#include "models/function.h"
#include "models/vrag/triplets.h"
#include "models/vrag/vrag.h"

typedef struct {
    /* The options. */
    kino_vrag_config net;
    const char *frame_rates;
    bool double_short;
    int batch, clip_frames, triplets, nearest, whitening_frames;
    enum { VRAG_BOTH_POOLS, VRAG_COPIES, VRAG_AUGMENTED } pools;
    enum { VRAG_LISTED, VRAG_MINED } negatives;
    enum { VRAG_TRIPLET, VRAG_CONTRASTIVE } loss;
    double temperature, min_overlap, shot_threshold, input_share;
    enum { VRAG_VIDEO_LEVEL, VRAG_SHOT_LEVEL } level;
    enum { VRAG_CHAMFER, VRAG_SYMMETRIC } similarity;
    int expansion, frames_at_once;

    /* While it trains. */
    int regions, channels;
    const int *families;       /* by video */
    kino_triplet_pool pool[2]; /* of copies, and of augmented videos */
    bool mines, has_mined;
    struct {
        kino_arena arena;
        long number, size;
        const kino_pool_entry **entries;
    } draw; /* one epoch's worth */
} vrag_model;

/* A step of features is its regions, each with the channels of the last axis. */
static inline int vrag_channels(const kino_rows *video)
{
    const kino_array step = kino_features_step_shape(video->store);
    return step.rank ? (int)step.shape[step.rank - 1] : 1;
}

/* The authors' code doubles a clip of two frames. It does so with one frame too, which changes nothing. */
static inline bool vrag_doubles(const vrag_model *vrag, int frames) { return vrag->double_short && frames == 2; }

/* So many frames must fit in one tensor. The message names the options that ask for them. */
bool kino_vrag_check_capacity(int frames, int width, const char *options, kino_error *err);

/* Names the tables of mined negatives in the graph, so that checkpoints keep them. */
void kino_vrag_keep_negatives(const vrag_model *vrag, kino_graph *graph);
/* Whether the model has a whitening that is not yet fitted. A graph must have been recorded. */
bool kino_vrag_lacks_whitening(const vrag_model *vrag, const kino_weights *weights, int channels);
bool kino_vrag_fit_whitening(kino_model_context *model, kino_weights *weights, kino_error *err);
/* Mines the negatives, unless the weights have them already, and hands them to the pools. */
bool kino_vrag_mine(kino_model_context *model, kino_weights *weights, long epoch, bool midway, kino_error *err);

bool kino_vrag_retriever(kino_model_context *model, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                         kino_error *err);
