/* The encoders on small synthetic weights. The expected values are from torchvision 0.28 and transformers 5, with the
 * same weights. */
#include "support/backbones.h"
#include "support/graphs.h"

#include "models/backbones/encoders.h"

#include <string.h>

enum { SAMPLES = 6, CLIP_WIDTH = 128, PROJECTED = 32, END = 99 };

static kino_weight_list googlenet(void) { return synthetic_googlenet(16); }
static kino_weight_list resnet(void) { return synthetic_resnet(16, (int[]){1, 2, 1, 1}); }
static kino_weight_list clip(void)
{
    return synthetic_clip((clip_sizes){CLIP_WIDTH, CLIP_WIDTH, 2, 32, END + 1, PROJECTED});
}

static const kino_picture_encoder *try_to_open(kino_picture_features features, kino_weight_list tensors)
{
    return kino_picture_encoder_open(features, tensors, "w.pth", kino_cpu(kino_widest_isa()), arena, &err);
}

static const uint8_t *pictures(int count)
{
    uint8_t *bytes = KINO_NEW(arena, uint8_t, (size_t)count * KINO_PICTURE_BYTES);
    for (long i = 0; i < (long)count * KINO_PICTURE_BYTES; i++) {
        const long x = i / 3 % KINO_PICTURE_SIDE, y = i / 3 / KINO_PICTURE_SIDE;
        bytes[i] = (uint8_t)(x * (1 + i % 3) + y * y / 50 + i % 7 * 9);
    }
    return bytes;
}

static result encoded(const kino_picture_encoder *encoder, const uint8_t *bytes, int count)
{
    assert_ok(encoder);
    float *values = KINO_NEW(arena, float, (size_t)count * encoder->regions * encoder->width);
    kino_encode_pictures(encoder, bytes, count, values);
    return (result){values, count * encoder->regions, encoder->width};
}

static result first_picture(kino_picture_features features, kino_weight_list tensors)
{
    return encoded(try_to_open(features, tensors), pictures(1), 1);
}

/* Evenly spaced values of [rows, width]. */
#define assert_samples(got, rows, width, ...) check_samples(got, rows, width, (double[SAMPLES]){__VA_ARGS__})
static void check_samples(result got, int rows, int width, const double *expected)
{
    assert_int_equal(got.rows, rows);
    assert_int_equal(got.width, width);
    float samples[SAMPLES];
    for (ptrdiff_t i = 0; i < SAMPLES; i++)
        samples[i] = got.values[i * (rows * width / SAMPLES)];
    assert_values(((result){samples, SAMPLES, 1}), expected, SAMPLES, 2e-5);
}

static void check_clip_image(kino_weight_list tensors)
{
    assert_samples(first_picture(KINO_CLIP_IMAGE, tensors), 1, PROJECTED, -2.320971, -0.7913406, 1.282206, 1.645545,
                   1.731579, 0.7977519);
}

static void check_pooled(kino_weight_list tensors)
{
    assert_samples(first_picture(KINO_RESNET_POOLED, tensors), 1, TINY_POOLED, 0.006654994, 0.7487978, 0, 0.1508573,
                   1.004946, 1.160938);
}

TEST(each_kind_of_features_matches_pytorch)
{
    assert_samples(first_picture(KINO_GOOGLENET_POOL5, googlenet()), 1, TINY_POOL5, 0, 0, 0.0005603865, 0.002869237,
                   0.0211448, 0.07558895);
    assert_samples(first_picture(KINO_GOOGLENET_DSNET, googlenet()), 1, TINY_POOL5, 0, 0, 0.0007314627, 0.002021313,
                   0.02286929, 0.07492328);
    check_pooled(resnet());
    assert_samples(first_picture(KINO_RESNET_VISIL, resnet()), 9, TINY_REGIONS, 0.07621858, 0, 0.07575276, 0,
                   0.06821667, 0);
    assert_samples(first_picture(KINO_RESNET_VRAG, resnet()), 9, TINY_REGIONS, 2.108059, 0, 2.323658, 0, 2.139668, 0);
    check_clip_image(clip());
    assert_samples(first_picture(KINO_CLIP_IMAGE_EXACT_GELU, clip()), 1, PROJECTED, -2.328265, -0.7960854, 1.290221,
                   1.643763, 1.732658, 0.7897542);
    assert_samples(first_picture(KINO_DINOV2_CLASS_TOKEN, synthetic_dinov2(128, 2, 32, 9)), 1, 128, -1.704364,
                   -0.5232899, -0.9410163, 1.624879, 0.6945156, -1.524476);
}

static void check_alone_and_together(const kino_picture_encoder *encoder)
{
    assert_ok(encoder);
    const int count = encoder->batch + 2;
    const uint8_t *bytes = pictures(count);
    const result together = encoded(encoder, bytes, count);
    const size_t size = (size_t)encoder->regions * encoder->width;
    for (size_t i = 1; i < (size_t)count; i += count - 2)
        assert_memory_equal(encoded(encoder, bytes + i * KINO_PICTURE_BYTES, 1).values, together.values + i * size,
                            size * sizeof(float));
}

TEST(a_picture_has_the_same_bits_in_any_company)
{
    check_alone_and_together(try_to_open(KINO_RESNET_VISIL, synthetic_resnet(8, (int[]){1, 1, 2, 1})));
    check_alone_and_together(try_to_open(KINO_CLIP_IMAGE, clip()));
}

static const kino_text_encoder *text_encoder(kino_weight_list tensors)
{
    const kino_text_encoder *encoder =
        kino_text_encoder_open(KINO_QUICK_GELU, tensors, "w.pth", kino_cpu(kino_widest_isa()), arena, &err);
    assert_ok(encoder);
    return encoder;
}

/* The text stands among others of all lengths, in the second batch. Its sentence is its first end token's. */
static void check_clip_text(kino_weight_list tensors)
{
    enum { TEXTS = 77, PLACE = 50 };
    static const int ids[] = {98, 5, 0, 41, END, 7, END}, others[TEXTS] = {98, 3, END};
    float tokens[KINO_COUNT(ids) * CLIP_WIDTH], sentence[PROJECTED];
    kino_encoded_text texts[TEXTS];
    for (int i = 0; i < TEXTS; i++)
        texts[i] = (kino_encoded_text){others, .count = i + 1};
    texts[PLACE] = (kino_encoded_text){ids, KINO_COUNT(ids), tokens, sentence};
    assert_ok(kino_encode_texts(text_encoder(tensors), texts, TEXTS, &err));
    assert_samples(((result){tokens, 7, CLIP_WIDTH}), 7, CLIP_WIDTH, 0.5942157, 0.008185783, -0.1685437, -0.443815,
                   1.300223, -1.574772);
    assert_samples(((result){sentence, 1, PROJECTED}), 1, PROJECTED, 0.2220165, -0.3661417, -0.5511736, 0.08064854,
                   0.4128104, -0.1678088);
}

TEST(text_matches_pytorch) { check_clip_text(clip()); }

TEST(a_text_must_fit_the_weights)
{
    const kino_text_encoder *encoder = text_encoder(clip());
    static const int ids[78] = {1, END + 1};
    assert_fails(kino_encode_texts(encoder, &(kino_encoded_text){ids, .count = 78}, 1, &err),
                 "78 tokens, but these weights take 1 to 77");
    assert_fails(kino_encode_texts(encoder, &(kino_encoded_text){ids, .count = 0}, 1, &err), "0 tokens");
    assert_fails(kino_encode_texts(encoder, &(kino_encoded_text){ids, .count = 2}, 1, &err), "the token 100");
}

/* Pairs of a part of a name and what it becomes, in turn. */
#define renamed(tensors, ...) renamed_by(tensors, (const char *[]){__VA_ARGS__, NULL})
static kino_weight_list renamed_by(kino_weight_list tensors, const char *const *pairs)
{
    for (; *pairs; pairs += 2)
        for (size_t i = 0; i < tensors.count; i++) {
            const char *name = tensors.items[i].name, *at = strstr(name, pairs[0]);
            if (at)
                tensors.items[i].name =
                    kino_format(arena, "%.*s%s%s", (int)(at - name), name, pairs[1], at + strlen(pairs[0]));
        }
    return tensors;
}

static kino_weight *tensor_named(kino_weight_list tensors, const char *name)
{
    for (size_t i = 0; i < tensors.count; i++)
        if (strcmp(tensors.items[i].name, name) == 0)
            return &tensors.items[i];
    fail_at(__FILE__, __LINE__, "no %s", name);
}

static void transpose(kino_weight *matrix)
{
    const int rows = matrix->dims[0], columns = matrix->dims[1];
    float *values = KINO_NEW(arena, float, (size_t)rows *columns);
    for (int i = 0; i < rows * columns; i++)
        values[i % columns * rows + i / columns] = matrix->values[i];
    *matrix = (kino_weight){matrix->name, {columns, rows}, values};
}

/* A query's tensor takes in the key's and the value's, which follow it in the list by two and by four. */
static kino_weight_list with_roles_stacked(kino_weight_list tensors)
{
    kino_weight_list stacked = {0};
    for (kino_weight *own = tensors.items; own < tensors.items + tensors.count; own++) {
        if (strstr(own->name, "q_proj")) {
            const size_t size = kino_weight_size(own->dims);
            float *values = KINO_NEW(arena, float, 3 * size);
            for (size_t role = 0; role < 3; role++)
                memcpy(values + role * size, own[2 * role].values, size * sizeof *values);
            own->values = values;
            own->dims[0] *= 3;
        }
        if (!strstr(own->name, "k_proj") && !strstr(own->name, "v_proj"))
            KINO_PUSH(arena, &stacked, *own);
    }
    return stacked;
}

TEST(openais_names_give_the_same)
{
    kino_weight_list tensors = renamed(
        with_roles_stacked(clip()), "vision_model.", "visual.", "text_model.", "", "embeddings.", "", "patch_embedding",
        "conv1", "position_embedding.weight", "positional_embedding", "pre_layrnorm", "ln_pre", "post_layernorm",
        "ln_post", "final_layer_norm", "ln_final", "encoder.layers", "transformer.resblocks", "layer_norm", "ln_",
        "self_attn", "attn", "q_proj.", "in_proj_", "fc1", "c_fc", "fc2", "c_proj", "visual_projection.weight",
        "visual.proj", "text_projection.weight", "text_projection");
    transpose(tensor_named(tensors, "visual.proj"));
    transpose(tensor_named(tensors, "text_projection"));
    check_clip_image(tensors);
    check_clip_text(tensors);
}

TEST(hugging_faces_resnet_gives_the_same_inside_its_classifier)
{
    kino_weight_list tensors =
        renamed(resnet(), "layer1", "encoder.stages.0.layers", "layer2", "encoder.stages.1.layers", "layer3",
                "encoder.stages.2.layers", "layer4", "encoder.stages.3.layers", ".conv1", ".layer.0.convolution",
                ".conv2", ".layer.1.convolution", ".conv3", ".layer.2.convolution", ".bn1", ".layer.0.normalization",
                ".bn2", ".layer.1.normalization", ".bn3", ".layer.2.normalization", "downsample.0",
                "shortcut.convolution", "downsample.1", "shortcut.normalization", "conv1",
                "embedder.embedder.convolution", "bn1", "embedder.embedder.normalization", "", "resnet.");
    KINO_PUSH(arena, &tensors, (kino_weight){"classifier.1.bias", {1}, (float[]){0}});
    KINO_PUSH(arena, &tensors,
              (kino_weight){"resnet.encoder.stages.0.layers.0.layer.0.normalization.num_batches_tracked",
                            .values = (float[]){0}});
    check_pooled(tensors);
}

static void check_each_tensor_is_needed(kino_picture_features features, kino_weight_list tensors, const char *part)
{
    for (kino_weight *own = tensors.items; own < tensors.items + tensors.count; own++) {
        const kino_weight whole = *own;
        if (!strstr(whole.name, part))
            continue;
        own->name = "other";
        assert_fails(try_to_open(features, tensors),
                     kino_format(arena, "w.pth: %s: there is no such tensor", whole.name));
        *own = (kino_weight){whole.name, .values = whole.values};
        assert_fails(try_to_open(features, tensors), kino_format(arena, "w.pth: %s: has the shape []", whole.name));
        *own = whole;
    }
}

TEST(a_missing_or_misshapen_tensor_is_named)
{
    check_each_tensor_is_needed(KINO_GOOGLENET_POOL5, googlenet(), "inception3a");
    check_each_tensor_is_needed(KINO_RESNET_VRAG, resnet(), "");
    check_each_tensor_is_needed(KINO_CLIP_IMAGE, clip(), "vis");

    const kino_weight_list tensors = resnet();
    tensor_named(tensors, "layer2.1.conv2.weight")->dims[1] = 2; /* as in a ResNeXt */
    assert_fails(try_to_open(KINO_RESNET_POOLED, tensors),
                 "w.pth: layer2.1.conv2.weight: has the shape [8, 2, 3, 3], but the network needs [8, 8, 3, 3]");
}

TEST(another_network_is_refused)
{
    assert_fails(try_to_open(KINO_GOOGLENET_POOL5, resnet()), "not GoogLeNet's weights");
    assert_fails(try_to_open(KINO_RESNET_VISIL, clip()), "not a ResNet's weights");
    assert_fails(try_to_open(KINO_CLIP_IMAGE, (kino_weight_list){0}), "not the weights of CLIP");
    assert_fails(kino_text_encoder_open(KINO_QUICK_GELU, resnet(), "w.pth", kino_cpu(KINO_BASELINE), arena, &err),
                 "not the weights of CLIP");
    assert_fails(try_to_open(KINO_CLIP_IMAGE, synthetic_clip((clip_sizes){96, 0, 1, 32, 0, 8})), "the width is 96");
    assert_fails(try_to_open(KINO_CLIP_IMAGE, synthetic_clip((clip_sizes){64, 0, 1, 30, 0, 8})), "patches of 30");

    kino_weight_list tensors = resnet();
    KINO_PUSH(arena, &tensors, (kino_weight){"layer3.0.se.fc1.bias", {1}, (float[]){0}});
    assert_fails(try_to_open(KINO_RESNET_POOLED, tensors), "layer3.0.se.fc1.bias: the network has no place");
    assert_fails(try_to_open(KINO_RESNET_POOLED, renamed(resnet(), "layer2.1", "layer2.2")),
                 "layer2.2.conv1.weight: the network has no place");
    tensors = renamed(resnet(), "", "student.");
    KINO_PUSH(arena, &tensors, (kino_weight){"teacher.layer1.0.conv1.weight", {1}, (float[]){0}});
    assert_fails(try_to_open(KINO_RESNET_POOLED, tensors), "a second such model");
}

RUN_TESTS(CASE(each_kind_of_features_matches_pytorch), CASE(a_picture_has_the_same_bits_in_any_company),
          CASE(text_matches_pytorch), CASE(a_text_must_fit_the_weights), CASE(openais_names_give_the_same),
          CASE(hugging_faces_resnet_gives_the_same_inside_its_classifier), CASE(a_missing_or_misshapen_tensor_is_named),
          CASE(another_network_is_refused))
