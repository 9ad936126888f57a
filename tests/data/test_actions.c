/* The two layouts and their files, on videos small enough to work out by hand. */
#include "data/action_sets.h"

#include "data/formats/npy.h"
#include "train/inference.h"

enum { T = 8 };
static const kino_setup *set;

/* One channel that counts 1, 2, 3, ... Videos whose values no test reads count from elsewhere, to be no copies. */
static void put_video(const char *name, int steps)
{
    const char *text = "x\n", *other = strchr("bcde", name[strlen(name) - 1]);
    for (int i = 1; i <= steps; i++)
        text = kino_format(arena, "%s%g\n", text, i + (other ? (*other - 'e') / 8.0 - 0.125 : 0));
    scratch_file(kino_format(arena, "f/%s.csv", name), text);
}

static bool open_with(const char *base, const char *options)
{
    set = open_set_at(scratch_path(""), kino_format(arena, "features=f width=1 %s %s", base, options), T, true);
    return set;
}

#define HEADER "video,type,type_idx,start,end,startFrame,endFrame\n"

/* Windows of `long` start at steps 0, 4, 8 and 11: frames 0-40, 20-60, 40-80 and 55-95. */
static void put_thumos(void)
{
    put_video("long", 19);
    put_video("short_2", 5);
    scratch_file("train.csv", HEADER "long,B,3,3.0,5.0,30,50\nlong,A,1,0.5,1.5,5,15\nlong,Ambiguous,0,6,7,60,70\n");
    scratch_file("test.csv", HEADER "short_2,Ambiguous,0,0.2,1.0,5,25\n");
}

static bool open_thumos(const char *options)
{
    return open_with("layout=thumos train=train.csv test=test.csv eval.proposal_truth=train.csv", options);
}

static void expect_segment(const kino_item *item, size_t i, double start, double end)
{
    expect_action(item, i, start, end, 1e-15);
}

/* The target of the window's last cell of one step, which is its share of the last action. */
static double last_target(const kino_item *item)
{
    float start[T] = {0}, end[T] = {0}, iou[T * T] = {0};
    label_item(set, item, start, end, iou);
    return iou[T - 1];
}

/* As the model's batch has them. */
static void expect_values(kino_item item, const double expected[T])
{
    kino_model_context model = set->context;
    model.batch = (kino_capacity){.items = 1};
    kino_graph *graph = kino_inference_graph(set, kino_weights_new(arena, kino_open_machine(set, &err), 0), arena);
    kino_batch_features(&model, graph);
    kino_batch *batch = kino_batch_new(graph, arena);
    float *values = memset(kino_batch_floats(batch, "features"), 0x7f, T * sizeof *values);
    assert_ok(kino_fill_inputs(set, &model, &item, 1, arena, batch, &err));
    for (int t = 0; t < T; t++)
        assert_near(values[t], expected[t], 1e-5);
}

TEST(a_labelled_window_holds_most_of_an_action)
{
    put_thumos();
    assert_ok(open_thumos(""));
    const kino_item_list windows = items_of(set, "long");
    assert_int_equal(windows.count, 2);
    expect_segment(&windows.items[0], 0, 0.125, 0.375);
    expect_segment(&windows.items[0], 1, 0.75, 1.25);
    assert_near(last_target(&windows.items[0]), 0.5, 0); /* of the action's steps from 6 to 8 */
    expect_segment(&windows.items[1], 0, 0.25, 0.75);
    assert_near(kino_position_at(&windows.items[1].timeline, windows.items[1].labels->segments.items->start), 2, 0);
    expect_values(windows.items[1], (double[]){5, 6, 7, 8, 9, 10, 11, 12});
    assert_ok(open_thumos("clamp_segments=false frame_offset=5"));
    expect_segment(items_of(set, "long").items, 1, 0.625, 1.125);
    assert_near(last_target(items_of(set, "long").items), 0.25, 0); /* from 5 to 9 */
}

TEST(other_videos_use_every_window_and_short_ones_are_padded)
{
    put_thumos();
    put_video("extra", 19);
    put_video("even", 16);
    scratch_file("extra.txt", "extra\r\n\r\neven\r\n");
    assert_ok(open_thumos("unlabelled_list=extra.txt frame_offset=3"));
    expect_roles(set, 1, 2, 0, 1);
    const kino_item_list extra = items_of(set, "extra"), test = items_of(set, "short_2");
    assert_true(extra.count == 4 && extra.items[2].first == 8 && extra.items[3].first == 11);
    assert_int_equal(items_of(set, "even").count, 3);
    assert_near(kino_seconds_at(&extra.items[3].timeline, 2) * extra.items[3].timeline.fps, 68, 0);
    assert_true(test.count == 1 && test.items->timeline.steps == 5 && !test.items->video->labels.segments.count);
    expect_values(*test.items, (double[]){1, 2, 3, 4, 5, 0, 0, 0});
    assert_near(seconds_at(set, test.items, 4), 23.0 / 25, 0);
}

TEST(frame_rates_come_from_video_info_or_the_option)
{
    put_thumos();
    scratch_file("gt.json", "{\"database\": {\"long\": {\"subset\": \"Validation\", \"annotations\": [{\"segment\": "
                            "[\"0.5\", \"1.5\"], \"label\": \"A\"}]}, \"short_2\": {\"subset\": \"Test\"}}}");
    scratch_file("info.csv", "video-name,video-duration,frame-rate\nshort_2,1.25,20\n");
    assert_fails(open_thumos("train=gt.json test=gt.json"), "long: has no duration or rate");
    assert_ok(open_thumos("train=gt.json test=gt.json fps=10 video_info=info.csv"));
    expect_segment(items_of(set, "long").items, 0, 0.125, 0.375);
    assert_near(seconds_at(set, items_of(set, "short_2").items, 2), 0.5, 0);
    assert_near(seconds_at(set, items_of(set, "short_2").items, T), 1.25, 0);
    assert_fails(open_thumos("test=gt.json test_subset=val"), "(data.test_subset); the subsets are: Validation, Test");
}

TEST(frames_that_contradict_the_frame_rate_give_way_to_seconds)
{
    put_thumos();
    scratch_file("info.csv", "video,fps\nlong,8\n");
    assert_ok(open_thumos("video_info=info.csv"));
    expect_segment(items_of(set, "long").items, 0, 0.1, 0.3);
}

TEST(faulty_annotations_are_named)
{
    put_thumos();
    assert_fails(open_thumos("test=train.csv"), "train.csv: long is in both the training and the test data");
    scratch_file("list.txt", "short_2\n");
    assert_fails(open_thumos("unlabelled_list=list.txt"), "list.txt: short_2 is in both");
    assert_fails(open_thumos("skip=lung"), "data.skip: lung is not among");
    assert_fails(open_thumos("skip=list.txt"), "there is no test video");
    assert_fails(open_thumos("frames_per_step=1"), "no window of 8 steps holds one of their labels");
    scratch_file("train.csv", HEADER "long,Jump,1,1,2,10,20\nlong,jump,1,3,4,30,40\n");
    assert_fails(open_thumos(""), "train.csv: the classes \"Jump\" and \"jump\" differ only");
    scratch_file("train.csv", HEADER "long,A,1,2,1,20,10\n");
    assert_fails(open_thumos(""), "train.csv: line 2: the action ends before it starts");
}

TEST(a_npy_file_ranks_only_the_annotated_classes)
{
    put_thumos();
    float scores[] = {9, 9, 9, 0.25F, 1, 0.5F};
    assert_ok(kino_npy_write(scratch_path("s.npy"), &(kino_array){2, {2, 3}, scores, NULL}, &err));
    assert_ok(open_thumos("class_scores=s.npy eval.detection_truth=train.csv top_classes=5"));
    const kino_segments *classes = classes_of(set, "short_2");
    assert_true(classes->count == 2 && classes->items[0].score == 0.5);
    assert_string_equal(best_class_of(set, "short_2"), "B");
    assert_ok(kino_npy_write(scratch_path("s.npy"), &(kino_array){2, {1, 3}, scores, NULL}, &err));
    assert_fails(open_thumos("class_scores=s.npy"), "s.npy: short_2 has no row");
}

#define ENTRY "{\"duration_second\": 10, \"duration_frame\": 100, \"feature_frame\": 80, \"annotations\": "
#define ACTION "[{\"segment\": [2, 9], \"label\": \"A\"}]}"

static void put_activitynet(int rows)
{
    put_video("v_a", rows);
    put_video("v_b", T);
    put_video("v_c", T);
    scratch_file("anno.json", "{\"v_a\": " ENTRY ACTION ", \"v_b\": " ENTRY ACTION ", \"v_c\": " ENTRY "[]}}");
    scratch_file("info.csv", "video,subset\nv_a,training\nv_b,validation\nv_c,testing\n");
}

static bool open_activitynet(const char *options)
{
    return open_with("layout=activitynet train=anno.json test=anno.json video_info=info.csv", options);
}

TEST(a_rescaled_video_spans_its_feature_frames)
{
    put_activitynet(T);
    assert_ok(open_activitynet("unlabelled_subset=testing"));
    expect_roles(set, 1, 1, 0, 1);
    expect_segment(items_of(set, "v_a").items, 0, 0.25, 1.125);
    assert_near(last_target(items_of(set, "v_a").items), 1.0F / 6, 0);
    expect_values(*items_of(set, "v_a").items, (double[]){1, 2, 3, 4, 5, 6, 7, 8});
    assert_string_equal(set->dataset.evaluators[KINO_TEST].truth->videos.items->id, "b");
    assert_near(seconds_at(set, items_of(set, "v_b").items, 4), 4, 1e-15);
    assert_ok(open_activitynet("output_span=snippets"));
    assert_near(seconds_at(set, items_of(set, "v_b").items, 4), 4.8, 1e-15);
}

TEST(other_lengths_are_resampled)
{
    const struct {
        int rows;
        double values[T];
    } cases[] = {
        {16, {1.75, 3.5, 5.5, 7.5, 9.5, 11.5, 13.5, 15.25}},
        {3, {0, 1.125, 1.4375, 1.8125, 2.1875, 2.5625, 2.875, 0}},
        {1, {1, 1, 1, 1, 1, 1, 1, 1}},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        put_activitynet(cases[i].rows);
        put_video("v_d", T); /* which trains too, since one row alone would be refused as constant */
        scratch_file("anno.json", "{\"v_a\": " ENTRY ACTION ", \"v_b\": " ENTRY ACTION ", \"v_d\": " ENTRY ACTION "}");
        scratch_file("info.csv", "video,subset\nv_a,training\nv_b,validation\nv_d,training\n");
        assert_ok(open_activitynet(""));
        expect_values(*items_of(set, "v_a").items, cases[i].values);
    }
}

TEST(the_official_json_stands_alone_or_follows_a_list)
{
    put_activitynet(T);
    scratch_file("official.json",
                 "{\"database\": {\"a\": {\"subset\": \"training\", \"duration\": 20, \"annotations\": " ACTION
                 ", \"b\": {\"subset\": \"validation\", \"duration\": 5, \"annotations\": [{\"segment\": [2, 4], "
                 "\"label\": \"A\"}]},"
                 " \"gone\": {\"subset\": \"validation\", \"duration\": 5}}}");
    assert_fails(open_activitynet("train=official.json test=official.json video_info="), "gone is missing");
    assert_ok(open_activitynet("train=official.json test=official.json video_info= skip=v_gone"));
    expect_segment(items_of(set, "v_a").items, 0, 0.1, 0.45);
    assert_true(set->dataset.roster->skipped_test.list.count == 1 && set->info.skipped == 0);
    assert_ok(open_activitynet("train=official.json test=official.json"));
    expect_roles(set, 1, 0, 0, 1);
    scratch_file("info.csv", "video,subset\nv_a,training\nv_b,validation\nv_c,training\n");
    assert_fails(open_activitynet("train=official.json"), "the training video v_c has no annotations");
}

TEST(both_json_layouts_of_class_scores)
{
    put_activitynet(T);
    scratch_file("all.json", "{\"class\": [\"A\", \"B\", \"C\"], \"results\": {\"b\": [0.2, 0.1, 0.7]}}");
    scratch_file("top.json", "{\"v_b\": {\"class\": \"B\", \"score\": 0.9}}");
    scratch_file("none.json", "{}");
    assert_ok(open_activitynet("class_scores=all.json"));
    const kino_segments *classes = classes_of(set, "v_b");
    assert_true(classes->count == 2 && classes->items[0].score == 0.7 && classes->items[1].score == 0.2);
    assert_string_equal(best_class_of(set, "v_b"), "C");
    assert_ok(open_activitynet("class_scores=top.json"));
    classes = classes_of(set, "v_b");
    assert_true(classes->count == 1 && classes->items[0].score == 0.9);
    assert_fails(open_activitynet("class_scores=none.json"), "none.json: the test video v_b has no class scores");
    assert_fails(open_activitynet("class_scores=absent.json"), "data.class_scores= scores the proposals alone");
}

TEST(a_manifest_places_its_actions_in_either_layout)
{
    for (const char *id = "abcde"; *id; id++)
        put_video(kino_format(arena, "%c", *id), T);
    scratch_file("m.csv", "video,split,start,end,fps,duration\ne,test,1,2,,10\na,train,2,5,1.6,\nb,train,2,5,,20\n"
                          "c,train,,,,\nd,val,1,2,1.6,20\n");
    for (int i = 0; i < 2; i++) {
        assert_ok(open_with("manifest=m.csv frames_per_step=4", i ? "layout=activitynet" : "layout=thumos"));
        expect_roles(set, 2, 1, 1, 1);
        for (int video = 0; video < 2; video++) {
            const kino_item *item = items_of(set, video ? "b" : "a").items;
            expect_action(item, 0, 0.1, 0.25, 1e-12);
            assert_near(seconds_at(set, item, 6), 15, 1e-12);
        }
    }
    scratch_file("m.csv", "video,split,start,end,duration\ne,test,1,2,10\na,train,2,5,20\nc,train,,,20\n");
    assert_ok(open_with("manifest=m.csv empty_videos=negative", "layout=thumos"));
    expect_roles(set, 2, 0, 0, 1);
    assert_true(items_of(set, "c").count == 1 && items_of(set, "c").items->labels->segments.count == 0);
    assert_fails(open_with("manifest=m.csv layout=thumos", "train=m.csv"), "set either data.manifest, or both");
}

RUN_TESTS(CASE(a_manifest_places_its_actions_in_either_layout), CASE(a_labelled_window_holds_most_of_an_action),
          CASE(other_videos_use_every_window_and_short_ones_are_padded),
          CASE(frame_rates_come_from_video_info_or_the_option),
          CASE(frames_that_contradict_the_frame_rate_give_way_to_seconds), CASE(faulty_annotations_are_named),
          CASE(a_npy_file_ranks_only_the_annotated_classes), CASE(a_rescaled_video_spans_its_feature_frames),
          CASE(other_lengths_are_resampled), CASE(the_official_json_stands_alone_or_follows_a_list),
          CASE(both_json_layouts_of_class_scores))
