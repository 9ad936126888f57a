/* VRAG through `kino train`, `kino eval` and `kino predict`. */
#include "data/formats/h5.h"
#include "data/formats/safetensors.h"
#include "kino/task.h"
#include "support/graphs.h"
#include "support/option_effects.h"
#include "support/report.h"

#define SHORT "train.epochs=2 train.triplets=40 "

static const char *root(void)
{
    if (!kino_exists(scratch_path("regions")))
        assert_int_equal(run("demo-data %s regions", scratch_path("")).status, 0);
    return scratch_path("regions");
}

static const char *data_file(const char *name, const char *text)
{
    root();
    return scratch_file(kino_format(arena, "regions/%s", name), text);
}

static outcome train(const char *folder, const char *overrides)
{
    return run("kino train configs/retrieval/demo-vrag.yaml data.root=%s threads=1 -o %s --json %s", root(),
               scratch_path(folder), overrides);
}

static const cJSON *evaluate(const char *overrides)
{
    return json_of(run("kino eval %s -o %s --json %s", scratch_path("run"), scratch_path("eval"), overrides));
}

static void assert_scores_again(const cJSON *report, const char *metric, const char *arguments)
{
    const char *path = kino_format(arena, "metrics/%s", metric);
    assert_near(figure_at(score_report(root(), "%s", arguments), path), figure_at(report, path), 0);
}

TEST(vrag_learns_and_its_files_score_the_same)
{
    const cJSON *untrained = json_of(train("none", "train.epochs=0")), *trained = json_of(train("run", ""));
    assert_true(figure_at(untrained, "metrics/DSVR") < 0.1 && figure_at(trained, "metrics/DSVR") > 0.65);
    assert_true(figure_at(trained, "generated_data") && figure_at(trained, "coverage/scored") == 30);
    const char *fivr = "fivr --truth annotation.json --truth fivr_5k.json --pred ../%s/predictions.json";
    assert_scores_again(trained, "ISVR", kino_format(arena, fivr, "run"));

    const char *settings[] = {"eval.level=shot", "eval.level=shot eval.similarity=symmetric", "eval.expansion=1"};
    double before = figure_at(trained, "metrics/ISVR");
    for (size_t i = 0; i < KINO_COUNT(settings); i++) {
        const cJSON *other = evaluate(settings[i]);
        assert_true(figure_at(other, "metrics/ISVR") > (i < 2 ? 0.6 : 0.3) &&
                    figure_at(other, "metrics/ISVR") != before);
        assert_scores_again(other, "ISVR", kino_format(arena, fivr, "eval"));
        before = figure_at(other, "metrics/ISVR");
    }
    assert_refused(run("kino eval %s eval.level=shot eval.expansion=3", scratch_path("run")), "eval.expansion");
}

TEST(a_resumed_run_keeps_its_negatives_and_whitening_and_ends_the_same)
{
    const char *options = SHORT "model.whitening=30 train.whitening_frames=2000";
    assert_true(figure_at(json_of(train("whole", options)), "metrics/DSVR") > 0.3); /* whitening alone dims the tint */
    json_of(train("cut", kino_format(arena, "%s train.max_steps=13", options)));
    assert_contains(train("cut", options).err, "resuming after step 13");
    assert_int_equal(run("cd %s && cmp whole/model.safetensors cut/model.safetensors && "
                         "cmp whole/predictions.json cut/predictions.json",
                         scratch_path(""))
                         .status,
                     0);
    kino_safetensors saved;
    assert_ok(kino_safetensors_read(scratch_path("cut/state.safetensors"), arena, &saved, &err));
    assert_true(kino_safetensors_find(&saved, KINO_MODEL_STATE "negatives.augmented")->floats[0] > 0);
    json_of(train("none", "train.epochs=0 model.whitening=8"));
    assert_contains(run("kino tensors %s", scratch_path("none")).out, "whitening");
}

static const cJSON *labelled_in(const char *folder)
{
    kino_json record;
    assert_ok(kino_json_read(scratch_path(kino_format(arena, "%s/run.json", folder)), arena, &record, &err));
    return item_at(record.root, "labelled_ids");
}

TEST(whole_families_lose_their_labels_or_are_held_out)
{
    const outcome tenth = train("tenth", SHORT "data.labelled_fraction=0.1");
    assert_contains(tenth.err, "30 labelled, 370 unlabelled, 0 held out, 270 test");
    assert_contains(tenth.err, "; 30 pairs of copies");
    assert_int_equal(cJSON_GetArraySize(labelled_in("tenth")), 30);
    assert_contains(train("half", SHORT "data.labelled_fraction=0.5").err, "pools of 300 copies and 400 videos");
    const char *half = kino_json_text(labelled_in("half"), false, arena);
    for (const cJSON *video = labelled_in("tenth")->child; video; video = video->next)
        assert_contains(half, video->valuestring);

    const outcome held = train("run", SHORT "data.held_out=0.2 train.keep=held_out");
    assert_contains(held.err, "240 labelled, 80 unlabelled, 80 held out");
    assert_contains(held.err, "; 240 pairs of copies");
    assert_string_equal(item_at(json_of(held), "checkpoint/chosen_by")->valuestring, "held_out");
    assert_int_equal(figure_at(evaluate("eval.split=held_out"), "coverage/scored"), 60);
    assert_refused(train("none", SHORT "train.keep=held_out"), "data.held_out: no copies are held out");
    assert_refused(train("none", "data.held_out=0.2 train.keep=held_out eval.criterion=DSVR"), "has no metric 'DSVR'");
    assert_false(kino_exists(scratch_path("none")));
}

TEST(listed_negatives_replace_the_mining)
{
    data_file("triplets.json", "{\"index\": {\"0\": \"core_0000\", \"1\": \"core_0001\", \"2\": \"distractor_0300\"},"
                               " \"pool1\": [{\"positive_pair\": [0, 1], \"hard_negatives\": [2]}],"
                               " \"pool2\": [{\"video\": 2, \"hard_negatives\": [0, 1]}]}");
    const char *options[][2] = {
        {"", "pools of 1 copies and 1 videos, with listed negatives"},
        {"train.negatives=mined train.pools=copies", "pools of 600 copies and 0 videos, with mined"},
        {"train.pools=augmented protocol=published", "pools of 0 copies and 1 videos"},
    };
    for (size_t i = 0; i < KINO_COUNT(options); i++) {
        const outcome done =
            train(kino_format(arena, "run%zu", i),
                  kino_format(arena, SHORT "data.train=vcdb/annotation,triplets.json %s", options[i][0]));
        assert_contains(done.err, options[i][1]);
        assert_int_equal(done.status, 0);
    }
}

TEST(missing_and_shared_videos_are_found_before_training)
{
    data_file("more.json", "{\"queries\": [\"query_0400\"], \"database\": [\"video_0401\", \"gone\"]}");
    assert_refused(train("none", "data.test=annotation.json,more.json"), "the video gone is missing");
    assert_false(kino_exists(scratch_path("none")));
    const char *ways[] = {"data.skip=gone", "data.skip_missing=true"};
    for (size_t i = 0; i < KINO_COUNT(ways); i++) {
        const cJSON *report =
            json_of(train(ways[i] + 5, kino_format(arena, SHORT "data.test=annotation.json,more.json %s", ways[i])));
        assert_true(figure_at(report, "coverage/partial") &&
                    figure_at(report, "coverage/database_videos_available") == 1);
    }

    data_file("leak.txt", "core_0000.flv,video_0401.flv,00:00:00,00:00:09,00:00:00,00:00:09\n");
    assert_refused(train("none", "data.train=vcdb/annotation,leak.txt"),
                   "video_0401 is in both the training and the test");
    data_file("leak.json", "{\"index\": [\"video_0401\"], \"video_pairs\": []}");
    const outcome dropped = train("run", SHORT "data.train=vcdb/annotation,leak.json");
    assert_contains(dropped.err, "video_0401 is a test video too, and does not train");
    assert_contains(dropped.err, "300 labelled, 0 unlabelled");
}

TEST(cc_web_video_and_evve_are_scored_as_kino_score_does)
{
    json_of(train("run", SHORT));
    data_file("cc.json",
              "{\"index\": {\"1/query_0400\": 1, \"1/video_0401\": 2, \"2/video_0402\": 3, \"2/video_0600\": 4},"
              " \"queries\": [\"1/query_0400\"], \"excluded\": [[3]],"
              " \"ground_truth\": [{\"1\": \"E\", \"2\": \"S\", \"3\": \"X\", \"9\": \"S\"}]}");
    const cJSON *report = evaluate("data.benchmark=cc-web-video data.subset= data.test=cc.json");
    assert_scores_again(report, item_at(report, "metrics")->child->string,
                        "cc-web-video --truth cc.json --pred ../eval/predictions.json");
    data_file("evve.json", "{\"annotation\": {\"fire\": [[\"query_0400\"], [\"video_0401\", \"video_0402\"], []]},"
                           " \"database\": [\"video_0401\", \"video_0402\", \"video_0600\", \"video_0601\"]}");
    assert_scores_again(evaluate("data.benchmark=evve data.subset= data.test=evve.json eval.expansion=10"), "mAP",
                        "evve --truth evve.json --pred ../eval/predictions.json");
}

/* Rewrites the first videos of the generated dump as the authors' files: [frames, channels, 2, 2], one a video. */
static void write_own_data(int videos)
{
    kino_h5 *dump = kino_h5_open(kino_join_path(arena, root(), "vcdb.hdf5"), arena, &err);
    const char *manifest = "video,split,group\n";
    assert_ok(dump && kino_make_folder(scratch_path("regions/rmac"), &err));
    for (int v = 0; v < videos; v++) {
        const char *name = kino_format(arena, "core_%04d", v);
        kino_array last;
        assert_ok(kino_h5_read(dump, name, KINO_AS_FLOAT, arena, &last, &err));
        kino_named_array first = {"rmac-features", {4, {last.shape[0], 32, 2, 2}, NULL, NULL}};
        first.array.floats = KINO_NEW(arena, float, kino_array_size(&last));
        for (size_t i = 0; i < kino_array_size(&last); i++)
            first.array.floats[i / 128 * 128 + i % 32 * 4 + i / 32 % 4] = last.floats[i];
        assert_ok(
            kino_h5_write(scratch_path(kino_format(arena, "regions/rmac/topic.%s.mp4.hdf5", name)), &first, 1, &err));
        manifest = kino_format(arena, "%s%s,%s,%d\n", manifest, name,
                               v < 12   ? "train"
                               : v < 18 ? "val"
                                        : "test",
                               v / 3);
    }
    data_file("manifest.csv", manifest);
}

TEST(own_data_trains_alike_from_both_layouts)
{
    write_own_data(30);
    const char *own = SHORT "data.manifest=manifest.csv train.keep=held_out data.test_features=";
    const cJSON *report = json_of(train("run", own));
    assert_int_equal(figure_at(report, "coverage/scored"), 12);
    assert_scores_again(report, "mAP", "retrieval --truth manifest.csv --pred ../run/predictions.json");
    json_of(train("files", kino_format(arena, "%s data.features=rmac", own)));
    assert_int_equal(run("cd %s && cmp run/predictions.json files/predictions.json", scratch_path("")).status, 0);

    const cJSON *answers = json_of(run("cd %s && kino predict run regions/rmac/topic.core_0018.mp4.hdf5 "
                                       "regions/rmac/topic.core_0019.mp4.hdf5 --json",
                                       scratch_path("")));
    double cosine = 0;
    for (int i = 0; i < 64; i++)
        cosine += figure_at(answers, kino_format(arena, "answers/0/vectors/0/%d", i)) *
                  figure_at(answers, kino_format(arena, "answers/1/vectors/0/%d", i));
    kino_json scores;
    assert_ok(kino_json_read(scratch_path("run/predictions.json"), arena, &scores, &err));
    assert_near(cosine, figure_at(scores.root, "core_0018/core_0019"), 1e-6);
}

/* v0 to v5 train, and the others are the test. v5 and v9 have two frames. */
static void write_tiny_benchmarks(void)
{
    kino_named_array videos[10];
    for (size_t v = 0; v < KINO_COUNT(videos); v++) {
        const char *name = kino_format(arena, "v%zu", v);
        videos[v] = (kino_named_array){name, {3, .shape = {v == 5 || v == 9 ? 2 : 20, 2, 8}}};
        videos[v].array.floats = random_floats(name, kino_array_size(&videos[v].array));
        scratch_file(kino_format(arena, "rates/%s.mp4.json", name), "{\"fps\": 1.4}");
    }
    assert_ok(kino_h5_write(scratch_path("all.h5"), videos, KINO_COUNT(videos), &err));
    videos[6].array.floats = random_floats("other", kino_array_size(&videos[6].array));
    assert_ok(kino_h5_write(scratch_path("other.h5"), videos, KINO_COUNT(videos), &err));
    scratch_file("copies.txt",
                 "v0,v1,00:00:01,00:00:19,00:00:00,00:00:18\nv2,v3,00:00:00,00:00:10,00:00:00,00:00:10\n");
    scratch_file("triplets.json", "{\"index\": [\"v0\", \"v1\", \"v4\", \"v5\"],"
                                  " \"pool1\": [{\"positive_pair\": [0, 1], \"hard_negatives\": [2]}],"
                                  " \"pool2\": [{\"video\": 2, \"hard_negatives\": [0, 3]}]}");
    scratch_file("test.json", "{\"annotation\": {\"v6\": {\"ND\": [\"v7\"]}},"
                              " \"5k\": {\"queries\": [\"v6\"], \"database\": [\"v7\", \"v8\", \"v9\"]},"
                              " \"200k\": {\"queries\": [\"v6\"], \"database\": [\"v7\", \"v8\", \"gone\"]}}");
    scratch_file("fewer.json", "{\"queries\": [\"v6\"], \"database\": [\"v7\", \"v8\"]}");
    scratch_file("manifest.csv", "video,split,group\nv0,train,a\nv1,train,a\nv2,train,\nv6,test,b\nv7,test,b\n");
}

TEST(every_option_has_an_effect)
{
    write_tiny_benchmarks();
    const option_hint hints[] = {
        {"data.manifest", .value = "manifest.csv"},
        {"data.train", .value = "triplets.json"},
        {"data.features", .value = "other.h5"},
        {"data.test_features", .value = "other.h5"},
        {"data.test", .value = "test.json,fewer.json"},
        {"data.benchmark", .no_effect = "it says how to read data.test, which no other benchmark can"},
        {"data.subset", .value = "200k", .with = "data.skip_missing=true"},
        {"data.skip_missing", .no_effect = "it only lets a run start that would be refused"},
        {"data.frame_rates", .value = "rates"},
        {"train.negatives", .with = "data.train=copies.txt,triplets.json"},
        {"train.nearest", .value = "1"},
        {"train.temperature", .with = "train.loss=contrastive"},
        {"train.clip_frames", .value = "6"},
        {"train.whitening_frames", .with = "model.whitening=4"},
        {"model.whitening", .value = "4"},
        {"model.stages", .value = "4,4", .with = "model.normalize_inputs=true"},
        {"eval.shot_threshold", .value = "-1", .with = "eval.level=shot"},
        {"eval.input_share", .with = "model.embedding=8"},
        {"eval.similarity", .with = "eval.level=shot"},
        {"eval.frames_at_once", .value = "640", .no_effect = "it only bounds the memory"},
        {0},
    };
    const char *tiny =
        "data.train=copies.txt data.test=test.json data.features=all.h5 data.test_features= model.stages= "
        "train.max_steps=2 train.triplets=8 train.whitening_frames=50";
    assert_option_effects(&kino_retrieval_task, "retrieval/demo-vrag",
                          kino_format(arena, "data.root=%s %s", scratch_path(""), tiny), MODEL_OPTIONS | TASK_OPTIONS,
                          hints);
}

RUN_TESTS(CASE(every_option_has_an_effect), CASE(vrag_learns_and_its_files_score_the_same),
          CASE(a_resumed_run_keeps_its_negatives_and_whitening_and_ends_the_same),
          CASE(whole_families_lose_their_labels_or_are_held_out), CASE(listed_negatives_replace_the_mining),
          CASE(missing_and_shared_videos_are_found_before_training),
          CASE(cc_web_video_and_evve_are_scored_as_kino_score_does), CASE(own_data_trains_alike_from_both_layouts))
