/* The backbones at their published sizes against torchvision and transformers, on synthetic weights. */
#include "support/backbones.h"
#include "support/graphs.h"

#include "data/formats/json.h"
#include "models/backbones/backbones.h"
#include "models/backbones/encoders.h"

static kino_json reference(void)
{
    kino_json json;
    assert_ok(kino_json_read(shared_path("data/video/backbones.json"), arena, &json, &err));
    return json;
}

/* The reference has every so many of an output's values. */
static void check_output(const kino_json *json, const char *name, result got)
{
    const cJSON *output = kino_json_find(kino_json_find(json->root, "outputs"), name);
    int length, step;
    kino_numbers expected;
    assert_ok(kino_json_int(json, output, "length", &length, &err) &&
              kino_json_int(json, output, "step", &step, &err) &&
              kino_json_numbers(json, output, "values", arena, &expected, &err));
    assert_int_equal(got.rows * got.width, length);
    float *kept = KINO_NEW(arena, float, expected.count);
    for (size_t i = 0; i < expected.count; i++)
        kept[i] = got.values[i * step];
    assert_values(((result){kept, (int)expected.count, 1}), expected.items, expected.count, 1e-4);
}

/* One picture in a batch with room for more, so that the kernels are those that the encoders run. */
static kino_tensor *picture(kino_graph *graph)
{
    enum { CELLS = KINO_PICTURE_SIDE * KINO_PICTURE_SIDE, ROOM = 8 };
    float *values = KINO_NEW(arena, float, (size_t)ROOM *KINO_PICTURE_BYTES);
    for (int i = 0; i < KINO_PICTURE_BYTES; i++)
        values[i] = (float)(2 * synthetic_noise("image", i % 3 * CELLS + i / 3));
    kino_shape shape =
        kino_with_grid(kino_matrix(ROOM, 1), kino_grid_whole(arena, KINO_PICTURE_SIDE, KINO_PICTURE_SIDE), 3);
    shape.count = kino_integer_constant(graph, kino_matrix(1, 1), (int[]){1});
    return kino_constant(graph, shape, values);
}

TEST(googlenet_matches_torchvision)
{
    const kino_json json = reference();
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++) {
        kino_frozen frozen = kino_frozen_new(new_graph(isa), synthetic_googlenet(1), arena);
        check_output(&json, "googlenet_pool5", value_of(kino_googlenet(&frozen, picture(frozen.graph))));
    }
}

TEST(resnet_50_and_its_regions_match_torchvision)
{
    const kino_json json = reference();
    kino_frozen frozen = kino_frozen_new(new_graph(kino_widest_isa()), synthetic_resnet(1, (int[]){3, 4, 6, 3}), arena);
    const kino_resnet_stages stages = kino_resnet(&frozen, picture(frozen.graph));
    const result *r = compute(false, (kino_tensor *[]){kino_resnet_pooled(stages), kino_visil_regions(stages),
                                                       kino_vrag_regions(stages), NULL});
    check_output(&json, "resnet50_pooled", r[0]);
    check_output(&json, "resnet50_regions_visil", r[1]);
    check_output(&json, "resnet50_regions_vrag", r[2]);
}

TEST(clips_image_tower_matches_transformers)
{
    const kino_json json = reference();
    const clip_sizes sizes = {.image_width = 768, .layers = 12, .patch = 32, .projection = 512};
    kino_frozen frozen = kino_frozen_new(new_graph(kino_widest_isa()), synthetic_clip(sizes), arena);
    check_output(&json, "clip_image", value_of(kino_clip_image(&frozen, picture(frozen.graph), KINO_QUICK_GELU)));
}

TEST(clips_text_tower_matches_transformers)
{
    enum { TOKENS = 11, WIDTH = 512 };
    const kino_json json = reference();
    double given[TOKENS];
    int ids[TOKENS];
    assert_ok(kino_json_tuple(&json, json.root, "text_ids", TOKENS, given, &err));
    for (int i = 0; i < TOKENS; i++)
        ids[i] = (int)given[i];
    const clip_sizes sizes = {.text_width = WIDTH, .layers = 12, .vocabulary = 49408, .projection = WIDTH};
    const kino_text_encoder *encoder = kino_text_encoder_open(KINO_QUICK_GELU, synthetic_clip(sizes), "clip",
                                                              kino_cpu(kino_widest_isa()), arena, &err);
    assert_ok(encoder);
    float tokens[TOKENS * WIDTH], sentence[WIDTH];
    assert_ok(kino_encode_texts(encoder, &(kino_encoded_text){ids, TOKENS, tokens, sentence}, 1, &err));
    check_output(&json, "clip_text_tokens", (result){tokens, TOKENS, WIDTH});
    check_output(&json, "clip_text_pooled", (result){sentence, 1, WIDTH});
}

RUN_TESTS(CASE(googlenet_matches_torchvision), CASE(resnet_50_and_its_regions_match_torchvision),
          CASE(clips_image_tower_matches_transformers), CASE(clips_text_tower_matches_transformers))
