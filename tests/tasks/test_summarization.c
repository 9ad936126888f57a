/* The summarization task, through the command line. */
#include "base/text.h"
#include "eval/benchmarks/summarization/summarization.h"
#include "kino/base.h"
#include "kino/task.h"
#include "support/report.h"
#include "train/setup.h"

#include <math.h>
#include <string.h>

#define TVSUM "eccv16_dataset_tvsum_google_pool5.h5"

static const char *root(void) { return scratch_path("summarization"); }
static void write_demo_data(void) { assert_int_equal(run("demo-data %s summarization", scratch_path("")).status, 0); }

static outcome try_training(const char *config, const char *folder, const char *overrides)
{
    return run("kino train configs/summarization/%s.yaml data.root=%s threads=1 %s -o %s --json", config, root(),
               overrides, scratch_path(folder));
}

static const cJSON *train(const char *config, const char *folder, const char *overrides)
{
    return json_of(try_training(config, folder, overrides));
}

static double above_chance(const cJSON *report)
{
    return figure_at(report, "metrics/F") - figure_at(report, "baselines/random/F");
}

static void assert_same_figures(const cJSON *a, const cJSON *b)
{
    const char *paths[] = {"metrics/F", "metrics/tau", "metrics/rho", "baselines/random/F", "baselines/human/F"};
    for (size_t i = 0; i < KINO_COUNT(paths); i++)
        assert_near(figure_at(a, paths[i]), figure_at(b, paths[i]), 1e-12);
}

TEST(five_folds_learn_and_kino_score_agrees)
{
    write_demo_data();
    const cJSON *trained = train("demo", "run", "");
    assert_true(above_chance(trained) > 20);
    assert_true(figure_at(trained, "coverage/scored") == 30 && figure_at(trained, "generated_data"));
    const char *notes = kino_json_text(item_at(trained, "notes"), false, arena);
    assert_contains(notes, "tau and rho compare the scores with gtscore");
    assert_contains(notes, "generated data");
    assert_same_figures(trained, json_of(run("kino eval %s -o %s --json", scratch_path("run"), scratch_path("out"))));
    assert_same_figures(
        trained, score_report(scratch_path(""), "tvsum --truth %s/" TVSUM " --pred out correlation=gtscore", root()));

    const outcome asked = run("kino predict %s %s/" TVSUM " --json", scratch_path("run"), root());
    assert_contains(asked.err, "run/fold0 answer");
    assert_string_equal(asked.out, run("kino predict %s %s/" TVSUM " --json", scratch_path("run/fold0"), root()).out);
}

TEST(the_variants_and_settings_learn)
{
    write_demo_data();
    assert_true(
        above_chance(train("demo", "a", "data.fold=0 model.attention=additive model.mixing=rows train.batch=2")) > 15);
    assert_true(above_chance(train(
                    "demo", "b", "data.fold=0 data.setting=augmented model.aperture=8 model.ignore_itself=true")) > 15);
    const cJSON *transfer = train("demo", "c", "data.setting=transfer data.skip=video_7");
    assert_true(above_chance(transfer) > 15);
    assert_true(figure_at(transfer, "coverage/scored") == 29 && figure_at(transfer, "coverage/skipped") == 1);
    assert_refused(run("kino eval %s data.dataset=eccv16_dataset_summe_google_pool5.h5 data.skip=", scratch_path("c")),
                   "whose test videos must not train");
    assert_true(above_chance(train("demo-semi", "d", "data.fold=0 eval.network=teacher")) > 15);
    assert_contains(file_text(scratch_path("d/metrics.jsonl")), "consistency");
}

TEST(an_epoch_goes_over_all_videos_or_the_labelled_ones)
{
    write_demo_data();
    const char *usual = "data.fold=0 train.epochs=1";
    assert_int_equal(figure_at(train("demo-semi", "all", usual), "checkpoint/step"), 24);
    const cJSON *few = train("demo-semi", "few", kino_format(arena, "%s train.epoch_over=labelled", usual));
    assert_int_equal(figure_at(few, "checkpoint/step"), 6);
}

TEST(a_resumed_run_is_the_same_to_the_bit)
{
    write_demo_data();
    const char *usual = "data.folds=2 train.epochs=3 data.held_out=0.2 train.keep=held_out";
    train("demo-semi", "whole", usual);
    train("demo-semi", "parts", kino_format(arena, "%s train.max_steps=17", usual));
    train("demo-semi", "parts", usual);
    assert_int_equal(run("cd %s && for file in fold0/model.safetensors fold1/state.safetensors fold1/predictions.json; "
                         "do cmp whole/$file parts/$file || exit 1; done",
                         scratch_path(""))
                         .status,
                     0);
}

TEST(the_loss_can_choose_a_teachers_checkpoint)
{
    write_demo_data();
    const char *usual =
        "data.fold=0 train.epochs=3 data.held_out=0.2 train.keep=held_out eval.criterion=loss eval.network=teacher";
    train("demo-semi", "whole", usual);
    train("demo-semi", "parts", kino_format(arena, "%s train.max_steps=25", usual));
    train("demo-semi", "parts", usual);
    assert_int_equal(run("cd %s && cmp whole/state.safetensors parts/state.safetensors", scratch_path("")).status, 0);
    assert_int_equal(run("grep -q teacher.kb %s", scratch_path("whole/state.safetensors")).status, 1);
}

TEST(the_published_protocol_takes_the_released_folds_and_the_best_test_epoch)
{
    write_demo_data();
    assert_contains(try_training("demo", "run", "protocol=published").err, "splits/tvsum_splits.json");
    scratch_file("summarization/splits/tvsum_splits.json",
                 "[{\"train_keys\": [\"video_1\", \"video_2\"], \"test_keys\": [\"video_3\", \"video_4\"]}]");
    const cJSON *trained = train("demo", "run", "protocol=published");
    assert_string_equal(item_at(trained, "checkpoint/chosen_by")->valuestring, "test");
    assert_true(figure_at(trained, "coverage/scored") == 2);

    kino_json_rows log;
    assert_ok(kino_json_read_lines(scratch_path("run/metrics.jsonl"), arena, &log, &err));
    double best = 0;
    for (size_t i = 0; i < log.count; i++)
        if (kino_json_find(log.items[i].root, "F"))
            best = fmax(best, figure_at(log.items[i].root, "F"));
    assert_near(figure_at(trained, "metrics/F"), best, 1e-9);
    assert_contains(run("kino eval %s protocol=sound", scratch_path("run")).err, "data.splits");
}

/* The demo's annotators, as a manifest. */
static void write_manifest(void)
{
    kino_annotations set;
    assert_ok(kino_read_summary_set(KINO_TVSUM, &(kino_strings){(const char *[]){root()}, 1, 1}, arena, &set, &err));
    kino_text text;
    FILE *out = kino_text_open(&text);
    fputs("video,split,keep\n", out);
    for (size_t v = 0; v < set.videos.count; v++) {
        const kino_summary_truth *truth = &((const kino_summary_detail *)set.videos.items[v].detail)->truth;
        for (const kino_summary *kept = truth->summaries; kept < truth->summaries + truth->annotators; kept++) {
            fprintf(out, "%s,%s,", set.videos.items[v].id, v < 20 ? "train" : "test");
            for (size_t i = 0; i < kept->count; i++)
                fprintf(out, " %g %g", kept->items[i].start / 30.0, kept->items[i].end / 30.0);
            fputc('\n', out);
        }
    }
    scratch_file("summarization/manifest.csv", kino_text_close(&text, arena));
}

/* A test video's scores are those of the evaluation, and its summary nearly fills the budget. */
static void check_prediction(const cJSON *answer)
{
    kino_json scores;
    assert_ok(kino_json_read(scratch_path("run/predictions.json"), arena, &scores, &err));
    const cJSON *evaluated = item_at(scores.root, item_at(answer, "video")->valuestring);
    const int steps = cJSON_GetArraySize(evaluated);
    for (int t = 0; t < steps; t++)
        assert_near(cJSON_GetArrayItem(item_at(answer, "scores"), t)->valuedouble,
                    cJSON_GetArrayItem(evaluated, t)->valuedouble, 1e-5);
    assert_near(figure_at(answer, "duration"), steps / 2.0, 0);
    double kept = 0, end = 0;
    for (const cJSON *shot = item_at(answer, "summary")->child; shot; shot = shot->next) {
        assert_true(figure_at(shot, "start") >= end);
        end = figure_at(shot, "end");
        kept += end - figure_at(shot, "start");
    }
    assert_true(kept > 0.1 * steps / 2 && kept <= 0.15 * steps / 2);
}

TEST(own_videos_train_and_get_summaries)
{
    write_demo_data();
    write_manifest();
    assert_contains(run("kino train summarization/own-data data.root=%s data.features=" TVSUM " data.width=16 -o %s",
                        root(), scratch_path("guessed"))
                        .err,
                    "do not record their times; give data.rate");
    const cJSON *trained =
        train("own-data", "run",
              "data.features=" TVSUM
              " data.width=16 data.rate=2 model.hidden=32 model.dropout=0.1 train.epochs=10 train.lr=0.003");
    assert_true(above_chance(trained) > 15);
    assert_same_figures(
        trained, score_report(scratch_path("run"), "summe --truth predictions.truth.h5 --pred predictions.json"));
    assert_same_figures(trained, score_report(root(), "summe --truth manifest.csv --truth " TVSUM
                                                      " --pred ../run/predictions.json rate=2"));

    const cJSON *answers =
        item_at(json_of(run("kino predict %s %s/" TVSUM " --rate 2 --json", scratch_path("run"), root())), "answers");
    assert_int_equal(cJSON_GetArraySize(answers), 30);
    const cJSON *answer = answers->child;
    while (strcmp(item_at(answer, "video")->valuestring, "video_25") != 0)
        answer = answer->next;
    check_prediction(answer);
}

TEST(faults_show_before_training)
{
    write_demo_data();
    const char *faults[][2] = {
        {"data.dataset=eccv16_dataset_ovp_google_pool5.h5", "belongs to another dataset"},
        {"data.setting=augmented data.others=gone.h5", "gone.h5"},
        {"train.keep=held_out", "no video is held out"},
        {"model.aperture=1 model.ignore_itself=true", "nothing to attend to"},
        {"eval.criterion=G", "there are F, tau, rho, loss"},
        {"eval.network=teacher", "there is no teacher"},
    };
    for (size_t i = 0; i < KINO_COUNT(faults); i++) {
        const outcome refused = try_training("demo", "run", faults[i][0]);
        assert_int_equal(refused.status, 1);
        assert_contains(refused.err, faults[i][1]);
        assert_null(strstr(refused.err, "epoch 1"));
    }
}

/* Features for TVSum's real labels: noise of 1 in each value, and `strength` times gtscore along one direction. */
static void plant_in_tvsum(double strength)
{
    enum { WIDTH = 16 };
    kino_annotations set;
    const char *labels = shared_path("data/summarization/labels/tvsum_labels.h5.gz");
    assert_ok(kino_read_summary_set(KINO_TVSUM, &(kino_strings){&labels, 1, 1}, arena, &set, &err));
    for (size_t v = 0; v < set.videos.count; v++) {
        const kino_summary_truth *truth = &((const kino_summary_detail *)set.videos.items[v].detail)->truth;
        const size_t steps = truth->timeline.steps;
        kino_random noise = kino_random_stream(0, "noise", v);
        float *features = KINO_NEW(arena, float, steps *WIDTH);
        set.videos.items[v].features = (kino_rows){features, .count = (int)steps, .width = WIDTH};
        for (size_t i = 0; i < steps * WIDTH; i++) {
            const double signal = strength * (truth->importance[i / WIDTH] - 0.25) * (i % 2 ? 1 : -1);
            features[i] = (float)((kino_random_normal(&noise) + signal) / sqrt(WIDTH));
        }
    }
    scratch_file("summarization/GENERATED", "");
    assert_ok(kino_write_summary_h5(kino_join_path(arena, root(), TVSUM), &set, true, &err));
}

TEST(a_signal_in_the_real_tvsum_labels_is_found)
{
    const char *ratings = kino_absolute_path(arena, shared_path("data/summarization/raw/ydata-tvsum50-anno.tsv.gz"));
    const char *overrides = kino_format(arena, "data.ratings=%s train.epochs=4", ratings);
    plant_in_tvsum(4);
    const cJSON *found = train("demo", "signal", overrides);
    assert_true(figure_at(found, "coverage/scored") == 50);
    assert_true(above_chance(found) > 5);
    assert_true(figure_at(found, "metrics/tau") > figure_at(found, "baselines/human/tau"));
    assert_same_figures(
        item_at(found, "folds/fold2"),
        score_report(root(), "tvsum --truth " TVSUM " --truth %s --pred ../signal/fold2/predictions.json", ratings));

    plant_in_tvsum(0);
    const cJSON *control = train("demo", "noise", kino_format(arena, "%s data.fold=0", overrides));
    assert_true(fabs(figure_at(control, "metrics/tau")) < 0.03);
}

RUN_TESTS(CASE(five_folds_learn_and_kino_score_agrees), CASE(the_variants_and_settings_learn),
          CASE(an_epoch_goes_over_all_videos_or_the_labelled_ones), CASE(a_resumed_run_is_the_same_to_the_bit),
          CASE(the_published_protocol_takes_the_released_folds_and_the_best_test_epoch),
          CASE(the_loss_can_choose_a_teachers_checkpoint), CASE(own_videos_train_and_get_summaries),
          CASE(faults_show_before_training), CASE(a_signal_in_the_real_tvsum_labels_is_found))
