/* The parts that models are made of: layers, losses, transformers, recurrences and the mean teacher. */
#pragma once

#include "kino/graph.h"
#include "kino/ops.h"
#include "kino/options.h"

/* Layers: ops with their parameters. `name` gets ".weight" and ".bias", with PyTorch's shapes and first values. */

/* The scope of a mean teacher's parameters. */
#define KINO_TEACHER "teacher."

/* "name.part", for as long as the graph of x lasts. */
const char *kino_subname(const kino_tensor *x, const char *name, const char *part);

/* PyTorch's Linear, from x's width to `out`. */
typedef struct {
    int out;
    bool no_bias;
    float xavier_gain; /* if set, the weights start as Xavier's */
    const kino_init *bias_init;
} kino_linear_args;
#define kino_linear(x, name, ...) kino_linear_with(x, name, (kino_linear_args){__VA_ARGS__})
kino_tensor *kino_linear_with(kino_tensor *x, const char *name, kino_linear_args args);

/* Conv1d along time, or Conv2d if x lies on a grid, with zero "same" padding. `size` is odd. The groups, the stride and
 * the dilation are 1 by default. */
typedef struct {
    int out, size, groups, stride;
    const kino_init *bias_init;
    int dilation;
    bool no_bias;
} kino_conv_args;
#define kino_conv(x, name, ...) kino_conv_with(x, name, (kino_conv_args){__VA_ARGS__})
kino_tensor *kino_conv_with(kino_tensor *x, const char *name, kino_conv_args args);

/* The first values of nn.init.xavier_uniform_. */
kino_init kino_xavier(int in, int out, float gain);

/* PyTorch's LayerNorm, over each row. */
typedef struct {
    float eps;           /* 1e-5 by default */
    bool channels_first; /* a checkpoint holds the parameters as [1, width, 1] */
} kino_layer_norm_args;
#define kino_layer_norm(x, name, ...) kino_layer_norm_with(x, name, (kino_layer_norm_args){__VA_ARGS__})
kino_tensor *kino_layer_norm_with(kino_tensor *x, const char *name, kino_layer_norm_args args);
/* A form with `name`.gamma and `name`.beta, over (unbiased deviation + 1e-6). */
kino_tensor *kino_std_norm(kino_tensor *x, const char *name);
/* PyTorch's GroupNorm: over all the rows of an item, for each of `groups` equal pieces of the width. */
kino_tensor *kino_group_norm(kino_tensor *x, const char *name, int groups);
/* Each row over max(its length, eps). */
kino_tensor *kino_unit_rows(kino_tensor *x, float eps);

/* Row i is sum_j softmax_j(scale q_i . k_j) v_j, inside each item and for each head. The scale is
 * 1 / sqrt(a head's width) by default. `by_columns` sums over i instead, as some released code does.
 * With `causal`, row i meets no row after it. */
typedef struct {
    kino_pairing pairs;
    float scale, dropout;
    bool by_columns, causal;
    kino_tensor *bias; /* added to each q_i . k_j, in the layout of kino_pair_scores; or NULL */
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
/* One row for each item, in PyTorch's order: channel by channel. Its width needs items of one length. */
kino_tensor *kino_flatten(kino_tensor *x);

/* Dropout of whole channels: a dropped channel of an item is zero in all its rows. */
kino_tensor *kino_channel_dropout(kino_tensor *x, float rate);

/* Drop path (stochastic depth): in training, each item skips a residual branch with probability `rate`, and the branch
 * is computed for the others alone:
 *     path = kino_draw_drop_path(x, 0.1);
 *     x = kino_add(x, kino_leave_branch(path, f(kino_enter_branch(path, x)), shape));
 * `shape` has the rows that f would give for all items. What is kept is scaled by 1 / (1 - rate). */
typedef struct {
    kino_tensor *kept; /* the numbers of the items, or NULL for all */
    float rate;
} kino_drop_path;
kino_drop_path kino_draw_drop_path(const kino_tensor *x, float rate);
kino_tensor *kino_enter_branch(kino_drop_path path, kino_tensor *x);
kino_tensor *kino_leave_branch(kino_drop_path path, kino_tensor *branch, kino_shape shape);

/* Moves along time. In each item of T rows, row t of the result is: */
kino_tensor *kino_shift_time(kino_tensor *x, int by); /* row t + by, or zeros beyond the ends */
kino_tensor *kino_roll_time(kino_tensor *x, int by);  /* row (t + by) mod T */
kino_tensor *kino_reverse_time(kino_tensor *x);       /* row T - 1 - t */

/* Each item resampled to the rows that it has in `shape`, as PyTorch's interpolate does without align_corners. */
typedef enum { KINO_LINEAR, KINO_NEAREST_STEP } kino_interpolation;
kino_tensor *kino_resize_time(kino_tensor *x, kino_shape shape, kino_interpolation how);

/* For a column of positions p: the sine and the cosine of p / 10000^(2k / width), in the columns 2k and 2k + 1. */
kino_tensor *kino_sinusoids(kino_tensor *positions, int width);

/* Pieces of losses. A condition is 1 or 0, and the mean of an empty set is 0. */

/* The mean of the values whose condition is 1. */
kino_tensor *kino_mean_where(kino_tensor *values, kino_tensor *condition);
/* (a - b)^2, value by value. */
kino_tensor *kino_squared_error(kino_tensor *a, kino_tensor *b);
/* The mean of (a - b)^2 in each item. */
kino_tensor *kino_item_mse(kino_tensor *a, kino_tensor *b);

/* -(mean over positives of ln p + mean over the rest of ln(1 - p)) / 2, with 1e-6 inside each logarithm.
 * Each mean divides by its count plus `damping`. */
kino_tensor *kino_balanced_log_loss(kino_tensor *probability, kino_tensor *positive, float damping);

/* -(target ln p + (1 - target) ln(1 - p)) for p = sigmoid(logit), value by value. */
kino_tensor *kino_binary_cross_entropy(kino_tensor *logit, kino_tensor *target);

/* The mean over rows, for logits [rows, classes] and class numbers [rows, 1] held as floats. */
kino_tensor *kino_cross_entropy(kino_tensor *logits, kino_tensor *classes);

/* The mean over rows of max(0, cos(anchor, negative) - cos(anchor, positive) + margin). */
kino_tensor *kino_triplet_loss(kino_tensor *anchor, kino_tensor *positive, kino_tensor *negative, float margin);
/* InfoNCE: the cross-entropy by which anchor i picks candidate i among all candidates, from their cosines over the
 * temperature. The conditions `left_out` [anchors, candidates], if given, mark those that are no negatives for it. */
kino_tensor *kino_contrastive_loss(kino_tensor *anchors, kino_tensor *candidates, kino_tensor *left_out,
                                   float temperature);

/* total + weight x term, where a NULL total is 0. The term, unweighted, is put out under `name` for the logs. */
kino_tensor *kino_add_term(kino_tensor *total, const char *name, double weight, kino_tensor *term);

/* DETR's post-norm transformer, with its keys and first values. Positions join queries and keys, never values. */

typedef struct {
    int heads, ffn;
    kino_tensor *(*activation)(kino_tensor *); /* ReLU by default */
    float dropout;                             /* on the attention weights, after the activation and on each branch */
    float drop_path;   /* the share of items that skip a branch, which is then not computed for them */
    bool prelu;        /* the activation is instead a PReLU, whose one slope is `layer`.activation.weight */
    kino_tensor *mask; /* the attention's `bias`, or NULL; it goes with no drop path */
} kino_transformer;

/* PyTorch's MultiheadAttention, inside each item. */
kino_tensor *kino_multihead(const kino_transformer *cfg, kino_tensor *queries, kino_tensor *keys, kino_tensor *values,
                            const char *name);

/* linear2(dropout(activation(linear1(x)))), with the parameters `layer`.linear1 and `layer`.linear2. */
kino_tensor *kino_feed_forward(const kino_transformer *cfg, kino_tensor *x, const char *layer);

/* The two halves of a layer: norm(x + multihead(...)), where the queries have x's rows, and norm(x + ffn(x)).
 * Parameters are named `layer`.`attention`, `layer`.linear1, `layer`.linear2 and `layer`.`norm`. */
typedef struct {
    kino_tensor *queries, *keys, *values; /* each is x by default */
    const char *attention, *norm;         /* "self_attn" and "norm1" by default */
} kino_attention_block_args;
#define kino_attention_block(cfg, x, layer, ...) \
    kino_attention_block_with(cfg, x, layer, (kino_attention_block_args){__VA_ARGS__})
kino_tensor *kino_attention_block_with(const kino_transformer *cfg, kino_tensor *x, const char *layer,
                                       kino_attention_block_args args);
kino_tensor *kino_feed_forward_block(const kino_transformer *cfg, kino_tensor *x, const char *layer, const char *norm);

/* `layers` layers, `name`.layers.N. Of each item, only the first rows, as many as it has in `keys`, are attended to.
 * The result is its last rows, as many as it has in `wanted`; the last layer computes no others. Both are all
 * of its rows by default, and there need be no `position`. */
typedef struct {
    int layers;
    kino_tensor *position;
    kino_shape keys, wanted;
} kino_encoder_args;
#define kino_encoder(cfg, x, name, ...) kino_encoder_with(cfg, x, name, (kino_encoder_args){__VA_ARGS__})
kino_tensor *kino_encoder_with(const kino_transformer *cfg, kino_tensor *x, const char *name, kino_encoder_args args);

/* Fills out [length, width], for an even width. Row i has the sine and cosine of 2 pi (i + 1) / length over
 * 10000^(2k / width) in its columns 2k and 2k + 1. */
void kino_sine_positions(int length, int width, float *out);

/* The ConvLSTM of Shi et al. (NeurIPS 2015) without peepholes, over videos of different lengths.
 * A batch has one item for each real frame, video after video. */

/* Which frames each step of a recurrence works on. A video that has ended takes no part in later steps. */
typedef struct {
    kino_shape frames;    /* an item for each */
    kino_tensors now;     /* by step: the numbers of its frames */
    kino_tensors carried; /* by step: where their videos stood in the step before, or in the first state */
    kino_tensor *last;    /* [videos, 1]: the number of each video's last frame */
} kino_recurrence;

/* Its inputs, for `videos` of 1 to `steps` frames; and their values for videos of these lengths. */
kino_recurrence kino_recurrence_inputs(kino_graph *graph, int videos, int steps);
void kino_feed_recurrence(const int *lengths, int videos, int steps, kino_batch *batch);

typedef struct {
    kino_tensor *h, *c;
} kino_lstm_state;

/* The state after each frame of x, where each video starts from its item of `first`, or from zeros:
 *     (i, f, o, g) = conv([x, h])     c = s(f) c + s(i) tanh(g)     h = s(o) tanh(c)
 * `name` is that convolution. The bias of f starts 1 higher than the others. */
typedef struct {
    int hidden, size;
    kino_lstm_state first;
} kino_conv_lstm_args;
#define kino_conv_lstm(x, recurrence, name, ...) \
    kino_conv_lstm_with(x, recurrence, name, (kino_conv_lstm_args){__VA_ARGS__})
kino_lstm_state kino_conv_lstm_with(kino_tensor *x, const kino_recurrence *recurrence, const char *name,
                                    kino_conv_lstm_args args);

/* Of those, each video's last. */
kino_lstm_state kino_last_state(kino_lstm_state states, const kino_recurrence *recurrence);

/* The mean teacher (Tarvainen and Valpola, 2017): a model is held to the predictions of its own moving average, which
 * needs no labels. The teacher is the same model recorded in the scope KINO_TEACHER, with its outputs detached; the
 * optimiser moves it if the objective says `mean_teacher`. */

/* The switch for a model whose paper has no teacher. */
typedef struct {
    bool mean_teacher;
    double consistency_weight, ramp_epochs;
} kino_mean_teacher_config;

extern const kino_option kino_mean_teacher_options[];

/* term x weight x exp(-5 (1 - min(epoch / epochs, 1))^2), since a young teacher knows nothing. */
kino_tensor *kino_ramp_up(kino_tensor *term, double weight, double epochs);
/* Fills the input "epoch" that it reads, if the batch has it. */
void kino_feed_epoch(long epoch, kino_batch *batch);

/* loss + the ramped consistency, which is put out unweighted for the logs. */
kino_tensor *kino_add_consistency(const kino_mean_teacher_config *cfg, kino_tensor *loss, kino_tensor *consistency);

/* A network as a value, so that a program can put its own in the place of a built-in one. */

typedef kino_tensor *kino_network(const void *options, kino_tensor *x);

typedef struct {
    const char *name;
    kino_network *network; /* NULL for none */
    const void *options;
} kino_module;

/* The module's result, which must have x's rows and this width. */
kino_tensor *kino_apply_module(kino_module module, kino_tensor *x, int width);
