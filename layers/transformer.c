/* DETR's post-norm transformer, and its sine positions. */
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
    kino_tensor *mixed = kino_attention(q, k, v, .pairs.heads = cfg->heads, .dropout = cfg->dropout, .bias = cfg->mask);
    return kino_linear(mixed, kino_subname(keys, name, "out_proj"), .out = d, .xavier_gain = 1,
                       .bias_init = &(kino_init){0});
}

/* norm(x + dropout(branch)), for a branch that was computed for the path's items alone. */
static kino_tensor *add_and_norm(const kino_transformer *cfg, kino_tensor *x, kino_tensor *branch, kino_drop_path path,
                                 const char *norm)
{
    branch = kino_leave_branch(path, kino_dropout(branch, cfg->dropout), kino_shape_of(x));
    return kino_layer_norm(kino_add(x, branch), norm);
}

kino_tensor *kino_attention_block_with(const kino_transformer *cfg, kino_tensor *x, const char *layer,
                                       kino_attention_block_args args)
{
    args.queries = args.queries ? args.queries : x;
    args.keys = args.keys ? args.keys : x;
    args.values = args.values ? args.values : x;
    const char *attention = kino_subname(x, layer, args.attention ? args.attention : "self_attn");
    const char *norm = kino_subname(x, layer, args.norm ? args.norm : "norm1");

    const kino_drop_path path = kino_draw_drop_path(x, cfg->drop_path);
    kino_tensor *queries = kino_enter_branch(path, args.queries);
    kino_tensor *keys = args.keys == args.queries ? queries : kino_enter_branch(path, args.keys);
    kino_tensor *branch = kino_multihead(cfg, queries, keys, kino_enter_branch(path, args.values), attention);
    return add_and_norm(cfg, x, branch, path, norm);
}

static kino_tensor *activate(const kino_transformer *cfg, kino_tensor *x, const char *layer)
{
    if (!cfg->prelu)
        return cfg->activation ? cfg->activation(x) : kino_relu(x);
    const char *slope = kino_subname(x, layer, "activation.weight");
    return kino_prelu(x, kino_parameter(kino_graph_of(x), slope, .dims = {1}, .init.center = 0.25F));
}

kino_tensor *kino_feed_forward(const kino_transformer *cfg, kino_tensor *x, const char *layer)
{
    kino_tensor *h = kino_linear(x, kino_subname(x, layer, "linear1"), .out = cfg->ffn, .xavier_gain = 1);
    h = kino_dropout(activate(cfg, h, layer), cfg->dropout);
    return kino_linear(h, kino_subname(x, layer, "linear2"), .out = kino_width(x), .xavier_gain = 1);
}

kino_tensor *kino_feed_forward_block(const kino_transformer *cfg, kino_tensor *x, const char *layer, const char *norm)
{
    const kino_drop_path path = kino_draw_drop_path(x, cfg->drop_path);
    kino_tensor *branch = kino_feed_forward(cfg, kino_enter_branch(path, x), layer);
    return add_and_norm(cfg, x, branch, path, kino_subname(x, layer, norm));
}

kino_tensor *kino_encoder_with(const kino_transformer *cfg, kino_tensor *x, const char *name, kino_encoder_args args)
{
    const kino_shape all = kino_shape_of(x);
    const kino_shape attended = args.keys.items ? args.keys : all, wanted = args.wanted.items ? args.wanted : all;
    for (int i = 0; i < args.layers; i++) {
        const char *layer = kino_format(kino_graph_arena(kino_graph_of(x)), "%s.layers.%d", name, i);
        const kino_shape rows = i == args.layers - 1 ? wanted : all;
        kino_tensor *placed = args.position ? kino_add(x, args.position) : x;
        kino_tensor *queries = kino_fit_rows(placed, rows, KINO_FROM_END);
        kino_tensor *keys = kino_fit_rows(placed, attended, KINO_FROM_START);
        kino_tensor *values = kino_fit_rows(x, attended, KINO_FROM_START);
        x = kino_attention_block(cfg, kino_fit_rows(x, rows, KINO_FROM_END), layer, .queries = queries, .keys = keys,
                                 .values = values);
        x = kino_feed_forward_block(cfg, x, layer, "norm2");
    }
    return kino_fit_rows(x, wanted, KINO_FROM_END);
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
