/* G-TAD through `kino train`, on generated data. */
#include "support/report.h"

#include "data/formats/json.h"
#include "data/formats/table.h"
#include "kino/task.h"

#include <math.h>

#define PLAIN "model.mean_teacher=false model.reconstruction=false model.order=false "
#define SHARED                                                                                               \
    "model.network=gtad model.neighbours=3 model.paths=32 model.path_width=4 model.hidden_1d=256 "           \
    "model.hidden_3d=512 model.hidden_2d=128 model.groups=4 train.optimizer=adam train.weight_decay=0.0001 " \
    "train.epochs=10 train.lr_drops=5 train.lr_drop_factor=0.1 eval.score=map eval.nms_threshold=0 eval.nms_slope=0 "
#define ACTIVITYNET                                                                             \
    SHARED                                                                                      \
    "model.length=100 model.durations=100 model.bins=32 model.context_bins=4 model.map_size=1 " \
    "model.regression_weight=10 model.classification_weight=1 model.classification_damping=0 "  \
    "train.lr=0.004 train.batch=16 train.clip_norm=0 eval.candidates=peaks eval.nms_sigma=0.8 eval.proposals=100 "
#define THUMOS                                                                                                      \
    SHARED "model.length=256 model.durations=64 model.bins=16 model.context_bins=16 model.map_size=3 "              \
           "model.regression_weight=1 model.classification_weight=10 model.classification_damping=10 "              \
           "train.lr=4e-5 train.batch=8 train.clip_norm=1 eval.candidates=all eval.longest=59 eval.nms_sigma=0.46 " \
           "eval.window_proposals=200 eval.proposals=200 eval.detections=200 eval.round_detections=true "
#define SSTAP "model.mean_teacher=true model.shift=true model.flip=true model.reconstruction=true model.order=true"

static outcome train(const char *name, const char *overrides)
{
    if (!kino_exists(scratch_path("data")))
        assert_int_equal(run("demo-data %s thumos14", scratch_path("data")).status, 0);
    return run("kino train configs/proposals/demo-gtad.yaml data.root=%s threads=1 %s -o %s --json",
               scratch_path("data/thumos14"), overrides, scratch_path(name));
}

static double metric(outcome done, const char *name) { return figure_at(item_at(json_of(done), "metrics"), name); }

TEST(it_learns_alone_and_under_sstap)
{
    assert_true(metric(train("untrained", "train.max_steps=1"), "mAP@0.5") < 10);
    assert_true(metric(train("alone", PLAIN), "mAP@0.5") > 60);
    const outcome semi = train("semi", "train.epochs=2");
    assert_contains(semi.err, "G-TAD + mean teacher + shift + flip + reconstruction + order");
    assert_true(metric(semi, "mAP@0.5") > 50);
}

TEST(each_switch_of_sstap_trains_by_itself)
{
    const char *switches[] = {"model.mean_teacher=true model.shift=false model.flip=false",
                              "model.mean_teacher=true model.shift=false",
                              "model.mean_teacher=true model.flip=false",
                              "model.reconstruction=true",
                              "model.order=true",
                              "protocol=published"};
    const char *before = "";
    for (size_t i = 0; i < KINO_COUNT(switches); i++) {
        const char *name = kino_format(arena, "run%zu", i);
        metric(train(name, kino_format(arena, PLAIN "train.max_steps=2 %s", switches[i])), "AR@50");
        const char *predictions = file_text(scratch_path(kino_format(arena, "%s/predictions.csv", name)));
        assert_string_not_equal(predictions, before);
        before = predictions;
    }
}

TEST(decoding_limits_lengths_thins_each_window_and_rounds)
{
    metric(train("run", PLAIN "train.max_steps=1 eval.longest=16 eval.window_proposals=2 eval.round_detections=true"),
           "mAP");
    kino_table table;
    const kino_column columns[] = {{.names = "f-init"}, {.names = "f-end"}, {0}};
    assert_ok(kino_table_read(scratch_path("run/predictions.csv"), columns, KINO_HEADER_REQUIRED, arena, &table, &err));
    assert_in_range(table.rows, 24 * 2 * 3, 24 * 2 * 12); /* 24 videos of 3 to 12 windows */
    for (size_t row = 0; row < table.rows; row++) {
        double start, end;
        assert_ok(kino_table_number(&table, row, 0, &start, &err) && kino_table_number(&table, row, 1, &end, &err));
        assert_true(end - start <= 16 * 5);
    }
    kino_json json;
    assert_ok(kino_json_read(scratch_path("run/predictions.json"), arena, &json, &err));
    for (const cJSON *video = kino_json_find(json.root, "results")->child; video; video = video->next) {
        const double tenths = 10 * kino_json_find(video->child, "segment")->child->valuedouble;
        assert_near(tenths, rint(tenths), 1e-9);
    }
}

TEST(sizes_that_cannot_work_are_named)
{
    assert_contains(train("run", "model.map_size=2").err, "model.map_size: 2 is not odd");
    assert_contains(train("run", "model.length=40 model.neighbours=41").err, "model.neighbours: 41 is more");
}

RUN_TESTS(CASE(it_learns_alone_and_under_sstap), CASE(each_switch_of_sstap_trains_by_itself),
          CASE(decoding_limits_lengths_thins_each_window_and_rounds), CASE(sizes_that_cannot_work_are_named))
