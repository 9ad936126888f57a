/* The task of detection through the `kino` command, on generated data in the layouts of ActionFormer's downloads. */
#include "support/demo_runs.h"
#include "support/graphs.h"
#include "support/option_effects.h"

#include "data/formats/npy.h"
#include "models/checkpoints.h"

#include <math.h>
#include <string.h>

static const demo thumos = {"detection/demo", "thumos14", "thumos14", "eval.candidates=100"};

static outcome kino(const char *arguments) { return run("cd %s && kino %s", scratch_path(""), arguments); }

TEST(it_learns_and_names_the_actions)
{
    const cJSON *trained = json_of(train_demo(thumos, "run", "train.epochs=6 model.width=16"));
    assert_true(figure_at(trained, "metrics/mAP@0.5") > 60);
    assert_true(figure_at(trained, "metrics/AR@100") > 50);
    assert_true(figure_at(trained, "per_class/Climb/mAP") > 30);
    assert_contains(file_text(scratch_path("run/report.html")), "Each class");
    const char *root = demo_root(thumos);
    const cJSON *scored = score_report(root, "thumos-detection --truth annotations/thumos14.json --pred %s",
                                       scratch_path("run/predictions.json"));
    assert_near(figure_at(scored, "metrics/mAP"), figure_at(trained, "metrics/mAP"), 0);

    /* An export carries the names of the classes. */
    assert_int_equal(kino("export run -o model.safetensors").status, 0);
    assert_int_equal(kino("import detection/demo model.safetensors -o back").status, 0);
    const char *video = kino_format(arena, "%s/i3d_features/video_test_0000001.npy --rate 7.5 --rows 1", root);
    const outcome named = kino(kino_format(arena, "predict run %s", video));
    assert_contains(named.out, "  Climb\n");
    assert_string_equal(kino(kino_format(arena, "predict back %s", video)).out, named.out);
}

/* The loss's normaliser is part of the checkpoint, and the forward pass that vets a checkpoint does not move it. */
TEST(a_stopped_run_resumes_to_the_bit)
{
    const char *small =
        "train.epochs=2 train.steps_per_epoch=3 train.schedule=step train.final_lr=0 model.width=8 eval.detections=5";
    json_of(train_demo(thumos, "whole", small));
    assert_demo_resumes(thumos, small, "2");
}

/* Three classes, each of which raises its own channel. A row is half a second, and a video has four actions of
 * `seconds`, of which the last two overlap. */
static void write_own_video(int video, int seconds, const char **manifest)
{
    static const char *const classes[] = {"lift", "pour", "wipe"};
    static const double starts[] = {1, 3.5, 6, 6.5};
    const size_t rows = 20 * (size_t)seconds, width = 4;
    float *features = random_floats(kino_format(arena, "v%d", video), rows * width);
    for (int i = 0; i < 4; i++) {
        const int class = (video + i) % 3, start = (int)(starts[i] * seconds) + video;
        for (size_t row = 2 * (size_t)start; row < 2 * (size_t)(start + seconds); row++)
            features[row * width + class] += 3;
        *manifest = kino_format(arena, "%sv%d,%s,%d,%d,%s,%d\n", *manifest, video, video < 5 ? "train" : "test", start,
                                start + seconds, classes[class], 10 * seconds);
    }
    const char *path = scratch_file(kino_format(arena, "mine/features/v%d.npy", video), "");
    assert_ok(kino_npy_write(path, &(kino_array){2, {rows, width}, .floats = features}, &err));
}

TEST(own_data_needs_only_its_folder)
{
    const char *manifest = "video,split,start,end,label,duration\n";
    for (int video = 0; video < 7; video++)
        write_own_video(video, video == 4 ? 160 : 24, &manifest);
    scratch_file("mine/manifest.csv", manifest);
    const outcome ran = kino("train detection/own-data data.root=mine threads=1 model.width=16 train.epochs=8 "
                             "train.lr=0.006 eval.candidates=200 -o run --json");
    assert_true(figure_at(json_of(ran), "metrics/mAP@0.5") > 80);

    /* The median action lasts 48 rows, and the long ones 107 steps. The videos have 1,707 steps in all. */
    assert_contains(ran.err, "auto: data.row_step=3 ");
    assert_contains(ran.err, "auto: model.ranges=[0, 4, 2, 8, 4, 16, 8, 32, 16, 1000000] ");
    assert_contains(ran.err, "auto: augment.crop=128 ");
    assert_contains(ran.err, "auto: model.prior=0.01 ");
    assert_contains(ran.err, "auto: train.steps_per_epoch=25 ");
    const char *shorter = "train detection/own-data data.root=mine model.width=8 train.max_steps=1 augment.crop=8 "
                          "train.batch=1 eval.candidates=10 -o short";
    assert_contains(kino(shorter).err, "auto: train.steps_per_epoch=213 ");

    scratch_file("mine/manifest.csv", kino_format(arena, "%sv0,train,200,220,,240\n", manifest));
    assert_refused(kino("train detection/own-data data.root=mine -o blank"), "v0: the action at 200 s has no label");
}

/* Eight videos of 20 to 27 rows, each with two actions. The classes' label_id are not in the order of their names. */
typedef struct {
    const char *features; /* a pattern for a video's file */
    const char *annotations, *subsets[2];
    double seconds_per_row;
} layout;

enum { WIDTH = 6, VIDEOS = 8 };

static void write_download(layout of)
{
    const char *database = "", *scores = "";
    for (int v = 0; v < VIDEOS; v++) {
        const char *path = scratch_file(
            kino_format(arena, "%s%d%s", of.features, v, strstr(of.annotations, "epic") ? ".npz" : ".npy"), "");
        const size_t rows = 20 + (size_t)v;
        const kino_named_array features = {
            "feats", {2, {rows, WIDTH}, .floats = random_floats(path + strlen(scratch_path("")), rows * WIDTH)}};
        assert_ok(kino_has_extension(path, ".npz") ? kino_npz_write(path, &features, 1, &err)
                                                   : kino_npy_write(path, &features.array, &err));
        const double row = of.seconds_per_row;
        database = kino_format(arena,
                               "%s%s\"clip%d\": {\"subset\": \"%s\", \"fps\": %s, \"duration\": %g, \"annotations\": ["
                               "{\"segment\": [%g, %g], \"label\": \"take\", \"label_id\": 0}, "
                               "{\"segment\": [%g, %g], \"label\": \"cut\", \"label_id\": 2}]}",
                               database, v ? "," : "", v, v == 7 ? "more" : of.subsets[v / 4],
                               strstr(of.annotations, "thumos") ? "30" : "59.94", (double)rows * row, 2 * row, 7 * row,
                               6 * row, (15 + v % 3) * row);
        scores = kino_format(arena, "%s%s\"clip%d\": [0.64, 0.04, 0.01]", scores, v ? "," : "", v);
    }
    scratch_file(of.annotations, kino_format(arena, "{\"version\": \"1\", \"database\": {%s}}", database));
    scratch_file("annotations/cuhk_val_simp_share.json",
                 kino_format(arena, "{\"class\": [\"take\", \"cut\", \"stir\"], \"results\": {%s}}", scores));
}

#define TINY "data.width=6 model.width=8 model.stem=1 model.first_offset=2 train.max_steps=2 train.warmup_epochs=0 "

static const cJSON *json_in(const char *name)
{
    kino_json json;
    assert_ok(kino_json_read(scratch_path(name), arena, &json, &err));
    return json.root;
}

TEST(activitynet_takes_its_classes_from_outside)
{
    write_download((layout){
        "tsp_features/v_clip", "annotations/anet1.3_tsp_filtered.json", {"training", "validation"}, 16.0 / 15});
    const cJSON *trained = json_of(kino("train detection/activitynet data.root=. threads=1 " TINY "-o run --json"));
    assert_true(figure_at(trained, "metrics/mAP@0.95") >= 0);
    assert_int_equal(figure_at(trained, "coverage/scored"), 3);
    const cJSON *found = item_at(json_in("run/predictions.detections.json"), "results/clip4");
    assert_int_equal(cJSON_GetArraySize(found), 200);
    assert_string_equal(item_at(found, "1/label")->valuestring, "cut");
    assert_near(figure_at(found, "0/score") / figure_at(found, "1/score"), sqrt(0.64 / 0.04), 1e-9);

    /* 192 steps span the 24 rows, and at first a point reaches about two strides to each side. */
    double latest = 0;
    for (const cJSON *one = found->child; one; one = one->next)
        latest = fmax(latest, figure_at(one, "segment/1"));
    assert_near(latest, 24 * 16.0 / 15, 1);
}

TEST(epic_orders_its_classes_as_the_authors_checkpoints_do)
{
    write_download(
        (layout){"features/clip", "annotations/epic_kitchens_100_noun.json", {"training", "validation"}, 16.0 / 30});
    const cJSON *trained =
        json_of(kino("train detection/epic-noun data.root=. threads=1 " TINY "eval.candidates=20 -o run --json"));
    assert_true(figure_at(trained, "metrics/mAP@0.1") >= 0);
    assert_refused(kino("train detection/epic-noun data.root=. " TINY "data.classes=2 -o few"),
                   "the class 'cut' needs a label_id of its own below data.classes");

    /* A checkpoint from elsewhere names no classes. */
    kino_safetensors file;
    assert_ok(kino_safetensors_read(scratch_path("run/model.safetensors"), arena, &file, &err));
    assert_contains(kino_safetensors_metadata(&file, "kino"), "[\"take\",\"(label_id 1)\",\"cut\",");
    file.metadata.count = 0;
    kino_move_tensors(&file, "", "module.", arena);
    assert_ok(kino_safetensors_write(scratch_path("theirs.safetensors"), &file, &err));
    assert_refused(kino("import detection/epic-noun theirs.safetensors data.root=features -o theirs"),
                   "does not name its classes, so data.root must lead to its annotations");
    assert_contains(kino("import detection/epic-noun theirs.safetensors data.root=. -o theirs").out,
                    "model.mask_padding=false");
    assert_int_equal(kino("eval theirs threads=1 model.mask_padding=true eval.candidates=20 -o scored").status, 0);
    assert_string_equal(file_text(scratch_path("scored/predictions.json")),
                        file_text(scratch_path("run/predictions.json")));
}

static const char *tiny_run(void)
{
    write_download((layout){"other/clip", "other.json", {"Test", "Validation"}, 4.0 / 59.94});
    write_download((layout){"i3d_features/clip", "annotations/thumos14.json", {"Validation", "Test"}, 4.0 / 30});
    scratch_file("rates.csv", "video,subset\nclip0,Validation\nclip4,Test\n");
    scratch_file("list.csv", "video,labelled_50\nclip0,1\nclip1,1\nclip2,1\nclip3,0\n");
    scratch_file("more.txt", "clip7\n");
    scratch_file("m.csv", "video,split,start,end,fps\nclip0,train,1,2,30\nclip4,test,1,2,30\n");
    scratch_file("empty.csv", "video,split,start,end,fps\nclip0,train,1,2,30\nclip1,train,,,30\nclip4,test,1,2,30\n");
    scratch_file("n.csv", "video,split,start,end,fps\nclip0,train,0,2,30\nclip4,test,1,2,30\n");
    return kino_format(arena, "data.root=%s " TINY "train.batch=2 model.ranges=0,4,2,100 eval.detections=20",
                       scratch_path(""));
}

TEST(the_options_of_actionformer)
{
    const option_hint hints[] = {
        {"model.ranges", .value = "0,3,3,100"},
        {"model.windows", .value = "3"},
        {"model.length", .value = "8", .with = "model.positions=true"},
        {"eval.candidates", .value = "2"},
        {"eval.shortest", .value = "4"},
        {0},
    };
    assert_option_effects(&kino_detection_task, "detection/demo", tiny_run(), MODEL_OPTIONS, hints);
}

#define OUTSIDE_CLASSES "data.class_scores=annotations/cuhk_val_simp_share.json"

TEST(the_options_of_the_task)
{
    const option_hint hints[] = {
        {"data.features", .value = "other"},
        {"data.width", .no_effect = "it only says what the features must be, and any other is refused"},
        {"data.row_step", .value = "2", .with = "data.manifest=m.csv data.train= data.test="},
        {"data.average_rows", .with = "data.row_step=2 data.frames_per_step=8"},
        {"data.frames_per_step", .value = "3.9"},
        {"data.empty_videos", .with = "data.manifest=empty.csv data.train= data.test="},
        {"data.fps", .value = "31", .with = "data.fixed_fps=true data.fps=30"},
        {"data.fixed_fps", .with = "data.fps=31"},
        {"data.manifest", .value = "n.csv", .with = "data.manifest=m.csv data.train= data.test="},
        {"data.train", .value = "other.json", .with = "data.test_subset=more"},
        {"data.test", .value = "other.json", .with = "data.train_subset=more"},
        {"data.train_subset", .value = "more"},
        {"data.test_subset", .value = "more"},
        {"data.video_info", .value = "rates.csv"},
        {"data.labelled_list", .value = "list.csv", .with = "data.labelled_fraction=0.5"},
        {"data.unlabelled_list", .value = "more.txt", .with = "model.mean_teacher=true"},
        {"data.unlabelled_subset", .value = "more", .with = "model.mean_teacher=true"},
        {"data.class_scores", .value = "annotations/cuhk_val_simp_share.json"},
        {"data.top_classes", .with = OUTSIDE_CLASSES},
        {"data.classes", .value = "3"},
        {"data.resize", .value = "16"},
        {"eval.limits_per", .value = "10"},
        {"eval.drop_repeats", .with = "data.manifest=repeats.csv data.train= data.test= eval.thresholds=0.1"},
        {0},
    };
    const char *tiny = tiny_run();
    scratch_file("repeats.csv",
                 "video,split,start,end,fps\nclip0,train,1,2,30\nclip4,test,1,2,30\nclip4,test,1,2.0001,30\n");
    assert_option_effects(&kino_detection_task, "detection/demo", tiny, TASK_OPTIONS, hints);
}

/* The jump is also a flip, which the best detection there rightly says. */
TEST(a_true_action_is_named_by_the_best_detection_on_it)
{
    scratch_file("truth.csv", "video,split,start,end,label\nv,test,0,10,run\nv,test,20,30,run\nv,test,40,50,run\n"
                              "v,test,60,70,jump\nv,test,60,70,flip\n");
    scratch_file("found.csv",
                 "video,start,end,score,label\nv,0,9,0.9,walk\nv,0,10,0.8,run\nv,20,30,0.7,walk\n"
                 "v,40,44,0.9,jump\nv,40,50,0.3,run\nv,60,70,0.9,flip\nv,60,70,0.5,run\nv,60,70,0.4,jump\n");
    const cJSON *pairs =
        item_at(score_report(scratch_path(""), "thumos-detection --truth truth.csv --pred found.csv --per-class"),
                "confusions");
    assert_string_equal(kino_json_text(pairs, false, arena),
                        "[{\"truth\":\"run\",\"named\":\"walk\",\"count\":2,\"of\":3},"
                        "{\"truth\":\"jump\",\"named\":\"run\",\"count\":1,\"of\":1}]");
}

RUN_TESTS(CASE(it_learns_and_names_the_actions), CASE(a_stopped_run_resumes_to_the_bit),
          CASE(own_data_needs_only_its_folder), CASE(activitynet_takes_its_classes_from_outside),
          CASE(epic_orders_its_classes_as_the_authors_checkpoints_do), CASE(the_options_of_actionformer),
          CASE(the_options_of_the_task), CASE(a_true_action_is_named_by_the_best_detection_on_it))
