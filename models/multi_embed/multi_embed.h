/* The multi-embedding model (Chiang, Tseng and Tseng, Pattern Recognition 2022): at each scale a ConvLSTM denoising
 * autoencoder over a video's keyframes, whose encoder gives an embedding; and a scorer of pairs of frozen embeddings.
 * Of the sizes, only the scorer's are the paper's. */
#pragma once

#include "kino/model.h"

/* A cell of the recurrence stands for this many pixels each way. */
enum { KINO_MULTI_EMBED_STRIDE = 4, KINO_MULTI_EMBED_SCALES = 2 };

typedef struct {
    int stem_1, stem_2, hidden, scorer_width;
    enum { KINO_LAST_STATE, KINO_MEAN_STATE } embedding;
    bool normalize;
    double noise;
} kino_multi_embed_config;

extern const kino_option kino_multi_embed_options[];
extern const kino_model kino_multi_embed_model;

/* The autoencoder of one scale. `scope` starts the names of its parameters. */
typedef struct {
    const kino_multi_embed_config *cfg;
    const char *scope;
    int height, width;
} kino_autoencoder;

/* A batch of videos. Its input "frames" holds their RGB values from 0 to 1: [pixels, 3] for each frame. */
typedef struct {
    kino_recurrence recurrence;
    kino_tensor *frames;
    kino_tensor *owners; /* for each frame, the number of its video */
} kino_keyframe_batch;

kino_keyframe_batch kino_keyframe_inputs(const kino_autoencoder *net, kino_graph *graph, int videos, int steps);
/* Fills those inputs but "frames", for videos of these lengths. */
void kino_feed_keyframes(const int *lengths, int videos, int steps, kino_batch *batch);

typedef struct {
    kino_lstm_state last;    /* each video's state after its keyframes */
    kino_tensor *embeddings; /* [videos, kino_embedding_width] */
} kino_encoded;

/* The start is `first`, so that a long video can pass in pieces, or {0}. */
kino_encoded kino_encode(const kino_autoencoder *net, const kino_keyframe_batch *clean, kino_lstm_state first);
/* Such a start, as the inputs "first_h" and "first_c". */
kino_lstm_state kino_state_inputs(const kino_autoencoder *net, kino_graph *graph, int videos);
/* Makes the encoder's parameters in a graph that does not run it. */
void kino_name_encoder(const kino_autoencoder *net, kino_graph *graph);
int kino_embedding_width(const kino_autoencoder *net);

/* The frames under the input "noise", which is standard normal. */
kino_tensor *kino_noisy_frames(const kino_autoencoder *net, const kino_keyframe_batch *clean);
/* The decoder's estimate of the clean frames, from those and the encoder's state. */
kino_tensor *kino_restore(const kino_autoencoder *net, const kino_keyframe_batch *clean, kino_lstm_state encoded);
kino_tensor *kino_autoencoder_loss(const kino_autoencoder *net, const kino_keyframe_batch *clean);

/* The scorer's first half, which sees one video: u for the high and for the low embeddings, side by side. */
kino_tensor *kino_project_embeddings(const kino_multi_embed_config *cfg, kino_tensor *high, kino_tensor *low);
/* Its second half: the logit that the videos of each row are related. One side may be a single row. */
kino_tensor *kino_pair_logits(const kino_multi_embed_config *cfg, kino_tensor *first, kino_tensor *second);

/* The logits of up to `pairs`, as the input "pairs" counts them. The inputs "high" and "low" hold as many embeddings
 * as "videos" says, and "first" and "second" number each pair's, so a video is projected once. */
kino_tensor *kino_score_pairs(const kino_multi_embed_config *cfg, kino_graph *graph, int pairs,
                              const int widths[KINO_MULTI_EMBED_SCALES]);
/* Against the input "labels". */
kino_tensor *kino_scorer_loss(kino_tensor *logits);
