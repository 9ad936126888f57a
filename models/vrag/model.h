/* The VRAG task: task.c trains, prepare.c fits what training starts from, and embed.c embeds videos of any length. */
#pragma once /* private to train/tasks/vrag */

#include "data/triplets.h"
#include "models/function.h"
#include "models/vrag/vrag.h"
#include "train/tasks/retrieval.h"

typedef struct {
    int batch, clip_frames, triplets;
    enum { VRAG_BOTH_POOLS, VRAG_COPIES, VRAG_AUGMENTED } pools;
    enum { VRAG_LISTED, VRAG_MINED } negatives;
    double min_overlap;
    int nearest, whitening_frames;
} vrag_training;

typedef struct {
    enum { VRAG_VIDEO_LEVEL, VRAG_SHOT_LEVEL } level;
    double shot_threshold;
    enum { VRAG_CHAMFER, VRAG_SYMMETRIC } similarity;
    int expansion, frames_at_once;
} vrag_inference;

typedef struct {
    const char *frame_rates;
    bool double_short;
} vrag_frames;

typedef struct {
    kino_retrieval_set set; /* first, for the shared hooks */

    kino_data_config data;
    kino_retrieval_config retrieval;
    vrag_frames reading;
    kino_vrag_config model;
    vrag_training training;
    vrag_inference inference;

    kino_request request;
    int regions, channels;      /* of the training videos */
    int *frames;                /* [training videos] */
    kino_triplet_pool pools[2]; /* of copies, and of augmented videos */
    bool mines, prepared;
    struct {
        kino_arena arena;
        long number, size;
        const kino_pool_entry **entries;
    } draw; /* one epoch's worth */
} vrag_task;

extern const kino_option kino_vrag_inference_options[];

/* A step of features is its regions, each with the channels of the last axis. */
static inline int vrag_channels(const kino_features *features)
{
    const kino_array step = kino_features_step_shape(features);
    return step.rank ? (int)step.shape[step.rank - 1] : 1;
}

/* So many frames must fit in one tensor. The message names the options that ask for them. */
bool kino_vrag_check_room(const kino_features *features, int frames, const char *options, kino_error *err);

/* The authors' code doubles a clip of two frames. It does so with one frame too, which changes nothing. */
static inline bool vrag_doubles(const vrag_task *task, int frames) { return task->reading.double_short && frames == 2; }

/* Names the tables of mined negatives in the graph, so that checkpoints keep them. */
void kino_vrag_keep_negatives(const vrag_task *task, kino_graph *graph);
/* Whether the model has a whitening that is not yet fitted. A graph must have been recorded. */
bool kino_vrag_lacks_whitening(const vrag_task *task, const kino_weights *weights, int channels);
/* Fits the whitening and mines the negatives, unless the weights have them already, and hands those to the pools. */
bool kino_vrag_prepare(vrag_task *task, kino_weights *weights, kino_error *err);

bool kino_vrag_retriever(void *self, kino_weights *weights, kino_arena *arena, kino_retriever *out, kino_error *err);

extern const kino_checkpoint_names kino_vrag_exchange;
