/* Layers: ops with their parameters. `name` gets ".weight" and ".bias", with PyTorch's shapes and first values. */
#pragma once

#include "autograd/ops.h"

/* The scope of a mean teacher's parameters. */
#define KINO_TEACHER "teacher."

/* "name.part", for as long as the graph of x lasts. */
const char *kino_subname(const kino_tensor *x, const char *name, const char *part);

typedef struct {
    int out;
    bool no_bias;
    float xavier_gain; /* if set, the weights start as Xavier's */
    const kino_init *bias_init;
} kino_linear_args;
#define kino_linear(x, name, ...) kino_linear_with(x, name, (kino_linear_args){__VA_ARGS__})
kino_tensor *kino_linear_with(kino_tensor *x, const char *name, kino_linear_args args);

/* Conv1d along time, or Conv2d if x lies on a grid, with zero "same" padding. */
typedef struct {
    int out, size, groups, stride;
    const kino_init *bias_init;
} kino_conv_args;
#define kino_conv(x, name, ...) kino_conv_with(x, name, (kino_conv_args){__VA_ARGS__})
kino_tensor *kino_conv_with(kino_tensor *x, const char *name, kino_conv_args args);

/* Its parameter `name`.weight, as kino_convolve takes it. */
kino_tensor *kino_filters(kino_graph *graph, const char *name, int in, int out, int size, bool planar);

/* Adds the parameter `name`.bias of a layer whose outputs each sum `fan_in` values. `init` may be NULL. */
kino_tensor *kino_add_bias(kino_tensor *x, const char *name, long fan_in, const kino_init *init);
/* The parameter `name`.weight of such a layer. */
kino_tensor *kino_layer_weight(kino_graph *graph, const char *name, long fan_in, kino_parameter_spec spec);

kino_init kino_xavier(int in, int out, float gain);

/* PyTorch's LayerNorm; and VASNet's form, with `name`.gamma and `name`.beta, over (unbiased deviation + 1e-6). */
kino_tensor *kino_layer_norm(kino_tensor *x, const char *name);
kino_tensor *kino_std_norm(kino_tensor *x, const char *name);
/* Each row over max(its length, eps). */
kino_tensor *kino_unit_rows(kino_tensor *x, float eps);

/* Row i is sum_j softmax_j(scale q_i . k_j) v_j, inside each item and for each head. The scale is
 * 1 / sqrt(a head's width) by default. `by_columns` sums over i instead, as VASNet's released code does.
 * With `causal`, row i meets no row after it. */
typedef struct {
    kino_pairing pairs;
    float scale, dropout;
    bool by_columns, causal;
} kino_attention_args;
#define kino_attention(q, k, v, ...) kino_attention_with(q, k, v, (kino_attention_args){__VA_ARGS__})
kino_tensor *kino_attention_with(kino_tensor *q, kino_tensor *k, kino_tensor *v, kino_attention_args args);
/* The same from scores laid out as kino_pair_scores gives them. The scale is 1 by default. */
kino_tensor *kino_attend(kino_tensor *scores, kino_tensor *v, kino_attention_args args);
/* Self-attention's scores of one head, without the pairs whose distance |i - j| is below `least`, or is `limit` or
 * more. Zero sets no bound. */
kino_tensor *kino_keep_distances(kino_tensor *scores, int least, int limit);

/* A softmax down each column, over the rows of each item. */
kino_tensor *kino_item_softmax(kino_tensor *logits);
/* One row for each item: the sum of its rows of x under the weights [rows, 1]. */
kino_tensor *kino_pool(kino_tensor *x, kino_tensor *weights);

/* PyTorch's: channel (c, a, b) of a whole grid's cell (y, x) becomes channel c of the pixel (factor y + a,
 * factor x + b). The result has its pixels line by line, but no grid. */
kino_tensor *kino_pixel_shuffle(kino_tensor *x, int factor);
/* One row for each item, in PyTorch's order: channel by channel. */
kino_tensor *kino_flatten(kino_tensor *x);

/* Dropout of whole channels: a dropped channel of an item is zero in all its rows. */
kino_tensor *kino_channel_dropout(kino_tensor *x, float rate);

/* Step t of each item becomes its step t + by, or zero beyond the ends; t + by around the ends; T - 1 - t. */
kino_tensor *kino_shift_time(kino_tensor *x, int by);
kino_tensor *kino_roll_time(kino_tensor *x, int by);
kino_tensor *kino_reverse_time(kino_tensor *x);
