/* The weights and biases of linear maps, for layers that apply them in a way of their own. Each starts as PyTorch's
 * does, uniform within 1 / sqrt(fan_in), where an output sums `fan_in` values. */
#pragma once /* private to layers */

#include "kino/graph.h"

/* The parameter `name`.weight. */
kino_tensor *kino_layer_weight(kino_graph *graph, const char *name, long fan_in, kino_parameter_spec spec);
/* That of a Conv1d, or of a Conv2d if `planar`, as kino_convolve takes it. */
kino_tensor *kino_filters(kino_graph *graph, const char *name, int in, int out, int size, bool planar);

/* x plus the parameter `name`.bias. `init` may be NULL. */
kino_tensor *kino_add_bias(kino_tensor *x, const char *name, long fan_in, const kino_init *init);
