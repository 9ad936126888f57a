/* CLIP's image and text towers, under the names of Hugging Face's or of OpenAI's checkpoints. */
#include "models/backbones/transformer.h"

static const float EPS = 1e-5F;

static const kino_layer_names HUGGING_FACE = {.norm_1 = "layer_norm1",
                                              .query = "self_attn.q_proj.",
                                              .key = "self_attn.k_proj.",
                                              .value = "self_attn.v_proj.",
                                              .output = "self_attn.out_proj.",
                                              .norm_2 = "layer_norm2",
                                              .expand = "mlp.fc1.",
                                              .contract = "mlp.fc2."};
static const kino_layer_names OPENAI = {.norm_1 = "ln_1",
                                        .query = "attn.in_proj_",
                                        .output = "attn.out_proj.",
                                        .norm_2 = "ln_2",
                                        .expand = "mlp.c_fc.",
                                        .contract = "mlp.c_proj.",
                                        .stacked = true};

/* The keys of a tower. Its embedding is of patches or of tokens. */
typedef struct {
    const kino_layer_names *names;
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

static kino_frozen_transformer transformer_of(const tower *keys, kino_clip_activation activation, bool causal)
{
    return (kino_frozen_transformer){
        keys->names, keys->layers, keys->last_norm, activation == KINO_EXACT_GELU ? kino_gelu : kino_quick_gelu,
        EPS,         causal};
}

static kino_tensor *project(kino_frozen *frozen, const tower *keys, kino_tensor *x)
{
    const bool transposed = keys->names == &OPENAI; /* [in, out] */
    const int in = kino_width(x), out = kino_frozen_size(frozen, keys->projection, transposed);
    kino_tensor *weight = kino_frozen_tensor(frozen, keys->projection, transposed ? in : out, transposed ? out : in);
    return kino_matmul(x, weight, .transpose_b = !transposed);
}

kino_tensor *kino_clip_image(kino_frozen *frozen, kino_tensor *pictures, kino_clip_activation activation)
{
    const tower *keys = find_tower(frozen, IMAGE_TOWERS);
    const kino_frozen_transformer net = transformer_of(keys, activation, false);
    const int d = kino_transformer_width(frozen, keys->last_norm);
    kino_tensor *x = kino_embed_patches(frozen, pictures, keys->embedding, d);
    kino_tensor *class_token = kino_frozen_tensor(frozen, keys->class_token, d);
    x = kino_vit_tokens(frozen, class_token, x,
                        kino_frozen_values(frozen, keys->positions, 1 + kino_shape_of(x).length, d));
    x = kino_frozen_layer_norm(frozen, x, keys->first_norm, EPS);
    return project(frozen, keys, kino_run_transformer(frozen, &net, x, kino_with_length(kino_shape_of(x), 1, d)));
}

kino_clip_text_limits kino_clip_text_limits_of(kino_frozen *frozen)
{
    const tower *keys = find_tower(frozen, TEXT_TOWERS);
    const int vocabulary = kino_frozen_size(frozen, keys->embedding, 0);
    return (kino_clip_text_limits){vocabulary, kino_frozen_size(frozen, keys->positions, 0)};
}

/* The mask is causal, so CLIP's padding changes no token before it and is left out. */
kino_clip_text_states kino_clip_text(kino_frozen *frozen, kino_clip_tokens text, kino_clip_activation activation)
{
    const kino_clip_text_limits limits = kino_clip_text_limits_of(frozen);
    const tower *keys = find_tower(frozen, TEXT_TOWERS);
    const kino_frozen_transformer net = transformer_of(keys, activation, true);
    const int d = kino_transformer_width(frozen, keys->last_norm);
    kino_tensor *x = kino_gather(kino_frozen_tensor(frozen, keys->embedding, limits.vocabulary, d), text.ids);
    x = kino_add(x, kino_gather(kino_frozen_tensor(frozen, keys->positions, limits.most_tokens, d), text.places));
    x = kino_run_transformer(frozen, &net, x, kino_shape_of(x));
    return (kino_clip_text_states){x, project(frozen, keys, kino_gather(x, text.ends))};
}
