/* Embedding and comparing videos through any retriever, with query expansion. */
#include "models/retriever.h"

#include "base/finite.h"
#include "kino/base.h"

#include <string.h>

bool kino_embed_video(const kino_retriever *retriever, const kino_features *features, int video, const char *name,
                      kino_arena *arena, kino_embedding *out, kino_error *err)
{
    if (!retriever->embed(retriever->model, features, video, arena, out, err))
        return strstr(err->message, name) ? false : kino_fail_at(err, "%s", name);
    return kino_all_finite(out->vectors, (size_t)out->parts * retriever->width) ||
           kino_fail(err, "%s: the embedding is not finite; the weights or these features are too large", name);
}

kino_embeddings kino_pack_embeddings(const kino_embedding *each, int count, int width, kino_arena *arena)
{
    int *offsets = KINO_NEW(arena, int, count + 1);
    for (int i = 0; i < count; i++)
        offsets[i + 1] = offsets[i] + each[i].parts;
    const size_t part_bytes = width * sizeof(float);
    float *vectors = kino_alloc(arena, offsets[count], part_bytes);
    for (int i = 0; i < count; i++)
        memcpy(vectors + (size_t)offsets[i] * width, each[i].vectors, each[i].parts * part_bytes);
    return (kino_embeddings){count, 1, width, offsets, vectors};
}

static bool compare_with_all(const kino_retriever *retriever, const kino_embeddings *queries,
                             const kino_database *database, float *scores, size_t stride, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    size_t *firsts = KINO_NEW(&scratch, size_t, database->count + 1);
    for (size_t block = 0; block < database->count; block++)
        firsts[block + 1] = firsts[block] + database->items[block].videos;
    bool compared = true;
    /* Not by an `if` clause: inside even an idle parallel region, each of the model's own would start new threads. */
    if (!retriever->reentrant || database->count == 1) {
        for (size_t block = 0; compared && block < database->count; block++)
            compared = retriever->compare(retriever->model, queries, &database->items[block], scores + firsts[block],
                                          stride, err);
        return compared;
    }
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t block = 0; block < database->count; block++) {
        kino_error fault;
        if (!retriever->compare(retriever->model, queries, &database->items[block], scores + firsts[block], stride,
                                &fault)) {
#pragma omp critical(kino_compare_fault)
            {
                compared = false;
                *err = fault;
            }
        }
    }
    return compared;
}

static const float *vector_of(const kino_database *database, int video)
{
    const kino_embeddings *block = database->items;
    for (; video >= block->videos; block++)
        video -= block->videos;
    return block->vectors + (size_t)block->offsets[video] * block->width;
}

static void expand(const kino_retriever *retriever, const kino_database *database, const float *scores, int own,
                   float *query)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = retriever->width;
    int videos = 0, taken = 0;
    for (size_t block = 0; block < database->count; block++)
        videos += database->items[block].videos;
    int *nearest = KINO_NEW(&scratch, int, retriever->expansion + 1);
    const int found = kino_nearest_videos(scores, videos, retriever->expansion + 1, nearest);
    float *neighbours = kino_alloc(&scratch, found * width, sizeof *neighbours);
    for (int i = 0; i < found && taken < retriever->expansion; i++)
        if (nearest[i] != own)
            memcpy(neighbours + taken++ * width, vector_of(database, nearest[i]), width * sizeof *neighbours);
    kino_expand_query(query, neighbours, taken, retriever->width);
}

bool kino_retrieve(const kino_retriever *retriever, const kino_embeddings *queries, const int *own,
                   const kino_database *database, float *scores, size_t stride, kino_error *err)
{
    if (!compare_with_all(retriever, queries, database, scores, stride, err))
        return false;
    if (!retriever->expansion)
        return true;
    KINO_SCOPED_ARENA(scratch);
    const size_t width = retriever->width;
    float *vectors = kino_copy(&scratch, queries->vectors, queries->videos * width, sizeof *vectors);
    for (int q = 0; q < queries->videos; q++)
        expand(retriever, database, scores + q * stride, own[q], vectors + q * width);
    kino_embeddings expanded = *queries;
    expanded.vectors = vectors;
    return compare_with_all(retriever, &expanded, database, scores, stride, err);
}
