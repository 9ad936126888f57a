/* The similarity of videos from their embeddings: Chamfer and symmetric Chamfer. */
#pragma once

#include "kino/retriever.h"

/* Scales each of the vectors [count, width] to length 1. A zero vector stays. */
void kino_unit_vectors(float *vectors, size_t count, int width);

/* With S[i, j] the similarity of the query's part i and the video's part j, Chamfer is mean_i max_j S[i, j], and
 * symmetric Chamfer the mean of that and mean_j max_i S[i, j]. S is the cosine, or with several regions the Chamfer of
 * their cosines. The vectors have length 1 or 0. Writes scores[query * stride + video]. */
bool kino_chamfer(const kino_embeddings *queries, const kino_embeddings *database, bool symmetric, float *scores,
                  size_t stride, kino_error *err);

/* The indices of the `most` highest scores, highest first and earliest on a tie. Returns how many there are. */
int kino_nearest_videos(const float *scores, int count, int most, int *nearest);
