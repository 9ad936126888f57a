/* The grounding task, through the command line. */
#include "kino/task.h"
#include "support/report.h"

#include <stdlib.h>
#include <string.h>

static kino_arena lasting;
static void remove_data(void) { kino_arena_free(&lasting); }

/* Written once, since no test changes it. */
static const char *data(const char *dataset)
{
    static const char *folder;
    if (!folder) {
        assert_ok(kino_temporary_folder(&lasting, &folder, &err));
        atexit(remove_data);
        assert_int_equal(run("demo-data %s grounding", folder).status, 0);
    }
    return kino_format(arena, "%s/grounding/%s", folder, dataset);
}

static outcome try_training(const char *config, const char *dataset, const char *folder, const char *overrides)
{
    return run("kino train configs/grounding/%s.yaml data.root=%s threads=1 %s -o %s --json", config, data(dataset),
               overrides, scratch_path(folder));
}

static const cJSON *train(const char *config, const char *dataset, const char *folder, const char *overrides)
{
    return json_of(try_training(config, dataset, folder, overrides));
}

static void assert_same_metrics(const cJSON *a, const cJSON *b)
{
    assert_string_equal(kino_json_text(item_at(a, "metrics"), false, arena),
                        kino_json_text(item_at(b, "metrics"), false, arena));
}

static void check_prediction(const char *folder)
{
    const char *root = data("qvhighlights");
    const cJSON *answer =
        item_at(json_of(run("kino predict %s %s/vid_slowfast/video1_000.npz,%s/vid_clip/video1_000.npz "
                            "--query %s/txt_clip/1000.npz --json",
                            folder, root, root, root)),
                "answers/0");
    kino_json_rows rows;
    assert_ok(kino_json_read_lines(kino_join_path(arena, folder, "predictions.jsonl"), arena, &rows, &err));
    const cJSON *row = rows.items[0].root;
    assert_near(figure_at(answer, "moments/0/start"), figure_at(row, "pred_relevant_windows/0/0"), 2e-4);
    assert_near(figure_at(answer, "moments/0/end"), figure_at(row, "pred_relevant_windows/0/1"), 2e-4);
    const int clip = (int)(figure_at(answer, "highlights/0/start") / 2);
    assert_near(figure_at(answer, "highlights/0/score"),
                figure_at(row, kino_format(arena, "pred_saliency_scores/%d", clip)), 1e-5);
    assert_contains(run("kino predict %s %s/vid_clip/video1_000.npz,%s/vid_slowfast/video1_000.npz --query "
                        "%s/txt_clip/1000.npz",
                        folder, root, root, root)
                        .err,
                    "but the stream slowfast has 12");
}

TEST(moments_are_learnt_from_the_video_and_every_command_agrees)
{
    const cJSON *trained = train("demo", "qvhighlights", "run", "");
    assert_true(figure_at(trained, "metrics/mIoU") > 70 && figure_at(trained, "metrics/Hit1") > 90);
    assert_true(figure_at(trained, "generated_data"));
    assert_null(item_at(trained, "settings")->child);
    assert_true(figure_at(train("demo", "qvhighlights", "blind", "data.zero_video=true"), "metrics/mIoU") < 35);
    assert_same_metrics(trained, json_of(run("kino eval %s --json", scratch_path("run"))));
    assert_same_metrics(trained, score_report(data("qvhighlights"),
                                              "qvhighlights --truth metadata/qvhighlights_val.jsonl --pred %s",
                                              scratch_path("run/predictions.jsonl")));
    check_prediction(scratch_path("run"));
}

TEST(a_run_with_a_mean_teacher_resumes_to_the_bit)
{
    const char *semi = "model.mean_teacher=true data.labelled_fraction=0.5 eval.network=teacher train.ema_decay=0.9";
    assert_true(figure_at(train("demo", "qvhighlights", "whole", semi), "metrics/mIoU") > 60);
    train("demo", "qvhighlights", "parts", kino_format(arena, "%s train.max_steps=25", semi));
    train("demo", "qvhighlights", "parts", semi);
    assert_int_equal(run("cd %s && cmp whole/model.safetensors parts/model.safetensors && cmp whole/predictions.jsonl "
                         "parts/predictions.jsonl && grep -q consistency whole/metrics.jsonl",
                         scratch_path(""))
                         .status,
                     0);
}

TEST(pretraining_serves_zero_shot_and_fine_tuning)
{
    const cJSON *pretrained = train("demo-pretrain", "", "pre", "");
    assert_true(figure_at(pretrained, "metrics/mIoU") > 65);
    const char *init = kino_format(arena, "train.init=%s", scratch_path("pre"));
    assert_same_metrics(pretrained,
                        train("demo", "qvhighlights", "zero", kino_format(arena, "%s train.epochs=0", init)));
    assert_true(figure_at(train("demo", "qvhighlights", "tuned", kino_format(arena, "%s train.epochs=2", init)),
                          "metrics/mIoU") > 65);
    assert_contains(
        try_training("demo", "qvhighlights", "swapped", kino_format(arena, "%s data.streams=clip:8,slowfast:12", init))
            .err,
        "data.streams");
    assert_true(figure_at(train("demo-pretrain", "", "native", "train.labels=native"), "metrics/Hit1") > 70);
}

TEST(the_published_protocol_learns_and_says_what_chose_its_epoch)
{
    const cJSON *published = train("demo", "qvhighlights", "run", "protocol=published");
    assert_true(figure_at(published, "metrics/mIoU") > 60);
    assert_contains(file_text(scratch_path("run/run.json")), "\"test\"");
    assert_string_equal(run("grep -c '\"mAP\"' %s", scratch_path("run/metrics.jsonl")).out, "8\n");
}

TEST(held_out_videos_are_scored_and_skipped_ones_counted)
{
    const char *brief = "train.epochs=1 data.held_out=0.1 data.skip=video1_000,video0_000";
    const cJSON *tested = train("demo", "qvhighlights", "run", brief);
    assert_true(figure_at(tested, "coverage/scored") == 87 && figure_at(tested, "coverage/skipped") == 3);
    assert_same_metrics(tested, json_of(run("kino eval %s --json", scratch_path("run"))));
    const cJSON *held =
        json_of(run("kino eval %s eval.split=held_out -o %s --json", scratch_path("run"), scratch_path("out")));
    assert_true(figure_at(held, "coverage/scored") == 27);
    assert_same_metrics(held,
                        score_report(scratch_path("out"), "qvhighlights --truth truth.jsonl --pred predictions.jsonl"));
}

TEST(each_domain_learns_its_highlights)
{
    const cJSON *tvsum = train("demo-tvsum", "tvsum", "tvsum", "");
    assert_true(figure_at(tvsum, "metrics/mAP") > 90 && figure_at(tvsum, "coverage/scored") == 6);
    assert_int_equal(run("cd %s && cat tvsum/*/predictions.jsonl >all.jsonl", scratch_path("")).status, 0);
    assert_same_metrics(
        tvsum, score_report(data("tvsum"), "tvsum-highlights --truth metadata --pred %s", scratch_path("all.jsonl")));
    const char *youtube =
        "data.benchmark=youtube-highlights data.train=metadata/youtube_anno.json data.folds=dog,surfing";
    assert_true(figure_at(train("demo-tvsum", "youtube", "youtube", youtube), "metrics/mAP") > 90);
    assert_true(figure_at(train("demo-tvsum", "youtube", "untrained", kino_format(arena, "%s train.epochs=0", youtube)),
                          "metrics/mAP") < 60);
}

TEST(summaries_follow_their_query)
{
    const cJSON *trained = train("demo-qfvs", "qfvs", "run", "");
    assert_true(figure_at(trained, "metrics/F") > 70 && figure_at(trained, "coverage/scored") == 60);
    assert_near(figure_at(score_report(data("qfvs"), "qfvs --truth metadata --subset P02 --pred %s",
                                       scratch_path("run/P02/predictions.jsonl")),
                          "metrics/F"),
                figure_at(json_of(run("kino eval %s --json", scratch_path("run/P02"))), "metrics/F"), 0);
    const char *switches = "data.fold=P01 protocol=published data.concept_queries=true train.concept_losses=true "
                           "eval.sum_concepts=true eval.highlight=sum train.epochs=6";
    assert_true(figure_at(train("demo-qfvs", "qfvs", "all", switches), "metrics/F") > 60);
}

TEST(own_data_needs_a_manifest_and_may_lack_test_labels)
{
    const char *own = kino_format(arena,
                                  "data.manifest=%s data.streams=clip:8 data.video=vid_clip data.text=txt_clip "
                                  "data.text_width=8 data.clip_seconds=2 model.width=8 train.epochs=1",
                                  scratch_path("queries.csv"));
    scratch_file("queries.csv", "video,query_id,start,end,split\nvideo0_000,0,2,8,train\nvideo0_001,3,2,8,test\n");
    const cJSON *scored = train("own-data", "qvhighlights", "scored", own);
    assert_string_equal(item_at(scored, "benchmark")->valuestring, "moments");
    assert_true(figure_at(scored, "coverage/scored") == 1);
    assert_same_metrics(scored,
                        score_report(scratch_path(""), "moments --truth queries.csv --pred scored/predictions.jsonl"));
    assert_same_metrics(scored,
                        score_report(scratch_path("scored"), "moments --truth truth.jsonl --pred predictions.jsonl"));
    assert_contains(
        score_refusal(scratch_path(""), "moments --truth queries.csv --subset train --pred scored/predictions.jsonl"),
        "it has ids such as 3, and the truth such as 0");
    scratch_file("queries.csv", "video,query_id,start,end,split\nvideo0_000,0,2,8,train\nvideo0_001,3,,,test\n");
    assert_null(item_at(train("own-data", "qvhighlights", "unscored", own), "metrics")->child);
    assert_contains(file_text(scratch_path("unscored/predictions.jsonl")), "pred_relevant_windows");
}

TEST(one_id_for_two_sentences_is_refused)
{
    scratch_file("again.jsonl", "{\"qid\": 0, \"vid\": \"video1_000\", \"query\": \"another\"}");
    const char *again = kino_format(arena, "train.epochs=1 data.test=%s", scratch_path("again.jsonl"));
    assert_refused(try_training("demo", "qvhighlights", "again", again),
                   "again.jsonl: line 1: the query 0 is \"another\" here");
    assert_null(strstr(try_training("demo-pretrain", "", "concepts", "train.epochs=1").err, "another sentence"));
}

/* The last window of a video of two clips, in a batch with one of nine. */
static const cJSON *last_window(const char *folder, const char *overrides)
{
    const char *settings = kino_format(arena,
                                       "data.root=%s data.streams=clip:1 data.text_width=1 model.width=8 "
                                       "train.epochs=0 eval.nms=1 data.clip_seconds=2 %s",
                                       scratch_path(""), overrides);
    json_of(
        run("kino train configs/grounding/own-data.yaml threads=1 %s -o %s --json", settings, scratch_path(folder)));
    kino_json_rows rows;
    assert_ok(
        kino_json_read_lines(kino_join_path(arena, scratch_path(folder), "predictions.jsonl"), arena, &rows, &err));
    const cJSON *windows = item_at(rows.items[1].root, "pred_relevant_windows");
    assert_int_equal(cJSON_GetArraySize(item_at(rows.items[0].root, "pred_relevant_windows")), 9);
    assert_int_equal(cJSON_GetArraySize(windows), *overrides ? 9 : 2);
    return cJSON_GetArrayItem(windows, cJSON_GetArraySize(windows) - 1);
}

TEST(only_the_published_protocol_lists_the_windows_of_padding)
{
    scratch_file("queries.csv", "video,query_id,start,end,split\na,1,0,2,train\nlong,2,0,2,test\nshort,3,0,2,test\n");
    const char *pairs[] = {"clip/a", "text/1", "text/2", "text/3"};
    for (size_t i = 0; i < KINO_COUNT(pairs); i++)
        scratch_file(kino_format(arena, "%s.csv", pairs[i]), "1\n-1\n");
    scratch_file("clip/short.csv", "-1\n1\n");
    scratch_file("clip/long.csv", "1\n-1\n1\n1\n-1\n1\n1\n1\n-1\n");
    assert_true(figure_at(last_window("sound", ""), "2") > 0);
    const cJSON *padded = last_window("published", "protocol=published");
    assert_true(figure_at(padded, "0") == 0 && figure_at(padded, "1") > 0 && figure_at(padded, "2") == 0);

    /* These files have no durations, so nothing would show that a guessed length of a clip is too long. */
    assert_contains(run("kino train grounding/own-data data.root=%s data.streams=clip:1 data.text_width=1 -o %s",
                        scratch_path(""), scratch_path("guessed"))
                        .err,
                    "do not record their times; give data.clip_seconds");
}

/* The dataset's prior alone gives about 34. */
TEST(real_clip_features_teach_more_than_the_prior)
{
    const cJSON *trained =
        json_of(run("kino train configs/grounding/charades-clip.yaml data.root=%s threads=1 -o %s --json",
                    shared_path("data/grounding/charades_clip"), scratch_path("run")));
    assert_true(figure_at(trained, "metrics/mIoU") > 36.5 && figure_at(trained, "coverage/scored") == 733);
}

TEST(faults_stop_a_run_before_it_trains)
{
    const char *faults[][2] = {
        {"data.text=vid_clip", "is missing"},
        {"model.heads=3", "a multiple of model.heads"},
        {"eval.network=teacher", "there is no teacher"},
        {"train.keep=held_out", "no video is held out"},
        {"eval.criterion=F", "eval.criterion"},
        {"data.benchmark=tvsum-highlights", "the test annotations do not fit their benchmark"},
        {"train.concept_losses=true", "for QFVS alone"},
        {"data.train=[]", "no labelled video"},
        {"model.dropout=0.9", "not of univtg; did you mean model.input_dropout or model.drop_path?"},
        {"eval.latest=150", "is an option of moment-detr"},
    };
    for (size_t i = 0; i < KINO_COUNT(faults); i++) {
        const outcome refused = try_training("demo", "qvhighlights", "run", faults[i][0]);
        assert_refused(refused, faults[i][1]);
        assert_null(strstr(refused.err, "epoch 1"));
    }
}

RUN_TESTS(CASE(moments_are_learnt_from_the_video_and_every_command_agrees),
          CASE(a_run_with_a_mean_teacher_resumes_to_the_bit), CASE(pretraining_serves_zero_shot_and_fine_tuning),
          CASE(the_published_protocol_learns_and_says_what_chose_its_epoch),
          CASE(held_out_videos_are_scored_and_skipped_ones_counted), CASE(each_domain_learns_its_highlights),
          CASE(summaries_follow_their_query), CASE(own_data_needs_a_manifest_and_may_lack_test_labels),
          CASE(one_id_for_two_sentences_is_refused), CASE(only_the_published_protocol_lists_the_windows_of_padding),
          CASE(real_clip_features_teach_more_than_the_prior), CASE(faults_stop_a_run_before_it_trains))
