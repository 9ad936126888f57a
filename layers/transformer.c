#include "kino/layers.h"

#include <math.h>

/* The keys' bias adds the same to all of a query's scores, so the softmax cancels it. */
kino_tensor *kino_multihead(const kino_transformer *cfg, kino_tensor *queries, kino_tensor *keys, kino_tensor *values,
                            const char *name)
{
    kino_graph *graph = kino_graph_of(queries);
    const int d = kino_width(queries);
    kino_tensor *weight = kino_parameter(graph, kino_subname(keys, name, "in_proj_weight"), .dims = {3 * d, d},
                                         .init = kino_xavier(d, 3 * d, 1));
    kino_tensor *bias = kino_parameter(graph, kino_subname(keys, name, "in_proj_bias"), .dims = {3 * d});

    kino_tensor *q = kino_matmul(queries, kino_items(weight, 0, d), .transpose_b = true);
    q = kino_add(q, kino_columns(bias, 0, d));
    kino_tensor *k = kino_matmul(keys, kino_items(weight, d, d), .transpose_b = true);
    kino_tensor *v = kino_matmul(values, kino_items(weight, 2 * d, d), .transpose_b = true);
    v = kino_add(v, kino_columns(bias, 2 * d, d));
    kino_tensor *mixed = kino_attention(q, k, v, .pairs.heads = cfg->heads, .dropout = cfg->dropout);
    return kino_linear(mixed, kino_subname(keys, name, "out_proj"), .out = d, .xavier_gain = 1,
                       .bias_init = &(kino_init){0});
}

/* The numbers of the items that take a branch, or NULL for all. */
static kino_tensor *draw_takers(const kino_transformer *cfg, const kino_tensor *x)
{
    kino_tensor *all = kino_full(kino_graph_of(x), kino_per_item(x), 1), *kept = kino_dropout(all, cfg->drop_path);
    return kept == all ? NULL : kino_select(kept);
}

static kino_tensor *of_takers(kino_tensor *x, kino_tensor *takers) { return takers ? kino_take(x, takers) : x; }

static kino_tensor *rejoin(const kino_transformer *cfg, kino_tensor *x, kino_tensor *branch, kino_tensor *takers,
                           const char *norm)
{
    branch = kino_dropout(branch, cfg->dropout);
    if (takers)
        branch = kino_put(kino_scale(branch, 1 / (1 - cfg->drop_path)), takers, kino_shape_of(x));
    return kino_layer_norm(kino_add(x, branch), norm);
}

kino_tensor *kino_attention_block_with(const kino_transformer *cfg, kino_tensor *x, const char *layer,
                                       kino_attention_block_args args)
{
    kino_tensor *takers = draw_takers(cfg, x), *queries = of_takers(args.queries, takers);
    kino_tensor *keys = args.keys == args.queries ? queries : of_takers(args.keys, takers);
    kino_tensor *branch =
        kino_multihead(cfg, queries, keys, of_takers(args.values, takers), kino_subname(x, layer, args.attention));
    return rejoin(cfg, x, branch, takers, kino_subname(x, layer, args.norm));
}

kino_tensor *kino_feed_forward_block(const kino_transformer *cfg, kino_tensor *x, const char *layer, const char *norm)
{
    kino_tensor *takers = draw_takers(cfg, x);
    kino_tensor *h =
        kino_linear(of_takers(x, takers), kino_subname(x, layer, "linear1"), .out = cfg->ffn, .xavier_gain = 1);
    h = kino_dropout(cfg->activation(h), cfg->dropout);
    h = kino_linear(h, kino_subname(x, layer, "linear2"), .out = kino_width(x), .xavier_gain = 1);
    return rejoin(cfg, x, h, takers, kino_subname(x, layer, norm));
}

kino_tensor *kino_encoder_with(const kino_transformer *cfg, kino_tensor *x, const char *name, kino_encoder_args args)
{
    for (int i = 0; i < args.layers; i++) {
        const char *layer = kino_format(kino_graph_arena(kino_graph_of(x)), "%s.layers.%d", name, i);
        const kino_shape rows = i == args.layers - 1 ? args.wanted : kino_shape_of(x);
        kino_tensor *placed = kino_add(x, args.position), *queries = kino_fit_rows(placed, rows, KINO_FROM_END);
        kino_tensor *keys = kino_fit_rows(placed, args.keys, KINO_FROM_START);
        kino_tensor *values = kino_fit_rows(x, args.keys, KINO_FROM_START);
        x = kino_attention_block(cfg, kino_fit_rows(x, rows, KINO_FROM_END), layer, queries, keys, values, "self_attn",
                                 "norm1");
        x = kino_feed_forward_block(cfg, x, layer, "norm2");
    }
    return x;
}

/* Each row is the one before turned by a fixed angle, which takes four products where a sine would take forty. */
void kino_sine_positions(int length, int width, float *out)
{
    const double ratio = pow(10000, -2.0 / width);
    double angle = 2 * M_PI / (length + 1e-6);
    for (int column = 0; column < width; column += 2, angle *= ratio) {
        const double turn_sine = sin(angle), turn_cosine = cos(angle);
        double sine = turn_sine, cosine = turn_cosine;
        for (size_t row = 0; row < (size_t)length; row++) {
            out[row * width + column] = (float)sine;
            out[row * width + column + 1] = (float)cosine;
            const double turned = sine * turn_cosine + cosine * turn_sine;
            cosine = cosine * turn_cosine - sine * turn_sine;
            sine = turned;
        }
    }
}
