#include "support/support.h"

#include "app/inspect/inspect.h"
#include "data/formats/h5.h"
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

TEST(segments_are_checked_in_rows_and_in_json)
{
    scratch_file("m.csv", "video,split,start,end,duration\na,train,1,2,9\na,train,1,2,9\na,test,5,3,9\n"
                          "b,test,8,12,9\nb,test,x,1,9\nc,unlabelled,,,\n");
    assert_string_equal(problems("m.csv", false), "duplicate rows 1; videos in two splits 1; reversed segments 1; "
                                                  "segments past the end 1; unreadable rows 1; ");
    assert_int_equal(figure("videos"), 3);
    scratch_file("m.jsonl", "{\"vid\": \"a\", \"duration\": 9, \"relevant_windows\": [[1, 1], [-1, 2]]}");
    assert_string_equal(problems("m.jsonl", false), "empty segments 1; segments before the start 1; ");
    scratch_file("a.json", "{\"database\": {\"a\": {\"duration\": 5, \"annotations\": [{\"segment\": [6, 7]}, "
                           "{\"segment\": [6, 7]}]}, \"b\": {\"annotations\": [{\"segment\": [1]}]}}}");
    assert_string_equal(problems("a.json", false),
                        "segments past the end 2; duplicate segments 1; unreadable videos 1; ");
    scratch_file("other.csv", "clip,from\na,1\n");
    assert_string_equal(problems("other.csv", false), "not checked 1; ");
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
    assert_string_equal(problems("m.csv", false), "reversed segments 1; ");
}

TEST(retrieval_annotations_are_checked_as_training_does)
{
    scratch_file("topic.txt", "a.flv,b.mp4,00:00:01,00:00:09,00:00:08,00:00:02\r\n");
    assert_string_equal(problems("topic.txt", false), "reversed segments 1; ");
    scratch_file("annotation.json", "{\"q\": {\"ND\": [\"a\"], \"CS\": [\"b\"]}}");
    assert_string_equal(problems("annotation.json", false), "");
    assert_true(figure("videos") == 3 && figure("related_pairs") == 2);
    scratch_file("vcdb.json", "{\"index\": [\"a\"], \"video_pairs\": [{\"videos\": [0, 7]}]}");
    assert_string_equal(problems("vcdb.json", false), "unreadable 1; ");
    scratch_file("list.pickle", "\x80\x02]K\x01"
                                "a.");
    assert_string_equal(problems("list.pickle", false), "");
    assert_int_equal(figure("entries"), 1);
    scratch_file("ids.txt", "-a\nb\n");
    assert_string_equal(problems("ids.txt", false), "");
    assert_int_equal(figure("distinct_ids"), 2);
    scratch_file("event.dat", "a 1 query\n");
    assert_string_equal(problems("event.dat", false), "not checked 1; ");
    scratch_file("m.csv", "video,split,group\na,train,g\nb,test,g\n");
    assert_string_equal(problems("m.csv", false), "faulty groups 1; ");
}

TEST(a_folder_gives_its_parts_and_errors_set_the_status)
{
    kino_safetensors checkpoint = {0};
    float weights[] = {1, NAN};
    KINO_PUSH(arena, &checkpoint.arrays, (kino_named_array){"w", {1, {2}, weights, NULL}});
    scratch_file("d/notes.txt", "");
    const char *manifest = scratch_file("d/m.csv", "video,start,end\na,1,1\n");
    assert_ok(kino_safetensors_write(scratch_path("d/model.safetensors"), &checkpoint, &err));
    const outcome folder = run("kino inspect '%s'", scratch_path("d"));
    assert_int_equal(folder.status, 1);
    assert_contains(folder.out, "not_inspected: [notes.txt]");
    assert_contains(folder.out, "    level  kind                         count  example\n"
                                "    error  arrays with NaN or infinity      1  w\n");
    const outcome warned = run("kino inspect '%s' --json", manifest);
    kino_json json;
    assert_int_equal(warned.status, 0);
    assert_ok(kino_json_parse("output", warned.out, arena, &json, &err));
    assert_int_equal(run("kino inspect").status, 2);
}
RUN_TESTS(CASE(every_fault_of_features_is_counted), CASE(a_large_dump_is_sampled_and_says_so),
          CASE(arrays_without_a_usual_key_are_listed_and_not_judged), CASE(segments_are_checked_in_rows_and_in_json),
          CASE(folds_are_checked_in_every_format), CASE(summaries_are_checked_as_scoring_does),
          CASE(retrieval_annotations_are_checked_as_training_does),
          CASE(a_folder_gives_its_parts_and_errors_set_the_status))
