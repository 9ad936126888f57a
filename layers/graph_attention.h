/* Layers on a graph whose nodes are the regions of frames, `regions` rows to a frame. A node's neighbours are the
 * regions of its own frame and of the frames before and after, so no nodes x nodes matrix is ever formed. */
#pragma once

#include "kino/ops.h"

/* u = h Wq' Wk, for the weights [out, width] of the layers `query` and `key`: u_i . h_j is (Wq h_i) . (Wk h_j), at the
 * cost of one projection. */
kino_tensor *kino_folded_queries(kino_tensor *h, const char *query, const char *key, int out);

/* Over each node's neighbours j: sum_j softmax_j(u_i . h_j) h_j; the mean of h_j; its largest values. */
kino_tensor *kino_neighbour_attention(kino_tensor *u, kino_tensor *h, int regions);
kino_tensor *kino_neighbour_mean(kino_tensor *h, int regions);
kino_tensor *kino_neighbour_max(kino_tensor *h, int regions);
