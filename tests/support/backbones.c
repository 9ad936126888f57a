#include "support/backbones.h"

#include "train/checkpoint.h"

#include <math.h>
#include <string.h>

static uint64_t fnv_1a(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 0x100000001b3;
    return hash;
}

/* SplitMix64 */
static double noise(uint64_t seed, size_t place)
{
    uint64_t z = seed + (place + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (double)(int)((z ^ z >> 31) >> 40) * 0x1p-23 - 1;
}

double synthetic_noise(const char *name, size_t place) { return noise(fnv_1a(name), place); }

typedef struct {
    kino_weight_list list;
    double gain; /* a matrix's variance, times three times its fan-in */
} maker;

#define add(to, module, part, ...) \
    add_with(to, (kino_weight){kino_format(arena, "%s%s", module, part), {__VA_ARGS__}, NULL})
static void add_with(maker *to, kino_weight tensor)
{
    const size_t size = kino_weight_size(tensor.dims);
    const bool scales = !tensor.dims[1] && (strstr(tensor.name, ".weight") || strstr(tensor.name, ".running_var"));
    const double bound = tensor.dims[1] ? sqrt(to->gain * tensor.dims[0] / (double)size) : scales ? 0.25 : 0.1;
    const uint64_t seed = fnv_1a(tensor.name);
    float *values = KINO_NEW(arena, float, size);
    for (size_t i = 0; i < size; i++)
        values[i] = (float)(scales + bound * noise(seed, i));
    tensor.values = values;
    KINO_PUSH(arena, &to->list, tensor);
}

static void add_norm(maker *to, const char *name, int width)
{
    add(to, name, ".weight", width);
    add(to, name, ".bias", width);
}

/* Returns its width. */
static int add_unit(maker *to, const char *block, const char *conv, const char *norm, int in, int out, int size)
{
    add(to, kino_format(arena, "%s%s", block, conv), ".weight", out, in, size, size);
    norm = kino_format(arena, "%s%s", block, norm);
    add_norm(to, norm, out);
    add(to, norm, ".running_mean", out);
    add(to, norm, ".running_var", out);
    return out;
}

static int add_branch(maker *to, const char *block, const char *branch, int in, int out, int size)
{
    return add_unit(to, kino_format(arena, "%s%s", block, branch), ".conv", ".bn", in, out, size);
}

kino_weight_list synthetic_googlenet(int thinner)
{
    static const struct {
        const char *name;
        int widths[6];
    } blocks[] = {
        {"3a", {64, 96, 128, 16, 32, 32}},     {"3b", {128, 128, 192, 32, 96, 64}},
        {"4a", {192, 96, 208, 16, 48, 64}},    {"4b", {160, 112, 224, 24, 64, 64}},
        {"4c", {128, 128, 256, 24, 64, 64}},   {"4d", {112, 144, 288, 32, 64, 64}},
        {"4e", {256, 160, 320, 32, 128, 128}}, {"5a", {256, 160, 320, 32, 128, 128}},
        {"5b", {384, 192, 384, 48, 128, 128}},
    };
    maker to = {.gain = 6};
    int in = add_branch(&to, "", "conv1", 3, 64 / thinner, 7);
    in = add_branch(&to, "", "conv2", in, 64 / thinner, 1);
    in = add_branch(&to, "", "conv3", in, 192 / thinner, 3);
    for (size_t i = 0; i < KINO_COUNT(blocks); i++) {
        const char *block = kino_format(arena, "inception%s.branch", blocks[i].name);
        const int *w = blocks[i].widths;
        int out = add_branch(&to, block, "1", in, w[0] / thinner, 1);
        out += add_branch(&to, block, "2.1", add_branch(&to, block, "2.0", in, w[1] / thinner, 1), w[2] / thinner, 3);
        out += add_branch(&to, block, "3.1", add_branch(&to, block, "3.0", in, w[3] / thinner, 1), w[4] / thinner, 3);
        in = out + add_branch(&to, block, "4.1", in, w[5] / thinner, 1);
    }
    return to.list;
}

kino_weight_list synthetic_resnet(int thinner, const int blocks[4])
{
    maker to = {.gain = 3};
    int in = add_unit(&to, "", "conv1", "bn1", 3, 64 / thinner, 7);
    for (int stage = 0, width = in; stage < 4; stage++, width *= 2)
        for (int number = 0; number < blocks[stage]; number++) {
            const char *block = kino_format(arena, "layer%d.%d.", stage + 1, number);
            if (!number)
                add_unit(&to, block, "downsample.0", "downsample.1", in, 4 * width, 1);
            add_unit(&to, block, "conv1", "bn1", in, width, 1);
            add_unit(&to, block, "conv2", "bn2", width, width, 3);
            in = add_unit(&to, block, "conv3", "bn3", width, 4 * width, 1);
        }
    return to.list;
}

static void add_linear(maker *to, const char *layer, const char *name, int in, int out)
{
    add(to, kino_format(arena, "%s%s", layer, name), ".weight", out, in);
    add(to, kino_format(arena, "%s%s", layer, name), ".bias", out);
}

static void add_layers(maker *to, const char *tower, int layers, int d)
{
    for (int number = 0; number < layers; number++) {
        const char *layer = kino_format(arena, "%s.encoder.layers.%d.", tower, number);
        add_norm(to, kino_format(arena, "%slayer_norm1", layer), d);
        add_linear(to, layer, "self_attn.q_proj", d, d);
        add_linear(to, layer, "self_attn.k_proj", d, d);
        add_linear(to, layer, "self_attn.v_proj", d, d);
        add_linear(to, layer, "self_attn.out_proj", d, d);
        add_norm(to, kino_format(arena, "%slayer_norm2", layer), d);
        add_linear(to, layer, "mlp.fc1", d, 4 * d);
        add_linear(to, layer, "mlp.fc2", 4 * d, d);
    }
}

kino_weight_list synthetic_clip(clip_sizes sizes)
{
    maker to = {.gain = 3};
    int d = sizes.image_width;
    if (d) {
        const int across = 224 / sizes.patch;
        add(&to, "vision_model.embeddings.", "patch_embedding.weight", d, 3, sizes.patch, sizes.patch);
        add(&to, "vision_model.embeddings.", "class_embedding", d);
        add(&to, "vision_model.embeddings.", "position_embedding.weight", 1 + across * across, d);
        add_norm(&to, "vision_model.pre_layrnorm", d);
        add_layers(&to, "vision_model", sizes.layers, d);
        add_norm(&to, "vision_model.post_layernorm", d);
        add(&to, "visual_projection", ".weight", sizes.projection, d);
    }
    d = sizes.text_width;
    if (d) {
        add(&to, "text_model.embeddings.", "token_embedding.weight", sizes.vocabulary, d);
        add(&to, "text_model.embeddings.", "position_embedding.weight", 77, d);
        add_layers(&to, "text_model", sizes.layers, d);
        add_norm(&to, "text_model.final_layer_norm", d);
        add(&to, "text_projection", ".weight", sizes.projection, d);
    }
    return to.list;
}

kino_weight_list synthetic_dinov2(int width, int layers, int patch, int stored_side)
{
    maker to = {.gain = 3};
    add(&to, "embeddings.", "cls_token", 1, 1, width);
    add(&to, "embeddings.", "position_embeddings", 1, 1 + stored_side * stored_side, width);
    add(&to, "embeddings.patch_embeddings.projection", ".weight", width, 3, patch, patch);
    add(&to, "embeddings.patch_embeddings.projection", ".bias", width);
    for (int number = 0; number < layers; number++) {
        const char *layer = kino_format(arena, "encoder.layer.%d.", number);
        add_norm(&to, kino_format(arena, "%snorm1", layer), width);
        add_linear(&to, layer, "attention.attention.query", width, width);
        add_linear(&to, layer, "attention.attention.key", width, width);
        add_linear(&to, layer, "attention.attention.value", width, width);
        add_linear(&to, layer, "attention.output.dense", width, width);
        add(&to, layer, "layer_scale1.lambda1", width);
        add_norm(&to, kino_format(arena, "%snorm2", layer), width);
        add_linear(&to, layer, "mlp.fc1", width, 4 * width);
        add_linear(&to, layer, "mlp.fc2", 4 * width, width);
        add(&to, layer, "layer_scale2.lambda1", width);
    }
    add_norm(&to, "layernorm", width);
    return to.list;
}

static const char *written(const char *name, kino_weight_list tensors)
{
    kino_safetensors file = {0};
    for (size_t i = 0; i < tensors.count; i++)
        kino_add_weight(&file, tensors.items[i], arena);
    const char *path = scratch_path(name);
    assert_ok(kino_safetensors_write(path, &file, &err));
    return path;
}

const char *tiny_googlenet(void) { return written("googlenet.safetensors", synthetic_googlenet(16)); }
const char *tiny_resnet(void) { return written("resnet.safetensors", synthetic_resnet(16, (int[]){1, 2, 1, 1})); }
const char *tiny_dinov2(void) { return written("dinov2.safetensors", synthetic_dinov2(TINY_DINOV2, 2, 32, 9)); }
const char *tiny_clip(void)
{
    scratch_file("config.json", "{\"model_type\": \"clip\"}");
    return written("model.safetensors", synthetic_clip((clip_sizes){64, TINY_TOKENS, 2, 32, 49408, TINY_CLIP}));
}
