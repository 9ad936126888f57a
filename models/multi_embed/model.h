/* The multi-embedding task. task.c divides a run into stages, denoise.c and pairs.c train them, and embed.c and
 * retrieve.c apply their weights. */
#pragma once /* private to train/tasks/multi_embed */

#include "data/balance.h"
#include "data/keyframes.h"
#include "data/sampler.h"
#include "models/function.h"
#include "models/multi_embed/multi_embed.h"
#include "train/tasks/retrieval.h"

typedef struct {
    enum { MULTI_UNI, MULTI_1, MULTI_2 } variant;
    int high, low;
    bool first_and_last;
} multi_variant;

typedef struct {
    int epochs, steps_per_epoch, batch, frames;
    double lr;
} multi_denoising;

typedef struct {
    enum { MULTI_HIGH, MULTI_LOW, MULTI_FINAL } stage;
    int batch, balance;
} multi_training;

typedef struct {
    const char *name;
    kino_autoencoder net;
    kino_keyframe_view view;
} multi_scale;

typedef struct multi_embedder multi_embedder;

/* What the scorer trains on in one epoch. */
typedef struct {
    kino_arena arena;
    kino_labelled_pairs pairs;
    const float **embeddings; /* by video, for those in the pairs */
} multi_epoch;

typedef struct {
    kino_retrieval_set set; /* first, for the shared hooks */

    kino_data_config data;
    kino_retrieval_config retrieval;
    kino_feature_config layout;
    kino_multi_embed_config model;
    multi_variant variant;
    multi_denoising denoising;
    multi_training training;

    kino_request request;
    multi_scale scales[KINO_MULTI_EMBED_SCALES]; /* those in use: an autoencoder's stage has its own alone */
    int scale_count;
    kino_sampler videos;
    multi_epoch epoch;
} multi_task;

static inline bool multi_has_scorer(const multi_task *task)
{
    return task->variant.variant == MULTI_2 && task->training.stage == MULTI_FINAL;
}

/* Each sets the steps of an epoch and adds to the summary. */
void kino_multi_plan_denoising(multi_task *task, kino_findings *findings);
bool kino_multi_plan_pairs(multi_task *task, kino_findings *findings, kino_error *err);

kino_tensor *kino_multi_denoising_loss(const multi_task *task, kino_graph *graph);
bool kino_multi_fill_frames(multi_task *task, long step, kino_batch *batch, kino_error *err);

kino_tensor *kino_multi_pair_loss(const multi_task *task, kino_graph *graph);
bool kino_multi_draw_pairs(multi_task *task, kino_weights *weights, long epoch, kino_error *err);
void kino_multi_fill_pairs(const multi_task *task, long step, kino_batch *batch);

bool kino_multi_check_shots(const multi_task *task, const kino_features *features, kino_error *err);

/* A video's embeddings lie side by side, scale after scale: this many values. */
int kino_multi_width(const multi_task *task);
multi_embedder *kino_multi_embedder(const multi_task *task, kino_weights *weights, kino_arena *arena, kino_error *err);
bool kino_multi_embed(const multi_embedder *embedder, const kino_features *features, int video, float *out,
                      kino_error *err);

bool kino_multi_retriever(void *self, kino_weights *weights, kino_arena *arena, kino_retriever *out, kino_error *err);

extern const kino_checkpoint_names kino_multi_exchange;
