/* Every option of the proposals task and of its models has an effect. */
#include "support/option_effects.h"

#define ACTIVITYNET "data.layout=activitynet data.train=anet.json data.test=anet.json data.video_info= "
#define DETECTS "data.class_scores=classes.json "
#define GATED "model.gate=0.1 "

/* Four videos of each subset, with one action each at 10 frames a second, in both layouts. */
static const char *tiny_run(void)
{
    const char *table = "video,subset,type,start,end\n", *json = "", *classes = "";
    const char *subsets[] = {"training", "validation", "test", "more"};
    kino_random random = kino_random_stream(0, "features", 0);
    for (int v = 0; v < 16; v++) {
        const char *rows[2] = {"", ""}, *subset = subsets[v / 4];
        for (int i = 0; i < 2 * 30; i++)
            for (int c = 0; c < 8; c++)
                rows[i % 2] =
                    kino_format(arena, "%s%.3f%c", rows[i % 2], kino_random_normal(&random), c < 7 ? ',' : '\n');
        scratch_file(kino_format(arena, "f/%d.csv", v), rows[0]);
        scratch_file(kino_format(arena, "g/%d.csv", v), rows[1]);
        table = kino_format(arena, "%s%d,%s,A,2,4.5\n%d,%s,A,5,%d\n", table, v, subset, v, subset, 7 + v % 4);
        json =
            kino_format(arena,
                        "%s%s\"%d\": {\"subset\": \"%s\", \"duration\": 15, \"duration_frame\": 150, \"annotations\": "
                        "[{\"segment\": [2, 9], \"label\": \"A\"}, {\"segment\": [10, 12], \"label\": \"B\"}]}",
                        json, v ? "," : "", v, subset);
        classes = kino_format(arena, "%s%s\"%d\": [0.75, 0.25]", classes, v ? "," : "", v);
    }
    scratch_file("all.csv", kino_format(arena, "%s8,test,B,11,12\n", table));
    scratch_file("anet.json", kino_format(arena, "{%s}", json));
    scratch_file("classes.json", kino_format(arena, "{\"class\": [\"A\", \"B\"], \"results\": {%s}}", classes));
    scratch_file("one.csv", "video,type,start,end,startFrame,endFrame\n8,A,1,3,10,30\n9,B,1,3,10,30\n");
    scratch_file("rates.csv", "video,fps\n8,9\n");
    scratch_file("list.csv", "video,labelled_50\n0,1\n1,1\n2,1\n3,0\n");
    scratch_file("more.txt", "12\n");
    scratch_file("m.csv", "video,split,start,end\n0,train,1,3\n8,test,1,3\n");
    scratch_file("empty.csv", "video,split,start,end\n0,train,1,3\n1,train,,\n8,test,1,3\n");
    scratch_file("n.csv", "video,split,start,end\n0,train,2,5\n8,test,1,3\n");
    return kino_format(arena,
                       "data.root=%s data.features=f data.width=8 data.fps=10 data.train=all.csv data.test=all.csv "
                       "data.video_info= data.class_scores= eval.proposal_truth= eval.detection_truth= model.length=12 "
                       "model.durations=8 model.bins=2 model.hidden_1d=8 model.hidden_2d=8 model.hidden_3d=8 "
                       "model.shift_divisor=4 train.max_steps=2 train.batch=2 train.unlabelled_batch=2",
                       scratch_path(""));
}

/* An untrained teacher's boundaries lie near 0.5, and every step of so flat a curve is a candidate. */
#define MAP_HINTS                                                      \
    {"model.gate", .value = "0.1"}, {"eval.longest", .value = "5"},    \
        {"eval.candidates", .with = "train.lr=0.1 train.max_steps=6"}, \
        {"model.sharpen", .value = "0.501", .with = GATED},            \
    {                                                                  \
        "eval.nms_loses_last", .with = "eval.proposals=1000"           \
    }

TEST(the_options_of_bmn)
{
    const option_hint hints[] = {MAP_HINTS, {0}};
    assert_option_effects(&kino_proposals_task, "proposals/demo", tiny_run(), MODEL_OPTIONS, hints);
}

TEST(the_options_of_gtad)
{
    const option_hint hints[] = {MAP_HINTS, {"model.map_size", .value = "3"}, {0}};
    assert_option_effects(&kino_proposals_task, "proposals/demo-gtad", tiny_run(), MODEL_OPTIONS, hints);
}

TEST(the_options_of_the_task)
{
    const option_hint hints[] = {
        {"data.layout", .value = "thumos", .with = ACTIVITYNET},
        {"data.features", .value = "g"},
        {"data.width", .no_effect = "it only says what the features must be, and any other is refused"},
        {"data.row_step", .with = ACTIVITYNET},
        {"data.average_rows", .with = ACTIVITYNET " data.row_step=2"},
        {"data.frames_per_step", .value = "6"},
        {"data.manifest", .value = "n.csv", .with = "data.manifest=m.csv data.train= data.test="},
        {"data.empty_videos", .with = "data.manifest=empty.csv data.train= data.test= data.labelled_fraction=1"},
        {"data.train", .value = "anet.json"},
        {"data.test", .value = "anet.json"},
        {"data.train_subset", .value = "more"},
        {"data.test_subset", .value = "more"},
        {"data.video_info", .value = "rates.csv"},
        {"data.labelled_list", .value = "list.csv"},
        {"data.unlabelled_list", .value = "more.txt"},
        {"data.unlabelled_subset", .value = "more"},
        {"data.output_span", .with = ACTIVITYNET},
        {"data.class_scores", .value = "classes.json"},
        {"data.top_classes", .with = DETECTS},
        {"train.scarce_batch", .value = "1", .with = "data.labelled_fraction=0.19 data.unlabelled_subset=more"},
        {"eval.detections", .value = "3", .with = DETECTS},
        {"eval.round_detections", .with = DETECTS},
        {"eval.proposal_truth", .value = "one.csv"},
        {"eval.detection_truth", .value = "one.csv", .with = DETECTS},
        {0},
    };
    assert_option_effects(&kino_proposals_task, "proposals/demo", tiny_run(), TASK_OPTIONS, hints);
}

RUN_TESTS(CASE(the_options_of_bmn), CASE(the_options_of_gtad), CASE(the_options_of_the_task))
