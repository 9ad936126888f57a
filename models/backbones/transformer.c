/* A transformer's layers from a checkpoint's tensors. Heads are 64 wide, and the MLP four times as wide as the rest. */
#include "models/backbones/transformer.h"

#include "kino/layers.h"

/* The wider models have other heads or another MLP, which the tensors do not tell. */
enum { WIDEST = 1024, EXPANSION = 4 };
enum { QUERY, KEY, VALUE, ROLES };

int kino_transformer_width(kino_frozen *frozen, const char *last_norm)
{
    const char *key = kino_key(frozen, "%s.weight", last_norm);
    const int width = kino_frozen_size(frozen, key, 0);
    if (width % KINO_HEAD_WIDTH || width > WIDEST)
        kino_frozen_reject(frozen, key,
                           kino_key(frozen, "the width is %d, but the network's is a multiple of %d, up to %d", width,
                                    KINO_HEAD_WIDTH, WIDEST));
    return width;
}

/* The linear map of `layer``module`weight and bias; or of one of their `parts` equal pieces. */
typedef struct {
    int out, part, parts;
} linear_args;

static kino_tensor *linear(kino_frozen *frozen, kino_tensor *x, const char *layer, const char *module, linear_args args)
{
    const int in = kino_width(x), all = KINO_MAX(args.parts, 1) * args.out;
    const char *key = kino_key(frozen, "%s%sweight", layer, module);
    const float *weights = kino_frozen_values(frozen, key, all, in);
    const float *biases = kino_frozen_values(frozen, kino_key(frozen, "%s%sbias", layer, module), all);
    if (frozen->problem)
        return x;
    const size_t first = (size_t)args.part * args.out;
    kino_tensor *weight =
        kino_name(kino_lent_constant(frozen->graph, kino_matrix(args.out, in), weights + first * in), key);
    return kino_add(kino_matmul(x, weight, .transpose_b = true),
                    kino_lent_constant(frozen->graph, kino_matrix(1, args.out), biases + first));
}

static kino_tensor *role_of(kino_frozen *frozen, const kino_layer_names *names, kino_tensor *x, const char *layer,
                            int role)
{
    const char *const modules[ROLES] = {names->query, names->key, names->value};
    if (names->stacked)
        return linear(frozen, x, layer, names->query, (linear_args){kino_width(x), role, ROLES});
    return linear(frozen, x, layer, modules[role], (linear_args){.out = kino_width(x)});
}

static kino_tensor *layer_scale(kino_frozen *frozen, kino_tensor *x, const char *layer, const char *name)
{
    return name ? kino_multiply(x, kino_frozen_tensor(frozen, kino_key(frozen, "%s%s", layer, name), kino_width(x)))
                : x;
}

static kino_tensor *layer_of(kino_frozen *frozen, const kino_frozen_transformer *net, kino_tensor *x, const char *layer,
                             kino_shape wanted)
{
    const kino_layer_names *names = net->names;
    const int d = kino_width(x);
    /* x += scale attention(norm(x)) */
    kino_tensor *h = kino_frozen_layer_norm(frozen, x, kino_key(frozen, "%s%s", layer, names->norm_1), net->eps);
    kino_tensor *q = role_of(frozen, names, kino_fit_rows(h, wanted, KINO_FROM_START), layer, QUERY);
    kino_tensor *k = role_of(frozen, names, h, layer, KEY);
    kino_tensor *v = role_of(frozen, names, h, layer, VALUE);
    h = kino_attention(q, k, v, .pairs.heads = d / KINO_HEAD_WIDTH, .causal = net->causal);
    x = kino_fit_rows(x, wanted, KINO_FROM_START);
    h = linear(frozen, h, layer, names->output, (linear_args){.out = d});
    x = kino_add(layer_scale(frozen, h, layer, names->scale_1), x);
    /* x += scale mlp(norm(x)) */
    h = kino_frozen_layer_norm(frozen, x, kino_key(frozen, "%s%s", layer, names->norm_2), net->eps);
    h = net->activation(linear(frozen, h, layer, names->expand, (linear_args){.out = EXPANSION * d}));
    h = linear(frozen, h, layer, names->contract, (linear_args){.out = d});
    return kino_add(layer_scale(frozen, h, layer, names->scale_2), x);
}

kino_tensor *kino_run_transformer(kino_frozen *frozen, const kino_frozen_transformer *net, kino_tensor *x,
                                  kino_shape wanted)
{
    for (int number = 0, last = false; !last && !frozen->problem; number++) {
        last = !kino_frozen_has(frozen, kino_key(frozen, "%s%d.", net->layers, number + 1));
        x = layer_of(frozen, net, x, kino_key(frozen, "%s%d.", net->layers, number), last ? wanted : kino_shape_of(x));
    }
    kino_frozen_expect_read(frozen, net->layers);
    return kino_frozen_layer_norm(frozen, x, net->last_norm, net->eps);
}

/* One row for each square of `size` cells, line by line. They are put together from strips of one line. */
static kino_tensor *patches_of(kino_tensor *pictures, int size)
{
    KINO_SCOPED_ARENA(scratch);
    const int across = kino_shape_of(pictures).grid->width / size;
    kino_tensor *strips = kino_reshape(pictures, size * kino_width(pictures));
    kino_taps taps = {0};
    for (int strip = 0; strip < kino_shape_of(strips).length; strip++) {
        const int patch = strip / size, line = patch / across * size + strip % size;
        KINO_PUSH(&scratch, &taps, (kino_tap){strip, line * across + patch % across, 1});
    }
    return kino_reshape(kino_sample(strips, kino_shape_of(strips), taps), size * kino_width(strips));
}

kino_tensor *kino_embed_patches(kino_frozen *frozen, kino_tensor *pictures, const char *key, int width)
{
    const int size = kino_frozen_size(frozen, key, 2);
    const kino_grid *grid = kino_shape_of(pictures).grid;
    if (frozen->problem || !grid || grid->width % size || grid->height % size)
        return kino_frozen_reject(frozen, key, kino_key(frozen, "patches of %d do not tile the pictures", size));
    kino_tensor *filters = kino_frozen_filters(frozen, key, kino_width(pictures), width, size);
    return kino_matmul(patches_of(pictures, size), filters);
}

kino_tensor *kino_vit_tokens(kino_frozen *frozen, kino_tensor *class_token, kino_tensor *patches,
                             const float *positions)
{
    if (frozen->problem)
        return patches;
    const int d = kino_width(patches);
    kino_tensor *x =
        kino_join_rows(kino_broadcast(class_token, kino_with_length(kino_shape_of(patches), 1, d)), patches);
    const int values = kino_shape_of(x).length * d;
    x = kino_add(kino_reshape(x, values), kino_lent_constant(frozen->graph, kino_matrix(1, values), positions));
    return kino_reshape(x, d);
}
