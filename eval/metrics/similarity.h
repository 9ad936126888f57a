/* The similarity of videos from their embeddings: Chamfer, symmetric Chamfer and query expansion. */
#pragma once

#include "kino/base.h"

/* Packed videos. A video has one or more parts (itself, its shots or its frames), and a part has `regions` vectors. */
typedef struct {
    int videos, regions, width;
    const int *offsets;   /* [videos + 1] each video's first part */
    const float *vectors; /* [parts, regions, width], each of length 1 or 0 */
} kino_embeddings;

/* Scales each of the vectors [count, width] to length 1. A zero vector stays. */
void kino_unit_vectors(float *vectors, size_t count, int width);

/* With S[i, j] the similarity of the query's part i and the video's part j, Chamfer is mean_i max_j S[i, j], and
 * symmetric Chamfer the mean of that and mean_j max_i S[i, j]. S is the cosine, or with several regions the Chamfer of
 * their cosines. Writes scores[query * stride + video]. */
bool kino_chamfer(const kino_embeddings *queries, const kino_embeddings *database, bool symmetric, float *scores,
                  size_t stride, kino_error *err);

/* Query expansion, in two steps, so that the database need not be in memory.
 * First the indices of the `most` highest scores, highest first and earliest on a tie. Returns how many there are. */
int kino_nearest_videos(const float *scores, int count, int most, int *nearest);
/* Then the query [width] becomes the direction of the mean of itself and its neighbours [count, width]. */
void kino_expand_query(float *query, const float *neighbours, int count, int width);
