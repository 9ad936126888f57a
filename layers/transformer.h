/* DETR's post-norm transformer, with its keys and first values. Positions join queries and keys, never values. */
#pragma once

#include "autograd/ops.h"

typedef struct {
    int heads, ffn;
    kino_tensor *(*activation)(kino_tensor *);
    float dropout;   /* on the attention weights, after the activation and on each branch */
    float drop_path; /* the share of items that skip a branch, which is then not computed for them */
} kino_transformer;

/* PyTorch's MultiheadAttention, inside each item. */
kino_tensor *kino_multihead(const kino_transformer *cfg, kino_tensor *queries, kino_tensor *keys, kino_tensor *values,
                            const char *name);

/* The two halves of a layer: norm(x + multihead(...)), where the queries have x's rows, and norm(x + ffn(x)).
 * Parameters are named `layer`.`attention`, `layer`.linear1, `layer`.linear2 and `layer`.`norm`. */
typedef struct {
    kino_tensor *queries, *keys, *values;
    const char *attention, *norm;
} kino_attention_block_args;
#define kino_attention_block(cfg, x, layer, ...) \
    kino_attention_block_with(cfg, x, layer, (kino_attention_block_args){__VA_ARGS__})
kino_tensor *kino_attention_block_with(const kino_transformer *cfg, kino_tensor *x, const char *layer,
                                       kino_attention_block_args args);
kino_tensor *kino_feed_forward_block(const kino_transformer *cfg, kino_tensor *x, const char *layer, const char *norm);

/* `layers` layers, `name`.layers.N. Of each item, only the first rows, as many as it has in `keys`, are attended to.
 * The result is its last rows, as many as it has in `wanted`; the last layer computes no others. */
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
