/* Layers over the graph that joins each step to the `count` steps of its video that are nearest to it.
 * Edges lie on a grid [T, count], as kino_nearest_rows gives them. */
#pragma once

#include "kino/ops.h"

/* The 1 x 1 Conv2d `name` over x[neighbour] ++ x[step], for every edge. */
kino_tensor *kino_edge_conv(kino_tensor *x, const char *name, int out, int count);
/* For each step and channel, the largest value on its edges. */
kino_tensor *kino_max_over_edges(kino_tensor *edges);
/* For each step, the mean of its neighbours. */
kino_tensor *kino_mean_of_nearest(kino_tensor *x, int count);
