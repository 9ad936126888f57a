/* The multi-embedding task, through the command line. */
#include "support/graphs.h"
#include "support/npz.h"
#include "support/option_effects.h"
#include "support/report.h"

#include "data/formats/npy.h"
#include "kino/base.h"
#include "kino/layers.h"
#include "kino/task.h"
#include "models/multi_embed/edits.h"
#include "models/multi_embed/multi_embed.h"
#include "train/checkpoint.h"

#include <math.h>
#include <string.h>

static outcome try_demo(const char *folder, const char *overrides)
{
    const char *root = scratch_path("keyframes");
    if (!kino_exists(root))
        assert_int_equal(run("demo-data %s keyframes", scratch_path("")).status, 0);
    return run("kino train configs/retrieval/demo-multi-embed.yaml data.root=%s threads=1 %s -o %s --json", root,
               overrides, scratch_path(folder));
}

static double score_in(const char *file, const char *query, const char *video)
{
    kino_json json;
    assert_ok(kino_json_read(scratch_path(file), arena, &json, &err));
    return figure_at(json.root, kino_format(arena, "%s/%s", query, video));
}

/* A query has 2 to 4 positives among 240 videos, so a random order gives under 0.05. */
TEST(the_demo_learns_and_every_command_agrees)
{
    const cJSON *trained = json_of(try_demo("run", ""));
    const char *folder = scratch_path("run"), *videos = scratch_path("keyframes/fivr_5k_keyframes.h5");
    const cJSON *again = json_of(run("kino eval %s threads=1 --json", folder));
    const cJSON *scored = score_report(
        scratch_path("keyframes"), "fivr --truth annotation.json --truth fivr_5k.json --pred ../run/predictions.json");
    const cJSON *untrained = json_of(try_demo("untrained", "autoencoder.epochs=0 train.epochs=0"));
    const char *metrics[] = {"metrics/DSVR", "metrics/CSVR", "metrics/ISVR"};
    for (size_t i = 0; i < KINO_COUNT(metrics); i++) {
        assert_true(figure_at(trained, metrics[i]) > 0.4 && figure_at(untrained, metrics[i]) < 0.15);
        assert_near(figure_at(again, metrics[i]), figure_at(trained, metrics[i]), 0);
        assert_near(figure_at(scored, metrics[i]), figure_at(trained, metrics[i]), 1e-12);
    }
    assert_true(figure_at(trained, "generated_data"));

    const char *index = scratch_path("index"), *only = scratch_file("only.txt", "query_0400\n");
    assert_true(figure_at(json_of(run("kino index %s %s -o %s --json", folder, videos, index)), "added") == 270);
    json_of(run("kino search %s %s --only %s -o %s --json", index, videos, only, scratch_path("found.json")));
    const char *matches[] = {"video_0401", "video_0402", "video_0669"};
    for (size_t i = 0; i < KINO_COUNT(matches); i++)
        assert_near(score_in("found.json", "query_0400", matches[i]),
                    score_in("run/predictions.json", "query_0400", matches[i]), 1e-3);
}

TEST(test_videos_train_only_under_the_published_protocol)
{
    const char *own_labels = "data.train=annotation.json data.features=fivr_5k_keyframes.h5 train.max_steps=2";
    assert_contains(try_demo("sound", own_labels).err, "query_0400 is in both the training and the test data");
    const outcome published = try_demo("published", kino_format(arena, "%s protocol=published", own_labels));
    assert_contains(published.err, "videos: 150 labelled");
    assert_contains(published.err, "; 120 pairs of copies");
    assert_contains(published.out, "Test videos and their labels were allowed to train");
}

enum { VIDEOS = 16, SIDE = 8, FRAME = SIDE * SIDE * 3, HIDDEN = 3, SCORER = 16 };

static int shots_of(int video) { return video % 11 + 1; }

/* [shots, 3, SIDE, SIDE, 3], from 0 to 1. */
static float *shots_for(int video)
{
    const size_t count = (size_t)shots_of(video) * 3 * FRAME;
    float *values = random_floats(kino_format(arena, "video %d", video), count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabsf(values[i]);
    return values;
}

static void write_video(int video, kino_array shots)
{
    const char *path = scratch_path(kino_format(arena, "keyframes/v%d.npz", video));
    assert_ok(kino_npz_write(path, &(kino_named_array){"keyframes", shots}, 1, &err));
}

/* Groups of two; v8 to v11 are the test. */
static void write_own_data(void)
{
    const char *manifest = "video,split,group\n";
    assert_ok(kino_make_folder(scratch_path("keyframes"), &err));
    for (int v = 0; v < VIDEOS; v++) {
        manifest = kino_format(arena, "%sv%d,%s,g%d\n", manifest, v, v / 4 == 2 ? "test" : "train", v / 2);
        write_video(v, (kino_array){5, {shots_of(v), 3, SIDE, SIDE, 3}, shots_for(v), NULL});
    }
    scratch_file("manifest.csv", manifest);
}

#define AS_IN_THE_PAPER                                                                            \
    "model.variant=multi-2 model.normalize=false model.embedding=last autoencoder.loss=denoising " \
    "autoencoder.lr=0.001 "                                                                        \
    "autoencoder.steps_per_epoch=0 train.schedule=step train.warmup_epochs=0 "

static outcome try_own(const char *folder, const char *overrides)
{
    return run("kino train retrieval/multi-embed-own-data " AS_IN_THE_PAPER "data.root=%s data.white=1 threads=1 "
               "model.high=%d model.low=%d model.stem_1=4 model.stem_2=4 model.hidden=%d model.scorer_width=%d "
               "autoencoder.epochs=1 autoencoder.batch=4 autoencoder.frames=5 train.epochs=3 train.batch=5 %s -o %s "
               "--json",
               scratch_path(""), SIDE, SIDE, HIDDEN, SCORER, overrides, scratch_path(folder));
}

static kino_graph *graph_over(const char *folder)
{
    kino_safetensors file;
    const char *path = kino_join_path(arena, scratch_path(folder), "model.safetensors");
    assert_ok(kino_safetensors_read(path, arena, &file, &err));
    kino_weights *weights = kino_weights_new(arena, kino_cpu(kino_widest_isa()), 0);
    kino_weights_restore(weights, kino_weights_in(&file, "", arena), path, NULL);
    return kino_graph_new(arena, weights, KINO_INFERENCE);
}

static kino_multi_embed_config small = {4, 4, HIDDEN, .scorer_width = SCORER};
enum { WIDTH = HIDDEN * SIDE * SIDE / 16 };

/* The model's own embedding, with all keyframes in one graph. */
static const float *embedding(const char *folder, const char *scope, int video, bool first_and_last)
{
    kino_graph *graph = graph_over(folder);
    const kino_autoencoder net = {&small, scope, SIDE, SIDE};
    const int count = shots_of(video) * (1 + first_and_last);
    const kino_keyframe_batch frames = kino_keyframe_inputs(&net, graph, 1, count);
    kino_tensor *e = kino_output(kino_encode(&net, &frames, (kino_lstm_state){0}).embeddings, "e");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    for (size_t key = 0; key < (size_t)count; key++)
        memcpy(kino_batch_floats(batch, "frames") + key * FRAME,
               shots_for(video) + (first_and_last ? key / 2 * 3 + key % 2 * 2 : 3 * key + 1) * FRAME,
               FRAME * sizeof(float));
    kino_feed_keyframes(&count, 1, count, batch);
    kino_run(plan, batch, 0);
    return kino_copy(arena, kino_read(plan, e, NULL), WIDTH, sizeof(float));
}

static double cosine(const char *folder, const char *scope, bool first_and_last)
{
    const float *a = embedding(folder, scope, 10, first_and_last), *b = embedding(folder, scope, 11, first_and_last);
    double ab = 0, aa = 0, bb = 0;
    for (int i = 0; i < WIDTH; i++) {
        ab += (double)a[i] * b[i];
        aa += (double)a[i] * a[i];
        bb += (double)b[i] * b[i];
    }
    return ab / sqrt(aa * bb);
}

static double logit(const char *folder, bool first_and_last)
{
    kino_graph *graph = graph_over(folder);
    kino_tensor *u[2];
    for (int side = 0; side < 2; side++) {
        const kino_shape row = kino_matrix(1, WIDTH);
        u[side] =
            kino_project_embeddings(&small, kino_constant(graph, row, embedding(folder, "high.", 10 + side, false)),
                                    kino_constant(graph, row, embedding(folder, "low.", 10 + side, first_and_last)));
    }
    return *value_of(kino_pair_logits(&small, u[0], u[1])).values;
}

/* v10 has 11 shots, which pass in pieces, and v11 has one. */
static double trained_score(const char *folder, const char *overrides)
{
    json_of(try_own(folder, overrides));
    return score_in(kino_format(arena, "%s/predictions.json", folder), "v10", "v11");
}

TEST(each_variant_scores_by_its_formula)
{
    write_own_data();
    for (int two = 0; two < 2; two++) {
        const char *frames = kino_format(arena, "model.first_and_last=%s", two ? "true" : "false");
        double score = trained_score("uni", kino_format(arena, "%s model.variant=uni", frames));
        assert_near(score, cosine("uni", "high.", two), 1e-6);
        assert_false(kino_exists(scratch_path("uni/low")));
        score = trained_score("one", kino_format(arena, "%s model.variant=multi-1", frames));
        assert_near(score, (cosine("one", "high.", false) + cosine("one", "low.", two)) / 2, 1e-6);
        score = trained_score("two", frames);
        assert_near(score, logit("two", two), 1e-6);
        assert_int_equal(run("cd %s && rm -r uni one two", scratch_path("")).status, 0);
    }
}

TEST(the_mean_state_in_pieces_is_that_of_all_keyframes)
{
    write_own_data();
    const char *options = "model.variant=uni model.normalize=true autoencoder.loss=contrastive model.embedding=mean";
    const double score = trained_score("run", options);
    const kino_multi_embed_config as_in_the_paper = small;
    small.normalize = true;
    small.embedding = KINO_MEAN_STATE;
    const double whole = cosine("run", "high.", false);
    small = as_in_the_paper;
    assert_near(score, whole, 1e-6);
}

TEST(an_edit_moves_and_recolours_as_it_says)
{
    enum { OUT = 4, IN = 2 * OUT };
    float frame[IN][IN][3], out[OUT][OUT][3];
    for (int y = 0; y < IN; y++)
        for (int x = 0; x < IN; x++)
            memcpy(frame[y][x], (float[]){(float)x / IN, (float)y / IN, 0.5F}, sizeof frame[y][x]);
    kino_frame_edit edit = {.warp = {{-1, 0, 0}, {0, 1, 0}}, .saturation = 1, .gains = {1, 1, 1}};
    kino_edit_frame(&edit, **frame, OUT, **out);
    assert_near(out[1][0][0], 6.5 / IN, 1e-6); /* mirrored: the mean of the last two columns */
    assert_near(out[1][0][1], 2.5 / IN, 1e-6);

    edit = (kino_frame_edit){.warp = {{2, 0, 0}, {0, 2, 0}}, .border = {1, 0, 0}, .gains = {1, 1, 1}};
    kino_edit_frame(&edit, **frame, OUT, **out);
    for (int c = 0; c < 3; c++) {
        assert_near(out[0][0][c], 0.299, 1e-6); /* a red border, in grey */
        assert_near(out[1][1][c], 0.299 * 2 / IN + 0.587 * 2 / IN + 0.114 * 0.5, 1e-6);
    }
}

TEST(the_scorer_leaves_the_encoders_as_their_stages_made_them)
{
    write_own_data();
    json_of(try_own("run", "train.lr=0.1 train.divergence=0"));
    assert_memory_equal(embedding("run", "high.", 3, false), embedding("run/high", "high.", 3, false),
                        WIDTH * sizeof(float));
    assert_memory_equal(embedding("run", "low.", 3, false), embedding("run/low", "low.", 3, false),
                        WIDTH * sizeof(float));
    const cJSON *answer =
        json_of(run("kino predict %s %s --json", scratch_path("run"), scratch_path("keyframes/v3.npz")));
    assert_int_equal(cJSON_GetArraySize(item_at(answer, "answers/0/vectors/0")), 2 * SCORER);
}

static void assert_same_file(const char *a, const char *b)
{
    assert_int_equal(run("cmp %s %s", scratch_path(a), scratch_path(b)).status, 0);
}

/* An autoencoder's stage has 3 steps, and so has an epoch of the scorer, whose last has 2 pairs. */
TEST(every_stage_resumes_bit_for_bit)
{
    write_own_data();
    json_of(try_own("whole", ""));
    json_of(try_own("cut", "train.max_steps=2"));
    json_of(try_own("cut", "train.max_steps=4"));
    json_of(try_own("cut", ""));
    assert_same_file("whole/model.safetensors", "cut/model.safetensors");
    assert_same_file("whole/predictions.json", "cut/predictions.json");

    json_of(try_own("low", "train.stage=low train.epochs=1 train.lr=0.001 train.max_steps=2"));
    json_of(try_own("low", "train.stage=low train.epochs=1 train.lr=0.001"));
    assert_same_file("whole/low/model.safetensors", "low/model.safetensors");

    const char *contrastive = "autoencoder.loss=contrastive model.embedding=mean";
    json_of(try_own("edited", contrastive));
    json_of(try_own("edited_cut", kino_format(arena, "%s train.max_steps=2", contrastive)));
    json_of(try_own("edited_cut", contrastive));
    assert_same_file("edited/model.safetensors", "edited_cut/model.safetensors");

    const double once = trained_score("cosines", "model.variant=multi-1");
    assert_near(trained_score("cosines", "model.variant=multi-1"), once, 0);
}

TEST(labels_and_balance_change_the_scorer_but_not_the_autoencoders)
{
    write_own_data();
    assert_contains(try_own("all", "").err, "scorer on 12 pairs an epoch");
    assert_contains(try_own("some", "data.labelled_fraction=0.34 train.balance=4").err, "scorer on 16 pairs an epoch");
    assert_memory_equal(embedding("all", "low.", 3, false), embedding("some", "low.", 3, false), WIDTH * sizeof(float));
    const cJSON *chosen = json_of(try_own("chosen", "data.held_out=0.34 train.keep=held_out"));
    assert_string_equal(cJSON_GetStringValue(item_at(chosen, "checkpoint/chosen_by")), "held_out");
}

static void assert_stops_early(const char *overrides, const char *message)
{
    assert_refused(try_own("refused", overrides), message);
    assert_false(kino_exists(scratch_path("refused")));
}

TEST(bad_data_stops_the_run_before_any_stage)
{
    write_own_data();
    assert_stops_early("model.low=6", "model.low: 6 is no multiple of 4");
    assert_stops_early("data.white=255", "v0.npz: keyframes: has the pixel value 0.");
    assert_stops_early("data.skip=v2,v3,v4,v5,v6,v7,v12,v13,v14,v15", "all training videos are copies of each other");
    assert_int_equal(remove(scratch_path("keyframes/v9.npz")), 0);
    assert_stops_early("", "the video v9 is missing");
    for (int v = 0; v < VIDEOS; v++)
        write_video(v, (kino_array){4, {1, SIDE, SIDE, 3}, shots_for(v), NULL});
    assert_stops_early("model.first_and_last=true", "data.features: a shot is one frame, [8, 8, 3]");
}

enum { RUN = 4, CLIP_SIDE = 64, CLIP_PIXELS = CLIP_SIDE * CLIP_SIDE, CLIP_FRAME = 3 * CLIP_PIXELS };

/* Mean squared errors against the clean frames. `flat` is that of each frame's own mean colour. */
typedef struct {
    double noisy, flat, restored;
} errors;

/* Over the runs of RUN frames from `first` on. */
static errors denoise(const char *folder, const kino_array *clip, int first)
{
    const kino_multi_embed_config cfg = {16, 32, 32, .noise = 0.3};
    const kino_autoencoder net = {&cfg, "high.", CLIP_SIDE, CLIP_SIDE};
    const int runs = ((int)kino_array_rows(clip) - first) / RUN;
    const size_t values = (size_t)runs * RUN * CLIP_FRAME;
    kino_graph *graph = graph_over(folder);
    const kino_keyframe_batch clean = kino_keyframe_inputs(&net, graph, runs, RUN);
    kino_tensor *colours = kino_mean_to(clean.frames, kino_with_width(kino_per_item(clean.frames), 3));
    kino_tensor *noisy = kino_mean(kino_squared_error(kino_noisy_frames(&net, &clean), clean.frames));
    kino_tensor *flat = kino_mean(kino_squared_error(clean.frames, colours));
    kino_tensor *all = kino_join_columns(kino_join_columns(noisy, flat), kino_autoencoder_loss(&net, &clean));
    all = kino_output(all, "errors");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);

    kino_batch *batch = kino_batch_new(graph, arena);
    for (size_t i = 0; i < values; i++)
        kino_batch_floats(batch, "frames")[i] = clip->floats[(size_t)first * CLIP_FRAME + i] / 255;
    kino_random random = kino_random_stream(1, "test noise", 0);
    kino_random_normals(&random, kino_batch_floats(batch, "noise"), values);
    int *lengths = KINO_NEW(arena, int, runs);
    for (int i = 0; i < runs; i++)
        lengths[i] = RUN;
    kino_feed_recurrence(lengths, runs, RUN, batch);
    kino_run(plan, batch, 0);
    const float *found = kino_read(plan, all, NULL);
    return (errors){found[0], found[1], found[2]};
}

/* It trains on the start of three clips, none a copy of another, and is tested on the rest and on a fourth clip. */
TEST(the_autoencoder_denoises_real_frames_that_it_never_saw)
{
    const char *names[] = {"maradona_near_duplicate", "obama_query", "visil_video1", "obama_different"};
    const int trained_frames[] = {25, 27, 40, 0};
    kino_array clips[KINO_COUNT(names)];
    assert_ok(kino_make_folder(scratch_path("keyframes"), &err));
    for (int i = 0; i < (int)KINO_COUNT(names); i++) {
        assert_ok(
            read_npz(shared_path("data/retrieval/clips_64.npz"), names[i], KINO_AS_FLOAT, arena, &clips[i], &err));
        kino_array start = clips[i];
        start.shape[0] = KINO_MAX(trained_frames[i], 1);
        write_video(i, start);
    }
    write_video(4, clips[3]);
    scratch_file("manifest.csv", "video,split,group\nv0,train,\nv1,train,\nv2,train,\nv3,test,g\nv4,test,g\n");
    json_of(run("kino train retrieval/multi-embed-own-data " AS_IN_THE_PAPER
                "data.root=%s threads=1 train.stage=high model.high=64 "
                "model.stem_1=16 model.stem_2=32 model.hidden=32 autoencoder.batch=3 autoencoder.frames=%d "
                "train.epochs=1 train.steps_per_epoch=400 train.lr=0.004 train.schedule=cosine -o %s --json",
                scratch_path(""), RUN, scratch_path("run")));
    for (size_t i = 0; i < KINO_COUNT(names); i++) {
        const errors mse = denoise("run", &clips[i], trained_frames[i]);
        print_message("%s: noisy %.4f, mean colour %.4f, restored %.4f\n", names[i], mse.noisy, mse.flat, mse.restored);
        assert_true(mse.restored < mse.noisy / 4 && mse.restored < mse.flat);
    }
}

TEST(every_option_has_an_effect)
{
    write_own_data();
    const option_hint hints[] = {
        {"data.allow_overlap", .no_effect = "it only lets a run start that would be refused"},
        {"autoencoder.temperature", .with = "autoencoder.loss=contrastive"},
        {"data.white", .no_effect = "values that do not fit it are refused"},
        {0},
    };
    const char *tiny =
        AS_IN_THE_PAPER "data.white=1 model.high=8 model.low=4 model.stem_1=4 model.stem_2=4 model.hidden=3 "
                        "model.scorer_width=16 autoencoder.epochs=1 autoencoder.batch=4 autoencoder.frames=2 "
                        "train.epochs=1 train.batch=5";
    assert_option_effects(&kino_retrieval_task, "retrieval/multi-embed-own-data",
                          kino_format(arena, "data.root=%s %s", scratch_path(""), tiny), MODEL_OPTIONS, hints);
}

RUN_TESTS(CASE(every_option_has_an_effect), CASE(the_demo_learns_and_every_command_agrees),
          CASE(test_videos_train_only_under_the_published_protocol), CASE(each_variant_scores_by_its_formula),
          CASE(the_scorer_leaves_the_encoders_as_their_stages_made_them),
          CASE(the_mean_state_in_pieces_is_that_of_all_keyframes), CASE(an_edit_moves_and_recolours_as_it_says),
          CASE(every_stage_resumes_bit_for_bit), CASE(labels_and_balance_change_the_scorer_but_not_the_autoencoders),
          CASE(bad_data_stops_the_run_before_any_stage), CASE(the_autoencoder_denoises_real_frames_that_it_never_saw))
