/* `kino inspect` on every kind of file, and on folders. */
#include "support/graphs.h"
#include "support/report.h"

#include "app/inspect/inspect.h"
#include "data/formats/h5.h"
#include "data/formats/npy.h"
#include "data/formats/safetensors.h"

#include <math.h>

static cJSON *report;

/* "kind count; " for each problem. */
static const char *problems(const char *name, bool all)
{
    report = kino_json_new(arena);
    kino_inspect(scratch_path(name), &(kino_inspect_config){.all = all}, report);
    const char *text = "";
    for (const cJSON *problem = kino_json_find(report, "problems")->child; problem; problem = problem->next)
        text = kino_format(arena, "%s%s %d; ", text, kino_json_find(problem, "kind")->valuestring,
                           kino_json_find(problem, "count")->valueint);
    return text;
}

static int figure(const char *name) { return kino_json_find(report, name)->valueint; }

TEST(every_fault_of_features_is_counted)
{
    scratch_file("f/a.csv", "1,2,3\n4,5,6\n");
    scratch_file("f/b.csv", "1,2,3\n4,5,6\n");
    scratch_file("f/c.csv", "0,0,0\n0,0,0\n1,2,1e60\n");
    scratch_file("f/d.csv", "1,4\n2,5\n3,6\n");
    scratch_file("f/e.csv", "1,2,3,4\n");
    scratch_file("f/f.npy", "junk");
    assert_string_equal(problems("f", false), "duplicate videos 1; rows of zeros 2; rows with NaN or infinity 1; "
                                              "unreadable videos 1; transposed arrays 1; differing widths 1; ");
    assert_int_equal(figure("videos"), 6);
    assert_int_equal(figure("width"), 3);
    assert_int_equal(figure("errors"), 4);
    scratch_file("nan.csv", "nan,2\n3,nan\n");
    assert_string_equal(problems("nan.csv", false), "unreadable videos 1; ");
    scratch_file("t/a.csv", "1,2,3\n4,5,6\n");
    scratch_file("t/b.csv", "1,2,3,4\n4,5,6,7\n");
    assert_string_equal(problems("t", false), "transposed arrays 1; ");
}

TEST(a_large_dump_is_sampled_and_says_so)
{
    enum { VIDEOS = 8200 };
    kino_named_array *videos = KINO_NEW(arena, kino_named_array, VIDEOS);
    for (int i = 0; i < VIDEOS; i++)
        videos[i] = (kino_named_array){kino_format(arena, "%d", i),
                                       {2, {1, 1}, kino_copy(arena, &(float){NAN}, 1, sizeof(float)), NULL}};
    assert_ok(kino_h5_write(scratch_path("f.h5"), videos, VIDEOS, &err));
    assert_contains(problems("f.h5", false), "rows with NaN or infinity 8192; ");
    assert_int_equal(figure("videos"), VIDEOS);
    assert_non_null(kino_json_find(report, "sampled"));
    assert_contains(problems("f.h5", true), "rows with NaN or infinity 8200; ");
    assert_null(kino_json_find(report, "sampled"));
}

TEST(arrays_without_a_usual_key_are_listed_and_not_judged)
{
    float values[] = {1, 2};
    const kino_array pair = {1, {2}, values, NULL};
    const kino_named_array labels[] = {{"a/picks", pair}, {"a/score", pair}, {"b/picks", pair}, {"b/score", pair}};
    assert_ok(kino_h5_write(scratch_path("f.h5"), labels, KINO_COUNT(labels), &err));
    assert_string_equal(problems("f.h5", false), "not checked 1; ");
    assert_int_equal(figure("videos"), 2);
    assert_string_equal(kino_json_find(kino_json_find(report, "first_arrays"), "score")->valuestring, "[2]");
}

static const char *first_example(void)
{
    return kino_json_text_at(kino_json_find(report, "problems")->child, "example");
}

TEST(annotations_are_read_and_checked_as_training_does)
{
    scratch_file("m.csv", "video,split,start,end,duration\na,train,1,2,9\na,train,1,2,9\n");
    assert_string_equal(problems("m.csv", false), "refused 1; ");
    assert_contains(first_example(), "line 3: an earlier row has the same action");
    scratch_file("m.jsonl", "{\"qid\": 1, \"vid\": \"a\", \"duration\": 9, \"relevant_windows\": [[5, 2]]}");
    assert_string_equal(problems("m.jsonl", false), "refused 1; ");
    scratch_file(
        "a.json",
        "{\"database\": {\"a\": {\"duration\": 5, \"annotations\": [{\"segment\": [6, 7], \"label\": \"x\"}]}}}");
    assert_string_equal(problems("a.json", false), "faults that only a benchmark may have 1; ");
    assert_contains(first_example(), "a has a segment from 6 to 7 s, but ends at 5 s");
    scratch_file("other.csv", "clip,from\na,1\n");
    assert_string_equal(problems("other.csv", false), "not checked 1; ");
}

TEST(times_are_read_under_every_heading_and_as_on_a_clock)
{
    scratch_file("t.csv", "video-id,t-start,t-end,label\noven,1,2,open\noven,4,6,shut\n");
    assert_string_equal(problems("t.csv", false), "");
    assert_true(figure("videos") == 1 && figure("segments") == 2);
    scratch_file("clock.csv", "video,start,end\na,0:05,00:01:50.00\n");
    assert_string_equal(problems("clock.csv", false), "");
    assert_near(figure_at(report, "segment_lengths/most"), 105, 0);
    scratch_file("coded.csv", "video,onset,offset\na,0:09,0:05\n");
    assert_string_equal(problems("coded.csv", false), "not checked 1; ");
    const outcome named = run("kino inspect %s data.columns=start:onset,end:offset", scratch_path("coded.csv"));
    assert_int_equal(named.status, 1);
    assert_contains(named.out, "the segment from 9 to 5 s");
}

static const char *verdicts(const cJSON *folder)
{
    const char *text = "";
    for (const cJSON *row = item_at(folder, "training")->child; row; row = row->next)
        text =
            kino_format(arena, "%s%s %s; ", text, kino_json_text_at(row, "config"), kino_json_text_at(row, "verdict"));
    return text;
}

/* tests/reliability/test_mistakes.c holds the verdict against training's, for every task. */
TEST(a_folder_gets_the_verdict_of_the_configs_that_fit_it)
{
    const char *manifest = "video,split,start,end,label,duration\n";
    for (int v = 0; v < 6; v++) {
        const char *path = scratch_file(kino_format(arena, "d/features/v%d.npy", v), "");
        assert_ok(kino_npy_write(path, &(kino_array){2, {64, 8}, random_floats(path, 512), NULL}, &err));
        manifest = kino_format(arena, "%sv%d,%s,%d,%d,x,32\n", manifest, v, v < 4 ? "train" : "test", 4 + v, 10 + v);
    }
    scratch_file("d/manifest.csv", manifest);
    const cJSON *sound = json_of(run("kino inspect %s --json", scratch_path("d")));
    assert_string_equal(verdicts(sound), "proposals/own-data trains; detection/own-data trains; ");
    assert_true(figure_at(sound, "training/0/labelled") == 4 && figure_at(sound, "training/0/test") == 2);
    assert_int_equal(
        run("cd %s && kino train proposals/own-data data.root=d train.max_steps=1 -o run", scratch_path("")).status, 0);
    assert_int_equal(run("kino inspect %s", scratch_path("run")).status, 0);

    /* Each file is still sound on its own. */
    const outcome spoilt = run("cd %s && rm d/features/v5.npy && kino inspect d", scratch_path(""));
    assert_int_equal(spoilt.status, 1);
    assert_contains(spoilt.out, "refused by proposals/own-data");
    const outcome unread = run("cd %s && mv d/manifest.csv d/labels.xlsx && kino inspect d", scratch_path(""));
    assert_contains(unread.out, "not opened for training");
}

TEST(folds_are_checked_in_every_format)
{
    scratch_file("s.json", "[{\"train_keys\": [\"a\", \"b\"], \"test_keys\": [\"b\"]}]");
    assert_string_equal(problems("s.json", false), "videos in two splits 1; ");
    scratch_file("s.yml", "- test_keys: [a]\n  train_keys: [b]\n- test_keys: [a, c]\n  train_keys: [b]\n");
    assert_string_equal(problems("s.yml", false), "videos tested again 1; ");
    assert_true(figure("folds") == 2 && figure("distinct_test_videos") == 2);
    scratch_file("s.txt", "SumMe/split0/a,b/c\nSumMe/split1/a,c/b\n");
    assert_string_equal(problems("s.txt", false), "");
    assert_int_equal(figure("folds"), 2);
}

TEST(summaries_are_checked_as_scoring_does)
{
    float marks[] = {1, 0, 0, 1}, shots[] = {0, 0, 2, 2};
    const kino_named_array labels[] = {{"a/features", {2, {1, 4}, marks, NULL}},
                                       {"a/user_summary", {2, {2, 2}, marks, NULL}},
                                       {"a/change_points", {2, {2, 2}, shots, NULL}}};
    assert_ok(kino_h5_write(scratch_path("good.h5"), labels, 2, &err));
    assert_string_equal(problems("good.h5", false), "");
    assert_int_equal(kino_json_find(kino_json_find(report, "annotators"), "most")->valueint, 2);
    assert_ok(kino_h5_write(scratch_path("gap.h5"), labels, 3, &err));
    assert_string_equal(problems("gap.h5", false), "faulty labels 1; ");
    scratch_file("m.csv", "video,keep\na,1 2 9 4\n");
    assert_string_equal(problems("m.csv", false), "refused 1; ");
}

TEST(retrieval_annotations_are_checked_as_training_does)
{
    scratch_file("topic.txt", "a.flv,b.mp4,00:00:01,00:00:09,00:00:08,00:00:02\r\n");
    assert_string_equal(problems("topic.txt", false), "refused 1; ");
    scratch_file("annotation.json", "{\"q\": {\"ND\": [\"a\"], \"CS\": [\"b\"]}}");
    assert_string_equal(problems("annotation.json", false), "");
    assert_true(figure("videos") == 3 && figure("related_pairs") == 2);
    scratch_file("vcdb.json", "{\"index\": [\"a\"], \"video_pairs\": [{\"videos\": [0, 7]}]}");
    assert_string_equal(problems("vcdb.json", false), "unreadable 1; ");
    scratch_file("list.pickle", "\x80\x02]K\x01"
                                "a.");
    assert_string_equal(problems("list.pickle", false), "not checked 1; ");
    assert_int_equal(figure("entries"), 1);
    scratch_file("ids.txt", "-a\nb\n");
    assert_string_equal(problems("ids.txt", false), "");
    assert_int_equal(figure("distinct_ids"), 2);
    scratch_file("event.dat", "a 1 query\n");
    assert_string_equal(problems("event.dat", false), "not checked 1; ");
    scratch_file("m.csv", "video,split,group\na,train,g\nb,test,g\n");
    assert_string_equal(problems("m.csv", false), "refused 1; ");
}

TEST(a_folder_gives_its_parts_and_errors_set_the_status)
{
    kino_safetensors checkpoint = {0};
    float weights[] = {1, NAN};
    KINO_PUSH(arena, &checkpoint.arrays, (kino_named_array){"w", {1, {2}, weights, NULL}});
    scratch_file("d/notes.txt", "");
    const char *manifest = scratch_file("d/m.csv", "video,start,end\na,1,2\n");
    assert_ok(kino_safetensors_write(scratch_path("d/model.safetensors"), &checkpoint, &err));
    const outcome folder = run("kino inspect '%s'", scratch_path("d"));
    assert_int_equal(folder.status, 1);
    assert_contains(folder.out, "not_inspected: [notes.txt]");
    assert_contains(folder.out, "    level  kind                         count  example\n"
                                "    error  arrays with NaN or infinity      1  w\n");
    const outcome sound = run("kino inspect '%s' --json", manifest);
    kino_json json;
    assert_int_equal(sound.status, 0);
    assert_ok(kino_json_parse("output", sound.out, arena, &json, &err));
    assert_int_equal(run("kino inspect").status, 2);
}
TEST(a_tools_export_is_of_actions_and_frame_labels_are_no_list)
{
    scratch_file(
        "via.json",
        "{\"project\": {}, \"attribute\": {\"1\": {\"aname\": \"act\"}}, \"file\": {\"1\": {\"fname\": \"a.mp4\"}},"
        "\"view\": {\"1\": {\"fid_list\": [\"1\"]}},"
        "\"metadata\": {\"1_a\": {\"vid\": \"1\", \"z\": [2, 7], \"av\": {\"1\": \"dig\"}}}}");
    assert_string_equal(problems("via.json", false), "");
    assert_int_equal(figure("segments"), 1);
    scratch_file("a.txt", "background\nbackground\ndig\ndig\ndig\nbackground\n");
    assert_string_equal(problems("a.txt", false), "not checked 1; ");
}

RUN_TESTS(CASE(a_tools_export_is_of_actions_and_frame_labels_are_no_list), CASE(every_fault_of_features_is_counted),
          CASE(a_large_dump_is_sampled_and_says_so), CASE(arrays_without_a_usual_key_are_listed_and_not_judged),
          CASE(annotations_are_read_and_checked_as_training_does),
          CASE(times_are_read_under_every_heading_and_as_on_a_clock),
          CASE(a_folder_gets_the_verdict_of_the_configs_that_fit_it), CASE(folds_are_checked_in_every_format),
          CASE(summaries_are_checked_as_scoring_does), CASE(retrieval_annotations_are_checked_as_training_does),
          CASE(a_folder_gives_its_parts_and_errors_set_the_status))
