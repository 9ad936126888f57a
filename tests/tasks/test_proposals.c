/* BMN and SSTAP through `kino train` and `kino eval`. */
#include "support/report.h"

#include "data/formats/h5.h"
#include "kino/task.h"
#include "train/setup.h"

#include <math.h>
#include <string.h>

static const char *root(const char *dataset)
{
    const char *folder = scratch_path(kino_format(arena, "data/%s", dataset));
    if (!kino_exists(folder))
        assert_int_equal(run("demo-data %s %s", scratch_path("data"), dataset).status, 0);
    return folder;
}

static outcome train(const char *folder, const char *overrides)
{
    return run("kino train configs/proposals/demo.yaml data.root=%s -o %s --json %s", root("thumos14"),
               scratch_path(folder), overrides);
}

static void assert_scores_again(const cJSON *trained, const char *metric, const char *dataset, const char *arguments)
{
    const char *path = kino_format(arena, "metrics/%s", metric);
    assert_near(figure_at(score_report(root(dataset), "%s", arguments), path), figure_at(trained, path), 1e-9);
}

TEST(sstap_learns_windows_and_its_files_score_the_same)
{
    const cJSON *untrained = json_of(train("none", "train.epochs=0")), *trained = json_of(train("run", ""));
    assert_true(figure_at(untrained, "metrics/AR@50") < 20 && figure_at(trained, "metrics/AR@50") > 65);
    assert_true(figure_at(untrained, "metrics/mAP@0.5") < 20 && figure_at(trained, "metrics/mAP@0.5") > 65);
    assert_true(figure_at(trained, "generated_data") && figure_at(trained, "coverage/scored") == 24);
    assert_scores_again(trained, "AR@50", "thumos14",
                        "thumos-proposals --truth thumos14_test_groundtruth.csv --pred ../../run/predictions.csv");
    assert_scores_again(trained, "mAP@0.5", "thumos14",
                        "thumos-detection --truth thumos_gt.json --pred ../../run/predictions.json");

    const cJSON *again = json_of(run("cd / && kino eval %s -o %s --json", scratch_path("run"), scratch_path("again")));
    assert_near(figure_at(again, "metrics/mAP"), figure_at(trained, "metrics/mAP"), 0);
    assert_int_equal(run("cd %s && cmp run/predictions.csv again/predictions.csv", scratch_path("")).status, 0);
    const cJSON *teacher = json_of(run("kino eval %s eval.network=teacher --json", scratch_path("run")));
    assert_true(figure_at(teacher, "metrics/AR@50") > 65 &&
                figure_at(teacher, "metrics/mAP") != figure_at(trained, "metrics/mAP"));
    assert_int_equal(run("cd %s && cmp run/predictions.csv again/predictions.csv", scratch_path("")).status, 0);
}

TEST(sstap_learns_rescaled_videos_under_the_published_protocol)
{
    const cJSON *trained =
        json_of(run("kino train configs/proposals/demo-activitynet.yaml data.root=%s protocol=published -o %s --json",
                    root("activitynet"), scratch_path("run")));
    assert_true(figure_at(trained, "metrics/AUC") > 70 && figure_at(trained, "last_epoch/metrics/AUC") > 70);
    assert_string_equal(item_at(trained, "checkpoint/chosen_by")->valuestring, "test");
    assert_scores_again(trained, "AUC", "activitynet",
                        "activitynet-proposals --truth validation_gt.json --pred ../../run/predictions.json");
    assert_scores_again(
        trained, "mAP", "activitynet",
        "activitynet-detection --truth validation_gt.json --pred ../../run/predictions.detections.json");
}

TEST(videos_that_trained_a_run_cannot_be_held_out_afterwards)
{
    json_of(train("run", "train.max_steps=1"));
    assert_refused(run("kino eval %s data.held_out=0.5 eval.split=held_out", scratch_path("run")),
                   "was trained on video_validation_");
    assert_false(kino_exists(scratch_path("run/eval")));
}

TEST(a_resumed_run_has_the_bits_of_a_whole_one)
{
    json_of(train("whole", "train.steps_per_epoch=8"));
    json_of(train("parts", "train.steps_per_epoch=8 train.max_steps=11"));
    json_of(train("parts", "train.steps_per_epoch=8 data.cache=0"));
    assert_string_equal(
        run("diff -r %s %s -x config.yaml -x report.html", scratch_path("whole"), scratch_path("parts")).out, "");
}

TEST(each_switch_changes_the_weights_and_its_own_term)
{
    const char *switches[] = {"debug",
                              "model.shift",
                              "model.flip",
                              "model.reconstruction",
                              "model.order",
                              "model.mean_teacher",
                              "model.flip_swaps_boundaries"};
    const char *lost_terms[] = {NULL, NULL, "\"flip\"", "\"reconstruction\"", "\"order\"", "\"shift\"", NULL};
    kino_names sums = {0};
    for (size_t i = 0; i < KINO_COUNT(switches); i++) {
        json_of(train(switches[i], kino_format(arena, "train.max_steps=2 %s=false", switches[i])));
        assert_int_equal(
            kino_names_add(arena, &sums, run("cksum <%s/model.safetensors", scratch_path(switches[i])).out), i);
        if (lost_terms[i]) {
            assert_contains(file_text(scratch_path("debug/metrics.jsonl")), lost_terms[i]);
            assert_null(
                strstr(file_text(scratch_path(kino_format(arena, "%s/metrics.jsonl", switches[i]))), lost_terms[i]));
        }
    }
}

TEST(self_supervision_can_leave_the_unlabelled_videos_out)
{
    const char *alone = "model.mean_teacher=false train.max_steps=3";
    assert_contains(train("all", alone).err, "BMN + reconstruction + order on 4 labelled + 4 unlabelled");
    assert_contains(train("labelled", kino_format(arena, "%s train.use_unlabelled=false", alone)).err,
                    "BMN + reconstruction + order on 4 labelled + 0 unlabelled");
    assert_contains(file_text(scratch_path("labelled/metrics.jsonl")), "\"reconstruction\"");
    assert_contains(file_text(scratch_path("labelled/metrics.jsonl")), "\"order\"");
    assert_int_equal(run("cd %s && cmp all/model.safetensors labelled/model.safetensors", scratch_path("")).status, 1);
}

static double steps_taken(const char *folder, const char *overrides)
{
    const char *plain = "train.epochs=1 model.mean_teacher=false model.reconstruction=false model.order=false";
    return figure_at(json_of(train(folder, kino_format(arena, "%s %s", plain, overrides))), "checkpoint/step");
}

TEST(fractions_get_equal_updates_unless_the_protocol_is_published)
{
    const double all = steps_taken("all", "data.labelled_fraction=1");
    assert_near(steps_taken("few", "data.labelled_fraction=0.25"), all, 0);
    assert_true(steps_taken("published", "data.labelled_fraction=0.25 protocol=published") < 0.4 * all);
}

/* Rewrites the features without one video, or with a NaN in it. */
static const char *spoil_features(bool leave_out)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path = kino_join_path(arena, root("thumos14"), "features.h5");
    kino_h5 *file = kino_h5_open(path, &scratch, &err);
    kino_strings names;
    assert_ok(file && kino_h5_list(file, "/", arena, &names, &err));
    kino_named_array *videos = KINO_NEW(arena, kino_named_array, names.count);
    for (size_t i = 0; i < names.count; i++) {
        videos[i].name = names.items[i];
        assert_ok(kino_h5_read(file, names.items[i], KINO_AS_FLOAT, arena, &videos[i].array, &err));
    }
    videos[names.count - 1].array.floats[37] = NAN;
    assert_ok(kino_h5_write(path, videos, names.count - leave_out, &err));
    return names.items[names.count - 1];
}

TEST(bad_input_stops_before_training_with_its_cause)
{
    assert_refused(train("run", "data.width=32"), "features.h5: video_test_");
    assert_refused(train("run", "data.width=32"), "data.width is 32");
    assert_refused(train("run", "model.hiden_1d=8"), "model.hiden_1d: unknown key; did you mean model.hidden_1d?");
    assert_refused(train("run", "model.groups=3"), "model.groups: 3 must divide");
    assert_refused(train("run", "eval.detection_truth=nowhere.json"), "nowhere.json");
    assert_refused(train("run", "eval.split=held_out"), "data.held_out: no video is held out");

    const char *video = spoil_features(false);
    assert_refused(train("run", ""), kino_format(arena, "features.h5: %s", video));
    assert_refused(train("run", ""), "NaN");
    spoil_features(true);
    assert_refused(train("run", ""), video);
    assert_false(kino_exists(scratch_path("run")));
    const cJSON *without = json_of(train("run", kino_format(arena, "data.skip=%s train.max_steps=1", video)));
    assert_near(figure_at(without, "coverage/skipped_in_training"), 1, 0);
}

TEST(a_diverging_loss_stops_the_run)
{
    assert_refused(train("wild", "train.lr=1e12"), "training diverged at step 2");
    /* Saturated sigmoids keep plain BMN's loss finite. */
    assert_refused(train("stuck", "train.lr=3 model.mean_teacher=false model.reconstruction=false model.order=false"),
                   "times its first value");
}

TEST(a_short_run_on_the_real_thumos_scores_learns)
{
    const cJSON *trained =
        json_of(run("kino train configs/proposals/thumos14-scores.yaml data.root=%s data.labelled_fraction=0.1 "
                    "train.epochs=1 train.steps_per_epoch=300 -o %s --json",
                    shared_path("data/proposals/thumos14"), scratch_path("run")));
    assert_true(figure_at(trained, "metrics/AR@50") > 28 &&
                figure_at(trained, "metrics/mAP@0.5") > 28); /* untrained: 3 */
    assert_true(figure_at(trained, "coverage/scored") == 213 && !figure_at(trained, "generated_data"));
    assert_contains(file_text(scratch_path("run/metrics.jsonl")), "\"flip\"");
}

TEST(a_metric_can_choose_the_checkpoint_if_the_proposals_give_it)
{
    const char *short_run = "train.epochs=2 train.steps_per_epoch=2 train.keep=test";
    json_of(train("run", kino_format(arena, "%s eval.criterion=mAP@0.5", short_run)));
    assert_contains(file_text(scratch_path("run/metrics.jsonl")), "mAP@0.5");
    assert_refused(train("other", kino_format(arena, "%s eval.criterion=AR@500", short_run)),
                   "no metric 'AR@500'; there are AR@50, AR@100, AR@200, mAP@0.3");
}

RUN_TESTS(CASE(a_metric_can_choose_the_checkpoint_if_the_proposals_give_it),
          CASE(sstap_learns_windows_and_its_files_score_the_same),
          CASE(sstap_learns_rescaled_videos_under_the_published_protocol),
          CASE(videos_that_trained_a_run_cannot_be_held_out_afterwards),
          CASE(a_resumed_run_has_the_bits_of_a_whole_one), CASE(each_switch_changes_the_weights_and_its_own_term),
          CASE(self_supervision_can_leave_the_unlabelled_videos_out),
          CASE(fractions_get_equal_updates_unless_the_protocol_is_published),
          CASE(bad_input_stops_before_training_with_its_cause), CASE(a_diverging_loss_stops_the_run),
          CASE(a_short_run_on_the_real_thumos_scores_learns))
