/* CLIP's image and text towers, under the names of Hugging Face's or of OpenAI's checkpoints. */
#include "models/backbones/backbones.h"

#include "kino/layers.h"

/* The wider models of others have other heads than OpenAI's, which the tensors do not tell. */
enum { WIDEST = 1024, EXPANSION = 4 };

enum { QUERY, KEY, VALUE, ROLES };

/* The modules of a layer, and how matrices are stored. */
typedef struct {
    const char *norm_1, *roles[ROLES], *mixed, *norm_2, *expand, *contract;
    bool stacked;               /* the three roles are one tensor */
    bool transposed_projection; /* [in, out] */
} naming;

static const naming HUGGING_FACE = {"layer_norm1",
                                    {"self_attn.q_proj.", "self_attn.k_proj.", "self_attn.v_proj."},
                                    "self_attn.out_proj.",
                                    "layer_norm2",
                                    "mlp.fc1.",
                                    "mlp.fc2.",
                                    false,
                                    false};
static const naming OPENAI = {"ln_1",
                              {"attn.in_proj_", "attn.in_proj_", "attn.in_proj_"},
                              "attn.out_proj.",
                              "ln_2",
                              "mlp.c_fc.",
                              "mlp.c_proj.",
                              true,
                              true};

/* The keys of a tower. Its embedding is of patches or of tokens. */
typedef struct {
    const naming *naming;
    const char *embedding, *positions, *layers, *last_norm, *projection;
    const char *class_token, *first_norm; /* for pictures */
} tower;

static const tower IMAGE_TOWERS[] = {
    {&HUGGING_FACE, "vision_model.embeddings.patch_embedding.weight",
     "vision_model.embeddings.position_embedding.weight", "vision_model.encoder.layers.", "vision_model.post_layernorm",
     "visual_projection.weight", "vision_model.embeddings.class_embedding", "vision_model.pre_layrnorm"},
    {&OPENAI, "visual.conv1.weight", "visual.positional_embedding", "visual.transformer.resblocks.", "visual.ln_post",
     "visual.proj", "visual.class_embedding", "visual.ln_pre"},
};

static const tower TEXT_TOWERS[] = {
    {&HUGGING_FACE, "text_model.embeddings.token_embedding.weight", "text_model.embeddings.position_embedding.weight",
     "text_model.encoder.layers.", "text_model.final_layer_norm", .projection = "text_projection.weight"},
    {&OPENAI, "token_embedding.weight", "positional_embedding", "transformer.resblocks.", "ln_final",
     .projection = "text_projection"},
};

static const char *mark_of(const kino_frozen *frozen, const tower *keys)
{
    return kino_key(frozen, "%s.weight", keys->last_norm);
}

/* Hugging Face's or OpenAI's. */
static const tower *find_tower(kino_frozen *frozen, const tower towers[2])
{
    for (int i = 0; i < 2; i++)
        if (kino_frozen_locate(frozen, mark_of(frozen, &towers[i])))
            return &towers[i];
    kino_frozen_reject(frozen, mark_of(frozen, towers),
                       "there is no such tensor, so these are not the weights of CLIP with a ViT");
    return towers;
}

static int width_of(kino_frozen *frozen, const tower *keys)
{
    const int width = kino_frozen_size(frozen, mark_of(frozen, keys), 0);
    if (width % KINO_CLIP_HEAD_WIDTH || width > WIDEST)
        kino_frozen_reject(frozen, mark_of(frozen, keys),
                           kino_key(frozen, "the width is %d, but CLIP's is a multiple of %d, up to %d", width,
                                    KINO_CLIP_HEAD_WIDTH, WIDEST));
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

static kino_tensor *role_of(kino_frozen *frozen, const naming *names, kino_tensor *x, const char *layer, int role)
{
    const linear_args whole = {.out = kino_width(x)}, piece = {kino_width(x), role, ROLES};
    return linear(frozen, x, layer, names->roles[role], names->stacked ? piece : whole);
}

/* One pre-norm layer. Of each item it computes only the first rows, as many as it has in `wanted`. */
static kino_tensor *layer_of(kino_frozen *frozen, const naming *names, kino_tensor *x, const char *layer,
                             kino_shape wanted, bool causal)
{
    const int d = kino_width(x);
    /* x += attention(norm(x)) */
    kino_tensor *h = kino_frozen_layer_norm(frozen, x, kino_key(frozen, "%s%s", layer, names->norm_1));
    kino_tensor *q = role_of(frozen, names, kino_fit_rows(h, wanted, KINO_FROM_START), layer, QUERY);
    kino_tensor *k = role_of(frozen, names, h, layer, KEY);
    kino_tensor *v = role_of(frozen, names, h, layer, VALUE);
    h = kino_attention(q, k, v, .pairs.heads = d / KINO_CLIP_HEAD_WIDTH, .causal = causal);
    x = kino_fit_rows(x, wanted, KINO_FROM_START);
    x = kino_add(linear(frozen, h, layer, names->mixed, (linear_args){.out = d}), x);
    /* x += mlp(norm(x)) */
    h = kino_frozen_layer_norm(frozen, x, kino_key(frozen, "%s%s", layer, names->norm_2));
    h = kino_quick_gelu(linear(frozen, h, layer, names->expand, (linear_args){.out = EXPANSION * d}));
    return kino_add(linear(frozen, h, layer, names->contract, (linear_args){.out = d}), x);
}

/* All the layers and the last norm, for the rows that are `wanted`. */
static kino_tensor *transformer(kino_frozen *frozen, const tower *keys, kino_tensor *x, kino_shape wanted, bool causal)
{
    for (int number = 0, last = false; !last && !frozen->problem; number++) {
        last = !kino_frozen_has(frozen, kino_key(frozen, "%s%d.", keys->layers, number + 1));
        x = layer_of(frozen, keys->naming, x, kino_key(frozen, "%s%d.", keys->layers, number),
                     last ? wanted : kino_shape_of(x), causal);
    }
    kino_frozen_expect_read(frozen, keys->layers);
    return kino_frozen_layer_norm(frozen, x, keys->last_norm);
}

static kino_tensor *project(kino_frozen *frozen, const tower *keys, kino_tensor *x)
{
    const bool transposed = keys->naming->transposed_projection;
    const int in = kino_width(x), out = kino_frozen_size(frozen, keys->projection, transposed);
    kino_tensor *weight = kino_frozen_tensor(frozen, keys->projection, transposed ? in : out, transposed ? out : in);
    return kino_matmul(x, weight, .transpose_b = !transposed);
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

kino_tensor *kino_clip_image(kino_frozen *frozen, kino_tensor *pictures)
{
    const tower *keys = find_tower(frozen, IMAGE_TOWERS);
    const int d = width_of(frozen, keys), size = kino_frozen_size(frozen, keys->embedding, 2);
    const kino_grid *grid = kino_shape_of(pictures).grid;
    if (frozen->problem || !grid || grid->width % size || grid->height % size)
        return kino_frozen_reject(frozen, keys->embedding,
                                  kino_key(frozen, "patches of %d do not tile the pictures", size));

    /* x = [class; patches W] + positions */
    kino_tensor *filters = kino_frozen_filters(frozen, keys->embedding, kino_width(pictures), d, size);
    kino_tensor *x = kino_matmul(patches_of(pictures, size), filters);
    const kino_shape first = kino_with_length(kino_shape_of(x), 1, d);
    x = kino_join_rows(kino_broadcast(kino_frozen_tensor(frozen, keys->class_token, d), first), x);
    const int tokens = kino_shape_of(x).length;
    const float *positions = kino_frozen_values(frozen, keys->positions, tokens, d);
    x = kino_add(kino_reshape(x, tokens * d), kino_lent_constant(frozen->graph, kino_matrix(1, tokens * d), positions));

    x = kino_frozen_layer_norm(frozen, kino_reshape(x, d), keys->first_norm);
    return project(frozen, keys, transformer(frozen, keys, x, first, false));
}

kino_clip_text_limits kino_clip_text_limits_of(kino_frozen *frozen)
{
    const tower *keys = find_tower(frozen, TEXT_TOWERS);
    const int vocabulary = kino_frozen_size(frozen, keys->embedding, 0);
    return (kino_clip_text_limits){vocabulary, kino_frozen_size(frozen, keys->positions, 0)};
}

/* The mask is causal, so CLIP's padding changes no token before it and is left out. */
kino_clip_text_states kino_clip_text(kino_frozen *frozen, kino_clip_tokens text)
{
    const kino_clip_text_limits limits = kino_clip_text_limits_of(frozen);
    const tower *keys = find_tower(frozen, TEXT_TOWERS);
    const int d = width_of(frozen, keys);
    kino_tensor *x = kino_gather(kino_frozen_tensor(frozen, keys->embedding, limits.vocabulary, d), text.ids);
    x = kino_add(x, kino_gather(kino_frozen_tensor(frozen, keys->positions, limits.most_tokens, d), text.places));
    x = transformer(frozen, keys, x, kino_shape_of(x), true);
    return (kino_clip_text_states){x, project(frozen, keys, kino_gather(x, text.ends))};
}
