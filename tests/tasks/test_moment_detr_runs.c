/* Moment-DETR, and the labels of `kino label`, through `kino train` on generated data. */
#include "support/report.h"

#include "data/formats/npy.h"
#include "kino/task.h"

#include <math.h>

#define PUBLISHED                                                                                                      \
    "model.network=moment-detr model.width=256 model.ffn=1024 model.heads=8 model.layers=2 model.decoder_layers=2 "    \
    "model.moment_queries=10 model.max_windows=5 model.dropout=0.1 model.input_dropout=0.5 model.boundary_cost=10 "    \
    "model.giou_cost=1 model.foreground_cost=4 model.boundary_weight=10 model.giou_weight=1 "                          \
    "model.foreground_weight=4 model.background_weight=0.1 model.saliency_weight=1 model.saliency_margin=0.2 "         \
    "model.loss_on_every_layer=true data.max_words=32 train.optimizer=adamw train.lr=1e-4 train.weight_decay=1e-4 "    \
    "train.clip_norm=0.1 train.batch=32 train.epochs=200 train.schedule=step train.warmup_epochs=0 train.lr_drops=[] " \
    "eval.nms=1 eval.highlight=saliency "
#define QVHIGHLIGHTS PUBLISHED "data.benchmark=qvhighlights data.max_clips=75 eval.round=2 eval.criterion=mAP "

static const char *generated(const char *path)
{
    if (!kino_exists(scratch_path("grounding")))
        assert_int_equal(run("demo-data %s grounding", scratch_path("")).status, 0);
    return kino_join_path(arena, scratch_path("grounding"), path);
}

static outcome train(const char *name, const char *overrides)
{
    return run("kino train configs/grounding/demo-moment-detr.yaml data.root=%s threads=1 %s -o %s --json",
               generated("qvhighlights"), overrides, scratch_path(name));
}

TEST(it_learns_from_the_videos_and_kino_score_agrees)
{
    assert_true(figure_at(json_of(train("blind", "data.zero_video=true")), "metrics/R1@0.5") < 35);
    const cJSON *trained = json_of(train("run", ""));
    assert_true(figure_at(trained, "metrics/R1@0.5") > 70);
    assert_true(figure_at(trained, "metrics/Hit1") > 80);
    const cJSON *scored = score_report(scratch_path(""), "qvhighlights --truth %s --pred run/predictions.jsonl",
                                       generated("qvhighlights/metadata/qvhighlights_val.jsonl"));
    assert_near(figure_at(scored, "metrics/mAP"), figure_at(trained, "metrics/mAP"), 0);
}

#define SHORT "train.schedule=step model.dropout=0.1 "

TEST(a_resumed_run_has_the_same_weights)
{
    json_of(train("whole", SHORT "train.epochs=2"));
    json_of(train("halves", SHORT "train.epochs=1"));
    json_of(train("halves", SHORT "train.epochs=2"));
    assert_int_equal(run("cd %s && cmp whole/model.safetensors halves/model.safetensors", scratch_path("")).status, 0);
}

TEST(a_datasets_videos_are_cut_but_a_new_one_is_not)
{
    json_of(train("run", SHORT "train.epochs=1 data.max_clips=8 data.max_words=1"));
    kino_json_rows rows;
    assert_ok(kino_json_read_lines(scratch_path("run/predictions.jsonl"), arena, &rows, &err));
    for (size_t i = 0; i < rows.count; i++) {
        assert_int_equal(cJSON_GetArraySize(item_at(rows.items[i].root, "pred_saliency_scores")), 8);
        assert_int_equal(cJSON_GetArraySize(item_at(rows.items[i].root, "pred_relevant_windows")), 3);
        assert_near(fmod(figure_at(rows.items[i].root, "pred_relevant_windows/0/1"), 2), 0, 0);
    }
    const outcome answered = run("cd %s && kino predict %s vid_slowfast/video1_000.npz,vid_clip/video1_000.npz "
                                 "--query txt_clip/1000.npz --json",
                                 generated("qvhighlights"), scratch_path("run"));
    assert_true(figure_at(json_of(answered), "answers/0/duration") > 2 * 8);
}

TEST(options_that_only_univtg_can_follow_are_refused)
{
    assert_refused(train("run", "eval.highlight=sum"), "is not one of saliency");
    assert_refused(train("run", "data.benchmark=tvsum-highlights"), "Moment-DETR learns from windows");
    assert_refused(train("run", "train.labels=native"), "is an option of univtg");
    assert_refused(train("run", "eval.padded_windows=true"), "is an option of univtg");
}

TEST(it_learns_with_the_trainers_mean_teacher)
{
    const cJSON *trained = json_of(
        train("run", "model.mean_teacher=true data.labelled_fraction=0.5 eval.network=teacher train.ema_decay=0.9"));
    assert_true(figure_at(trained, "metrics/R1@0.5") > 50);
    assert_contains(file_text(scratch_path("run/metrics.jsonl")), "consistency");
}

TEST(both_models_pretrain_on_what_kino_label_writes)
{
    scratch_file("names.txt", "zero\none\ntwo\n");
    scratch_file("narrations.csv", "video,time,text,qid\nvideo2_000,3,a,2000\nvideo2_000,9,b,2001\n");
    scratch_file("captions.csv", "video,start,end,text,qid\nvideo3_000,2,9,a,3000\n");
    const kino_array bank = {2, {3, 8}, (float[24]){1, [9] = 1, [18] = 1}, NULL};
    assert_ok(kino_npy_write(scratch_path("bank.npy"), &bank, &err));
    const outcome labelled =
        run("cd %s && kino label narrations ../narrations.csv features=ego4d/vid_clip_point -o p.jsonl && "
            "kino label captions ../captions.csv features=videocc/vid_clip -o i.jsonl && kino label teacher "
            "videocc/vid_clip/video4_000.npz concepts=../bank.npy names=../names.txt -o c.jsonl",
            generated(""));
    assert_int_equal(labelled.status, 0);
    const char *networks[] = {"univtg", "moment-detr"};
    for (size_t i = 0; i < KINO_COUNT(networks); i++) {
        const outcome trained = run(
            "kino train configs/grounding/demo-pretrain.yaml data.root=%s "
            "data.train=p.jsonl,i.jsonl,c.jsonl model.network=%s eval.highlight=saliency train.epochs=1 -o %s --json",
            generated(""), networks[i], scratch_path(networks[i]));
        json_of(trained);
        assert_contains(trained.err, "of 6 labelled queries");
    }
}

RUN_TESTS(CASE(it_learns_from_the_videos_and_kino_score_agrees), CASE(a_resumed_run_has_the_same_weights),
          CASE(a_datasets_videos_are_cut_but_a_new_one_is_not), CASE(options_that_only_univtg_can_follow_are_refused),
          CASE(it_learns_with_the_trainers_mean_teacher), CASE(both_models_pretrain_on_what_kino_label_writes))
