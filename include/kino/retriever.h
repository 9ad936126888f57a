/* A trained model of retrieval, as evaluation, `kino index` and `kino search` use it: it embeds a video, and may say
 * how embeddings are compared. */
#pragma once

#include "kino/features.h"

/* One video's embedding: the vectors of its shots, or a single one. */
typedef struct {
    int parts;
    const float *vectors; /* [parts, width] */
    const int *firsts;    /* [parts + 1] each part's first step; may be NULL for a single part */
} kino_embedding;

/* Packed videos. A video has one or more parts (itself, its shots or its frames), and a part has `regions` vectors. */
typedef struct {
    int videos, regions, width;
    const int *offsets;   /* [videos + 1] each video's first part */
    const float *vectors; /* [parts, regions, width] */
} kino_embeddings;

/* Only `width` and `embed` are needed. */
typedef struct kino_retriever {
    void *model;
    int width; /* of a part */
    /* Puts the embedding's vectors in the arena. */
    bool (*embed)(void *model, const kino_rows *video, kino_arena *arena, kino_embedding *out, kino_error *err);

    /* Writes scores[query * stride + video]; higher is more similar. Without this, the vectors are scaled to length 1,
     * and two videos score their Chamfer similarity, which for single vectors is the cosine. */
    bool (*compare)(void *model, const kino_embeddings *queries, const kino_embeddings *videos, float *scores,
                    size_t stride, kino_error *err);
    int regions;    /* the vectors that Chamfer finds side by side in a part, if they are several */
    bool symmetric; /* Chamfer is averaged over both directions */
    int expansion;  /* the nearest videos that a query's single vector is averaged with, for a second search */

    /* The options that change an embedding although the weights stay, as text. An index holds one kind alone. */
    const char *settings;
    /* Where `width` follows the features, it is 0 until this gets the axes of their rows and sets it. */
    void (*fit_rows)(struct kino_retriever *self, int regions, int channels);
    const struct kino_feature_scale *scale; /* the trainer sets it: the run's, by which `embed` gets its rows */
} kino_retriever;
