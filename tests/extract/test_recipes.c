/* What each recipe stores, and that its task reads it. */
#include "app/extract/extractor.h"
#include "data/video/reader.h"
#include "extract/clips.h"
#include "models/backbones/encoders.h"
#include "support/mat_files.h"
#include "train/checkpoint.h"

#include <stdlib.h>

static kino_weight_list tensors_of(const char *path)
{
    kino_safetensors file;
    assert_ok(kino_safetensors_read(path, arena, &file, &err));
    return kino_weights_in(&file, "", arena);
}

/* One frame at a time, with no pipeline. */
static void assert_plain_form(const char *file, const char *weights, kino_picture_features features, kino_view view)
{
    const kino_array picks = stored(file, "a/picks"), rows = stored(file, "a/features");
    const kino_picture_encoder *encoder =
        kino_picture_encoder_open(features, tensors_of(weights), weights, kino_cpu(kino_widest_isa()), arena, &err);
    kino_video_reader *video = kino_video_open(scratch_path("a.mp4"), arena, &err);
    assert_ok(encoder && video);
    const size_t width = kino_array_width(&rows);
    uint8_t *picture = kino_alloc(arena, KINO_PICTURE_BYTES, 1);
    float *expected = KINO_NEW(arena, float, width);
    kino_frame frame = {.index = -1};
    for (size_t row = 0; row < rows.shape[0]; row++) {
        while (frame.index < (int)picks.floats[row])
            assert_ok(kino_next_frame(video, &frame, &err) && frame.video);
        assert_ok(kino_view_frame(&frame, view, picture, &err));
        kino_encode_pictures(encoder, picture, 1, expected);
        assert_memory_equal(rows.floats + row * width, expected, width * sizeof *expected);
    }
}

TEST(each_recipe_takes_its_frames_resize_and_backbone)
{
    clip("a.mp4", "testsrc smptebars");
    const char *googlenet = tiny_googlenet(), *resnet = tiny_resnet(), *clip = tiny_clip();
    const struct {
        const char *recipe, *weights, *shape;
        kino_picture_features features;
        kino_view view;
        int last_pick;
    } cases[] = {
        {"googlenet", googlenet, "[3, 64]", KINO_GOOGLENET_POOL5, {KINO_PILLOW_BILINEAR, 224, 224, 256, false}, 30},
        {"googlenet input=dsnet step=39",
         googlenet,
         "[2, 64]",
         KINO_GOOGLENET_DSNET,
         {KINO_PILLOW_BILINEAR, 224, 224, 256, false},
         39},
        {"resnet50", resnet, "[4, 128]", KINO_RESNET_POOLED, {KINO_PILLOW_BILINEAR, 224, 224, 256, false}, 34},
        {"resnet50-vrag", resnet, "[4, 9, 240]", KINO_RESNET_VRAG, {KINO_PILLOW_BILINEAR, 224, 224, 256, false}, 30},
        {"resnet50-visil", resnet, "[4, 9, 240]", KINO_RESNET_VISIL, {KINO_OPENCV_BICUBIC, 224, 224, 256, true}, 30},
        {"clip", clip, "[2, 32]", KINO_CLIP_IMAGE, {KINO_SWSCALE_BICUBIC, 224, 224, 224, true}, 29},
        {"dinov2", tiny_dinov2(), "[4, 64]", KINO_DINOV2_CLASS_TOKEN, {KINO_PILLOW_BICUBIC, 224, 224, 256, true}, 34},
        /* more than the ring holds */
        {"clip step=1 resize=pillow-bicubic short_side=235",
         clip,
         "[40, 32]",
         KINO_CLIP_IMAGE,
         {KINO_PILLOW_BICUBIC, 224, 224, 235, false},
         39},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        const char *file = kino_format(arena, "%zu.h5", i);
        json_of(kino("extract %s a.mp4 weights=%s -o %s --json", cases[i].recipe, cases[i].weights, file));
        const kino_array picks = stored(file, "a/picks");
        assert_shape(stored(file, "a/features"), cases[i].shape);
        assert_int_equal(picks.floats[picks.shape[0] - 1], cases[i].last_pick);
        assert_plain_form(file, cases[i].weights, cases[i].features, cases[i].view);
    }
    assert_stored("0.h5", "a/times", 0, 1.5, 3);
    assert_stored("0.h5", "a/n_frames", 40);
    assert_stored("0.h5", "a/duration", 4);
}

TEST(wrong_usage_is_refused_and_leaves_nothing)
{
    clip("a.mp4", "testsrc");
    assert_contains(kino("extract --help").out, "resnet50-visil");
    assert_contains(kino("extract keyframes --help").out, "detector=content");
    assert_misused(kino("extract vgg a.mp4 -o f.h5"), "vgg: is no recipe; there are keyframes, googlenet");
    assert_misused(kino("extract googlenet a.mp4 -o f.h5"), "needs weights=PATH");
    assert_misused(kino("extract clip a.mp4 rat=2 -o f.h5"), "did you mean rate?");
    assert_misused(kino("extract clip a.mp4 rate=2 step=3 -o f.h5"), "give rate or step, not both");
    assert_misused(kino("extract keyframes a.mp4 -o f.npy"), "must end in .h5");
    assert_misused(kino("extract clip-text a.mp4 -o f.h5"), "this recipe reads label files");
    assert_refused(kino("extract clip a.mp4 weights=%s -o f.h5", tiny_resnet()), "resnet");
    assert_refused(kino("extract resnet50 a.mp4 weights=%s weights_id=12 -o f.h5", tiny_resnet()), "has 12;");
    shell("! ls -d f.*");
}

TEST(keyframes_are_each_shots_own_at_two_scales_and_train)
{
    scratch_video("videos/a.mp4",
                  "-filter_complex 'color=red:s=96x64:r=10:d=2[a];color=blue:s=96x64:r=10:d=3[b];[a][b]concat'");
    json_of(kino("extract keyframes videos size=16 -o keyframes.h5 --json"));
    assert_stored("keyframes.h5", "a/picks", 9, 34);
    const kino_array high = stored("keyframes.h5", "a/keyframes"), low = stored("keyframes.h5", "a/keyframes_low");
    assert_shape(high, "[2, 3, 16, 16, 3]");
    assert_shape(low, "[2, 3, 8, 8, 3]");
    for (const kino_array *scale = &high; scale; scale = scale == &high ? &low : NULL)
        for (size_t i = 0, size = kino_array_size(scale); i < size; i++)
            assert_near(scale->floats[i], i % 3 == (i < size / 2 ? 0 : 2) ? 255 : 0, 3);

    shell("cd videos && cp a.mp4 b.mp4 && cp a.mp4 c.mp4");
    clip("videos/d.mp4", "testsrc smptebars");
    shell("cd videos && cp d.mp4 e.mp4 && cp d.mp4 f.mp4");
    json_of(kino("extract keyframes videos size=16 -o keyframes.h5 --json"));
    scratch_file("manifest.csv", "video,split,group\na,train,x\nb,train,x\nc,train,\nd,test,y\ne,test,y\nf,test,\n");
    json_of(
        run("kino train configs/retrieval/multi-embed-own-data.yaml data.root=%s data.features=keyframes.h5 "
            "model.high=16 model.low=8 model.first_and_last=true train.max_steps=1 model.variant=multi-1 -o %s --json",
            scratch_path(""), scratch_path("run")));
    assert_int_equal(figure_at(json_of(kino("index run videos -o index --json")), "added"), 6);
}

TEST(queries_come_from_label_files_and_ground)
{
    const char *weights = tiny_clip_with_merges();
    scratch_file("queries.csv", "video;split;query_id;query;start;end\r\na;train;q1;The bars;2;4\r\na;train;q1;;0;1\r\n"
                                "b;test;q2;a clock;0;2\r\n");
    scratch_file("more.jsonl", "{\"qid\": 7, \"query\": \"the bars\"}\n{\"qid\": \"q1\", \"query\": \"The bars\"}\n");
    scratch_file("names.txt", "cat\n\ndog\n");
    const cJSON *tally =
        json_of(kino("extract clip-text queries.csv more.jsonl names.txt weights=%s -o text.h5 --json", weights));
    assert_int_equal(figure_at(tally, "added"), 5);
    assert_shape(stored("text.h5", "1/last_hidden_state"), "[5, 64]");

    const int ids[] = {49406, 513, 65, 64, 81, 256 + 82, 49407}; /* the, b, a, r, s */
    float tokens[KINO_COUNT(ids) * TINY_TOKENS], sentence[TINY_CLIP];
    const kino_text_encoder *encoder =
        kino_text_encoder_open(KINO_QUICK_GELU, tensors_of(weights), weights, kino_cpu(kino_widest_isa()), arena, &err);
    assert_ok(encoder &&
              kino_encode_texts(encoder, &(kino_encoded_text){ids, KINO_COUNT(ids), tokens, sentence}, 1, &err));
    const kino_array states = stored("text.h5", "7/last_hidden_state"), pooled = stored("text.h5", "q1/pooler_output");
    assert_shape(states, "[7, 64]");
    for (size_t i = 0; i < KINO_COUNT(tokens); i++)
        assert_near(states.floats[i], tokens[i], 1e-5);
    for (size_t i = 0; i < KINO_COUNT(sentence); i++)
        assert_near(pooled.floats[i], sentence[i], 1e-5);

    scratch_file("bad.csv", "qid,query\nq2,a watch\nq3,one\nq3,two\nq4,\n/,slash\nq5,fine\n");
    const outcome some = kino("extract clip-text bad.csv weights=%s -o text.h5", weights);
    assert_int_equal(some.status, 1);
    assert_contains(some.out, "1 added, 0 already there, 5 failed");
    assert_contains(some.err, "bad.csv: line 2: text.h5 has the id q2 from another sentence");
    assert_contains(some.err, "bad.csv: line 4: its id q3 is also that of bad.csv: line 3");
    assert_contains(some.err, "bad.csv: line 5: the query has no words");

    clip("videos/a.mp4", "testsrc smptebars");
    clip("videos/b.mp4", "testsrc2 rgbtestsrc");
    json_of(kino("extract clip videos weights=%s -o clip.h5 --json", weights));
    json_of(run("kino train configs/grounding/own-data.yaml data.root=%s data.streams=clip:32 data.video=clip.h5 "
                "data.text=text.h5 data.text_width=64 model.width=16 train.epochs=1 -o %s --json",
                scratch_path(""), scratch_path("run")));
    assert_contains(file_text(scratch_path("run/run.json")), "clip-text tokens=32 weights_id=");
    assert_refused(kino("eval run data.clip_seconds=1"),
                   "data.clip_seconds makes a step last 1 s, but b has 2 steps in 4 s");
    json_of(kino("extract clip-text queries.csv tokens=8 weights=%s -o short.h5 --json", weights));
    assert_refused(kino("eval run data.text=short.h5"), "short.h5: has features of the recipe \"clip-text tokens=8");
    shell("sed -i 100q merges.txt");
    assert_refused(kino("extract clip-text names.txt weights=%s -o cut.h5", weights), "merges give 613 tokens");
}

static void write_ratings(const char *const *videos, const int *frames, int count)
{
    kino_text text;
    FILE *out = kino_text_open(&text);
    for (int v = 0; v < count; v++)
        for (int rater = 0; rater < 2; rater++) {
            fprintf(out, "%s\tVT\t", videos[v]);
            for (int frame = 0; frame < frames[v]; frame++)
                fprintf(out, "%d%c", frame < 20 ? 5 - 2 * rater : 1, frame + 1 < frames[v] ? ',' : '\n');
        }
    scratch_file("anno.tsv", kino_text_close(&text, arena));
}

TEST(tvsum_joins_its_ratings_and_trains)
{
    clip("videos/-x.mp4", "smptebars testsrc testsrc testsrc testsrc testsrc testsrc testsrc");
    shell("cd videos && for v in longer other unknown; do cp ./-x.mp4 $v.mp4; done");
    write_ratings((const char *[]){"longer", "-x", "other"}, (int[]){149, 160, 300}, 3);
    const outcome done = kino("extract tvsum videos labels=anno.tsv weights=%s -o tvsum.h5", tiny_googlenet());
    assert_contains(done.out, "2 added, 0 already there, 2 failed");
    assert_contains(done.err, "other.mp4: has 160 frames, but its labels are for 300");
    assert_contains(done.err, "unknown.mp4: the labels have no video of this name");
    assert_shape(stored("tvsum.h5", "video_1/features"), "[10, 64]");
    assert_stored("tvsum.h5", "video_1/n_frames", 149);
    assert_stored("tvsum.h5", "video_2/gtscore", 0.75, 0.75, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    assert_stored("tvsum.h5", "video_2/change_points", 0, 29, 30, 159);
    assert_shape(stored("tvsum.h5", "video_2/user_summary"), "[2, 160]");
    json_of(run("kino train configs/summarization/tvsum.yaml data.root=%s data.dataset=tvsum.h5 data.ratings=anno.tsv "
                "data.width=64 model.hidden=8 data.folds=2 train.epochs=1 -o %s --json",
                scratch_path(""), scratch_path("run")));
    assert_contains(file_text(scratch_path("run/run.json")), "\"googlenet rate=0 step=15 ");

    write_ratings((const char *[]){"longer", "-x"}, (int[]){150, 160}, 2);
    assert_contains(
        kino("extract tvsum videos/longer.mp4 labels=anno.tsv weights=%s -o tvsum.h5", tiny_googlenet()).err,
        "from another video or other labels");
}

TEST(summe_joins_its_summaries)
{
    clip("Car_Wash.mp4", "testsrc smptebars");
    double marks[2][40] = {0};
    for (int frame = 12; frame < 18; frame++)
        marks[0][frame] = marks[1][frame + 15] = marks[1][frame] = 2;
    scratch_mat("GT/Car Wash.mat", MAT_FT_MAT5, mat_matrix("user_score", 40, 2, *marks));
    json_of(kino("extract summe Car_Wash.mp4 labels=GT weights=%s -o summe.h5 --json", tiny_googlenet()));
    assert_stored("summe.h5", "Car Wash/gtscore", 0, 1, 0.5);
    assert_stored("summe.h5", "Car Wash/change_points", 0, 39);
    const kino_array kept = stored("summe.h5", "Car Wash/user_summary");
    for (size_t i = 0; i < 80; i++)
        assert_true(kept.floats[i] == (marks[i / 40][i % 40] > 0));
}

static const char *recipe_under(const char *config, const char *recipe)
{
    scratch_file("net/config.json", config);
    const outcome done = kino("extract %s a.mp4 weights=net -o out.h5 --json", recipe);
    shell("rm -f out.h5");
    return done.status ? done.err : item_at(json_of(done), "recipe")->valuestring;
}

TEST(a_config_beside_the_weights_gives_the_resize_or_shows_another_network)
{
    clip("a.mp4", "testsrc");
    shell("mkdir net && cp %s net/model.safetensors", tiny_resnet());
    const char *a1 = "{\"architecture\": \"resnet50\", \"pretrained_cfg\": {\"input_size\": [3, 224, 224], "
                     "\"interpolation\": \"bicubic\", \"crop_pct\": 0.95}}";
    const char *const cases[][3] = {
        {a1, "resnet50", "resize=pillow-bicubic short_side=235"},
        {a1, "resnet50 short_side=256", "resize=pillow-bicubic short_side=256"},
        {a1, "resnet50 resize=pillow-bilinear", "resize=pillow-bilinear short_side=235"},
        {a1, "resnet50-vrag", "resize=pillow-bilinear short_side=256"},
        {"{\"pretrained_cfg\": {\"input_size\": [3, 176, 176], \"crop_pct\": 0.875, "
         "\"test_input_size\": [3, 224, 224], \"test_crop_pct\": 0.965}}",
         "resnet50", "resize=pillow-bilinear short_side=232"},
        {"{\"hidden_act\": \"relu\", \"downsample_in_bottleneck\": false}", "resnet50", "short_side=256"},
        {"{\"downsample_in_bottleneck\": true}", "resnet50", "config.json: downsample_in_bottleneck: is true"},
        {"{\"architecture\": \"resnetblur50\"}", "resnet50", "architecture: is \"resnetblur50\""},
        {"{\"vision_config\": {\"hidden_act\": \"relu\"}}", "clip", "vision_config.hidden_act: is \"relu\""},
        {"{\"text_config\": {\"hidden_size\": 64, \"num_attention_heads\": 2}}", "clip", "num_attention_heads: is 2"},
        {"{\"model_cfg\": {}}", "clip activation=quick_gelu", "names another activation"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_contains(recipe_under(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(clip_without_a_config_needs_its_activation_once)
{
    const kino_view view = {KINO_SWSCALE_BICUBIC, 224, 224, 224, true};
    clip("a.mp4", "testsrc");
    shell("mkdir net && mv %s lone.bin && cp lone.bin net/open_clip_model.safetensors", tiny_clip());
    assert_refused(kino("extract clip a.mp4 weights=lone.bin -o lone.h5"), "give activation=quick_gelu");
    const cJSON *given = json_of(kino("extract clip a.mp4 weights=lone.bin activation=gelu -o lone.h5 --json"));
    assert_plain_form("lone.h5", scratch_path("lone.bin"), KINO_CLIP_IMAGE_EXACT_GELU, view);
    assert_refused(kino("extract clip a.mp4 weights=lone.bin activation=quick_gelu -o lone.h5"), "has features of");

    const char *recipe = item_at(given, "recipe")->valuestring;
    json_of(kino("extract clip a.mp4 weights=lone.bin %s -o again.h5 --json", strstr(recipe, "weights_id=")));
    assert_plain_form("again.h5", scratch_path("lone.bin"), KINO_CLIP_IMAGE_EXACT_GELU, view);
    scratch_file("net/open_clip_config.json", "{\"model_cfg\": {}}");
    assert_string_equal(recipe_under("{}", "clip"), recipe);
}

TEST(a_recipe_of_the_first_release_keeps_its_usual_clip)
{
    const kino_recipe recorded = {"clip weights_id=0123456789abcdef", NULL};
    setenv("HF_HUB_OFFLINE", "1", true);
    setenv("HF_HUB_CACHE", scratch_path("cache"), true);
    assert_fails(kino_extractor_open(recorded, kino_cpu(KINO_BASELINE), arena, &err), "openai/clip-vit-base-patch32");
}

TEST(keyframes_take_the_older_detector_by_its_protocol)
{
    clip("a.mp4", "testsrc");
    const cJSON *older = json_of(kino("extract keyframes a.mp4 threshold=28 protocol=published -o out.h5 --json"));
    assert_contains(item_at(older, "recipe")->valuestring, "threshold=28 flashes=suppress");
    json_of(kino("extract keyframes a.mp4 threshold=28 flashes=suppress downscale=skip -o out.h5 --json"));
}

RUN_TESTS(CASE(each_recipe_takes_its_frames_resize_and_backbone), CASE(wrong_usage_is_refused_and_leaves_nothing),
          CASE(keyframes_are_each_shots_own_at_two_scales_and_train), CASE(queries_come_from_label_files_and_ground),
          CASE(tvsum_joins_its_ratings_and_trains), CASE(summe_joins_its_summaries),
          CASE(a_config_beside_the_weights_gives_the_resize_or_shows_another_network),
          CASE(clip_without_a_config_needs_its_activation_once),
          CASE(a_recipe_of_the_first_release_keeps_its_usual_clip),
          CASE(keyframes_take_the_older_detector_by_its_protocol))
