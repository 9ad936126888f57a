/* The multi-embedding model as a model of retrieval. model.c divides a run into stages, encoders.c and pairs.c train
 * them, keyframes.c reads their input, and embed.c applies their weights. */
#pragma once /* private to models/multi_embed */

#include "data/features/features.h"
#include "data/sampler.h"
#include "models/checkpoints.h"
#include "models/function.h"
#include "models/multi_embed/multi_embed.h"

typedef struct {
    const char *name;
    kino_autoencoder net; /* which is square: a keyframe is resized to it without a crop */
    bool first_and_last;  /* it sees those frames of each shot, in place of its middle */
} multi_scale;

typedef struct {
    int videos[2];
    bool related;
} multi_pair;
typedef KINO_LIST(multi_pair) multi_pairs;

/* What the scorer trains on in one epoch. */
typedef struct {
    kino_arena arena;
    multi_pairs pairs;
    const float **embeddings; /* by video, for those in the pairs */
} multi_epoch;

typedef struct {
    int epochs, steps_per_epoch, batch, frames;
    double lr, temperature;
    enum { MULTI_DENOISING, MULTI_CONTRASTIVE } loss;
} multi_encoder_stage;

typedef struct {
    /* The options. */
    kino_multi_embed_config net;
    multi_encoder_stage encoder;
    enum { MULTI_UNI, MULTI_1, MULTI_2 } variant;
    enum { MULTI_HIGH, MULTI_LOW, MULTI_FINAL } stage;
    int high, low, batch, balance, white;
    bool first_and_last, allow_overlap;

    multi_scale scales[KINO_MULTI_EMBED_SCALES]; /* those in use: an encoder's stage has its own alone */
    int scale_count;
    int widths[KINO_MULTI_EMBED_SCALES], width; /* of their embeddings, which lie side by side; and of all together */

    /* While an encoder trains. */
    kino_sampler videos;
    const int *families;     /* by video */
    const kino_ints *copies; /* by video: those that are labelled as its copies */

    multi_epoch epoch;
} multi_model;

static inline bool multi_has_scorer(const multi_model *multi)
{
    return multi->variant == MULTI_2 && multi->stage == MULTI_FINAL;
}

/* A step of features is a shot: [height, width, 3] for its middle frame, or [3, height, width, 3] for its first, middle
 * and last. This checks that they are what each scale needs. */
bool kino_check_shots(kino_array shot, const multi_scale *scales, int count, kino_error *err);
int kino_count_keyframes(const kino_rows *video, const multi_scale *scale);
/* Fills out [count, size, size, 3] from keyframe `first` on. */
bool kino_read_keyframes(const kino_rows *video, const multi_scale *scale, int first, int count, float *out,
                         kino_error *err);

/* The batches of an encoder's stage. The first returns the steps of an epoch. */
long kino_plan_encoder(kino_model_context *model);
bool kino_fill_denoising(const kino_model_context *model, long step, kino_batch *batch, kino_error *err);
bool kino_fill_edited_copies(const kino_model_context *model, long step, kino_batch *batch, kino_error *err);

/* Those of the scorer's stage. */
bool kino_plan_pairs(kino_model_context *model, long *steps_per_epoch, kino_error *err);
int kino_pairs_in_step(const kino_model_context *model);
bool kino_draw_pairs(kino_model_context *model, kino_weights *weights, long epoch, bool midway, kino_error *err);
void kino_fill_pairs(const kino_model_context *model, long step, kino_batch *batch);
/* k:k, shuffled: each of the P copies and (k - 1) P more with replacement, and k P unrelated pairs, with replacement
 * only if there are too few. A pair is unrelated if one of its videos has a copy and the other is of another family.
 * There must be pairs of both kinds. */
multi_pairs kino_balance_pairs(const kino_annotations *copies, int k, kino_random random, kino_arena *arena);

typedef struct multi_embedder multi_embedder;
multi_embedder *kino_multi_embedder(const multi_model *multi, kino_weights *weights, kino_arena *arena,
                                    kino_error *err);
/* Fills out [width]. */
bool kino_multi_embed(const multi_embedder *embedder, const kino_rows *video, float *out, kino_error *err);
bool kino_multi_retriever(kino_model_context *model, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                          kino_error *err);

extern const kino_checkpoint_names kino_multi_checkpoints;
