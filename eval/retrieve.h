/* A trained model as evaluation, `kino index` and `kino search` use it: it embeds a video, and compares embeddings. */
#pragma once

#include "data/features/features.h"
#include "eval/metrics/similarity.h"

/* One video's embedding: the vectors of its shots, or a single one. */
typedef struct {
    int parts;
    const float *vectors; /* [parts, width] */
    const int *firsts;    /* [parts + 1] each part's first step; may be NULL for a single part */
} kino_embedding;

typedef struct kino_retriever {
    void *model;
    int width;     /* of a part */
    int expansion; /* the neighbours that a query is averaged with, if its embedding is one unit vector; or 0 */
    /* The options that change an embedding although the weights stay, as text. An index holds one kind alone. */
    const char *settings;
    bool reentrant; /* several threads may call `compare` at once */

    /* Only where `width` depends on the features: learns the axes of their rows before all else, and returns it. */
    int (*fit_rows)(void *model, kino_array row);
    /* The store may be lazy: ask kino_features_measure for a video's steps, or kino_features_load for all of it. */
    bool (*embed)(void *model, const kino_features *features, int video, kino_arena *arena, kino_embedding *out,
                  kino_error *err);
    /* Writes scores[query * stride + video]; higher is more similar. */
    bool (*compare)(void *model, const kino_embeddings *queries, const kino_embeddings *videos, float *scores,
                    size_t stride, kino_error *err);
} kino_retriever;

/* An embedding that is not finite is an error. Every message has the video's name. */
bool kino_embed_video(const kino_retriever *retriever, const kino_features *features, int video, const char *name,
                      kino_arena *arena, kino_embedding *out, kino_error *err);
kino_embeddings kino_pack_embeddings(const kino_embedding *each, int count, int width, kino_arena *arena);

/* Videos in blocks, numbered on from one block to the next. */
typedef KINO_LIST(kino_embeddings) kino_database;

/* Compares, expands the queries if the retriever asks for that, and compares again. `own` [queries] has each query's
 * number in the database, or -1: a query is not its own neighbour. */
bool kino_retrieve(const kino_retriever *retriever, const kino_embeddings *queries, const int *own,
                   const kino_database *database, float *scores, size_t stride, kino_error *err);
