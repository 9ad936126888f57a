/* `kino score` on small files: layouts, coverage, messages and statuses. */
#include "data/formats/json.h"
#include "eval/benchmarks/grounding/queries.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

/* Writes JSON with ' in place of ". */
static void put(const char *name, const char *text)
{
    char *json = kino_format(arena, "%s", text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    scratch_file(name, json);
}

static outcome score(const char *arguments) { return run("cd %s && kino score %s", scratch_path(""), arguments); }

static const cJSON *scored(const char *arguments)
{
    const outcome got = score(kino_format(arena, "%s --json", arguments));
    kino_json json;
    assert_string_equal(got.err, "");
    assert_ok(kino_json_parse("output", got.out, arena, &json, &err));
    return json.root;
}

/* NaN for null or nothing; 1 for true. */
static double at(const cJSON *root, const char *part, const char *key)
{
    const cJSON *item = kino_json_find(kino_json_find(root, part), key);
    return cJSON_IsBool(item) ? cJSON_IsTrue(item) : cJSON_GetNumberValue(item);
}

static void refused(const char *arguments, int status, const char *message)
{
    const outcome got = score(arguments);
    assert_contains(got.err, message);
    assert_string_equal(got.out, "");
    assert_int_equal(got.status, status);
}

static void put_moments(void)
{
    put("t",
        "{'qid': 0, 'vid': 'a', 'relevant_windows': [[0, 10]]}\n{'qid': 1, 'vid': 'b', 'relevant_windows': [[5, 25]]}");
    put("p", "{'qid': '0', 'pred_relevant_windows': [[0.9, 9.1, 1]]}\n{'qid': 9, 'pred_relevant_windows': []}\n");
}

TEST(a_missing_query_is_a_miss_unless_published_or_unavailable)
{
    put_moments();
    put("ids", "a\n");
    const cJSON *plain = scored("tacos --truth t --pred p"),
                *published = scored("tacos --truth t --pred p --published");
    const cJSON *available = scored("tacos --truth t --pred p --available ids round=2");
    assert_near(at(plain, "metrics", "mIoU"), 41, 1e-12);
    assert_true(at(plain, "coverage", "missing") == 1 && at(plain, "coverage", "unknown") == 1 &&
                at(plain, "coverage", "partial") == 0);
    assert_true(isnan(at(plain, "metrics", "mAP-long")));
    assert_near(at(published, "metrics", "mAP-long"), 70, 1e-12);
    assert_near(at(published, "coverage", "partial"), 1, 0);
    assert_near(at(available, "metrics", "mIoU"), 100, 0);
    assert_true(at(available, "coverage", "skipped") == 1 && at(available, "coverage", "partial") == 1);
    const char *text = score("tacos --truth t --pred p --per-query").out;
    assert_contains(text, "  mIoU    41.00\n");
    assert_contains(text, " 82.00 ");
    assert_contains(text, "1 missing, counted as misses: 1\n  1 not in the truth: 9\n");
}

TEST(charades_text_numbers_its_queries)
{
    put("t", "a 0 10##one\r\rb 2.5 5##two ## words\r\n");
    put("p", "{'qid': 'test1', 'vid': 'b', 'pred_relevant_windows': [[2.5, 5, 1]]}");
    assert_near(at(scored("charades --truth t --pred p"), "metrics", "R1@0.7"), 50, 0);
    put("p", "{'qid': 0, 'vid': 'b', 'pred_relevant_windows': []}");
    refused("charades --truth t --pred p", 1, "the video is b, but query 0 of the truth");
    put("t", "a 0 10##one\nb 2.5##two");
    refused("charades --truth t --pred p", 1, "t: line 2: expected JSON or `video start end##sentence`");
}

TEST(bad_moment_files_get_a_message)
{
    static const char *const cases[][2] = {
        {"\n{'qid': 0, 'pred_relevant_windows': [[1, 2]]}",
         "p: line 2: pred_relevant_windows[0]: expected a list of 3"},
        {"{'qid': 0, 'pred_relevant_windows': [[1, 2, NaN]]}",
         "p: line 1: pred_relevant_windows[0][2]: expected a number, found null or NaN"},
        {"{'qid': 0, 'pred_relevant_windows': []}\n{'qid': 0, 'pred_relevant_windows': []}",
         "line 2: qid 0 comes twice"},
        {"{'qid': 7, 'pred_relevant_windows': []}", "it has ids such as 7, and the truth such as 0"},
        {"{'results': {}}", "p: line 1: has no key \"pred_relevant_windows\""},
        {"{'qid': 0, 'pred_saliency_scores': [1]}", "t: qid 0: highlights need a duration"},
        {"{'qid': 0, 'pred_saliency_scores': [1]}\n{'qid': 1, 'pred_relevant_windows': []}",
         "in some rows but not in all"},
        {"", "p: has none of the truth's queries"},
    };
    put_moments();
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        put("p", cases[i][0]);
        refused("qvhighlights --truth t --pred p", 1, cases[i][1]);
    }
}

TEST(bad_usage_has_status_2)
{
    refused("charade --truth t --pred p", 2, "did you mean charades?");
    refused("charades --truth t", 2, "needs --truth and --pred");
    refused("charades --truth t --pred p nmss=0.7", 2, "did you mean nms?");
    refused("charades --truth t --pred p nms=7", 2, "nms: 7 is outside [0, 1]");
    refused("charades --truth t --pred p --subset val", 2, "charades has no subsets");
    refused("charades --truth t --pred p --pred q --pred r", 2, "at most two");
    refused("fivr --truth t --pred p --subset a --subset b", 2, "--subset: given twice");
    refused("charades --truth t --pred p q", 2, "q: expected key=value");
    assert_contains(score("--help").out, "thumos-detection");
    assert_contains(score("charades --help").out, "nms=0");
}

TEST(two_predictions_are_tested_in_pairs)
{
    assert_int_equal(run("cd %s && for i in $(seq 10 49); do"
                         " echo '{\"qid\": '$i', \"vid\": '$i', \"relevant_windows\": [[0, 100]]}' >>t;"
                         " echo '{\"qid\": '$i', \"pred_relevant_windows\": [[0, '$i', 1]]}' >>p;"
                         " echo '{\"qid\": '$i', \"pred_relevant_windows\": [[0, '$((i + 1))', 1]]}' >>q; done",
                         scratch_path(""))
                         .status,
                     0);
    const cJSON *both = scored("nlq --truth t --pred p --pred q resamples=199");
    assert_near(at(kino_json_find(both, "second"), "metrics", "mIoU"), 30.5, 1e-12);
    assert_near(at(kino_json_find(both, "differences"), "mIoU", "difference"), 1, 1e-12);
    assert_near(at(kino_json_find(both, "differences"), "mIoU", "p"), 0.01, 1e-15);
    assert_contains(score("nlq --truth t --pred p --pred q").out, "[1.00, 1.00]  0.002\n");
}

TEST(highlights_average_the_domains_that_are_there)
{
    put("t/anno.json", "{'a': {'domain': 'dog', 'match': [1, -1]}, 'b': {'domain': 'dog', 'match': [1, 0]},\n"
                       " 'c': {'domain': 'ski', 'match': [0, 1]}, 'd': {'domain': 'ski', 'match': [1]}}");
    put("p/dog.jsonl", "{'vid': 'a', 'pred': [2, 1]}\n{'vid': 'b', 'pred': [2, 1]}");
    put("p/ski.jsonl", "{'vid': 'c', 'pred': [2, 1]}");
    const cJSON *all = scored("youtube-highlights --truth t --pred p --per-class");
    assert_near(at(all, "metrics", "mAP"), 62.5, 0);
    assert_near(at(kino_json_find(all, "per_class"), "ski", "mAP"), 25, 0);
    assert_near(at(all, "coverage", "partial"), 1, 0);
    assert_near(at(scored("youtube-highlights --truth t --pred p --subset Dog"), "metrics", "mAP"), 100, 0);
    put("t/splits.json", "{'dog': {'train': [], 'val': ['a', 'b', 'gone']}, 'ski': {'train': ['d'], 'val': ['c']}}");
    assert_near(at(scored("youtube-highlights --truth t --pred p"), "coverage", "partial"), 0, 0);
    refused("youtube-highlights --truth t --pred p --subset cat", 1, "has no domain \"cat\"");
    refused("tvsum-highlights --truth t --pred p", 1, "anno.json: a: has no key \"anno\"");
    put("p/ski.jsonl", "{'vid': 'c', 'pred': [2, 1, 0]}");
    refused("youtube-highlights --truth t --pred p", 1, "ski.jsonl: line 1: pred has 3 scores, but c has only 2");
}

TEST(qfvs_finds_the_video_of_a_file)
{
    put("t/tags/P01.txt", "Car,Sky\nCar\nSun\n");
    put("t/tags/P03.txt", "Car\n");
    put("t/P01/Car_Petsanimal_oracle.txt", "1\r\n3\r\n");
    put("t/P01/Car_Sky_oracle.txt", "1\n");
    put("t/P03/Car_Sky_oracle.txt", "1\n");
    put("p", "{'concept1': 'Car', 'concept2': 'Animal', 'top_pred': [1]}");
    const cJSON *first = scored("qfvs --truth t --pred p");
    assert_near(at(first, "metrics", "F"), 100 / 6.0, 1e-12);
    assert_near(at(first, "coverage", "partial"), 1, 0);
    put("p", "{'concept1': 'Car', 'concept2': 'Sky', 'top_pred': [0]}");
    refused("qfvs --truth t --pred p", 1, "do not tell which video");
    assert_near(at(scored("qfvs --truth t --pred p --subset P03"), "metrics", "F"), 100, 0);
    put("x_p03.jsonl", "{'concept1': 'Car', 'concept2': 'Sky', 'top_pred': [1]}");
    refused("qfvs --truth t --pred x_p03.jsonl", 1, "line 1: top_pred[0]: there is no shot 1");
}

TEST(activitynet_reads_both_layouts_of_the_truth)
{
    put("official",
        "{'database': {'a': {'subset': 'validation', 'annotations': [{'segment': ['0', '10'], 'label': 'x'}]},"
        "'b': {'subset': 'training', 'annotations': [{'segment': [0, 1], 'label': 'y'}]}}}");
    put("bmn/anno.json", "{'v_a': {'annotations': [{'segment': [0, 10], 'label': 'x'}]},"
                         "'v_b': {'annotations': [{'segment': [0, 1], 'label': 'y'}]}}");
    put("bmn/info.csv", "video,subset\nv_a,validation\nv_b,training\n");
    put("bmn/action_name.csv", "action\nx\ny\n");
    put("p", "{'results': {'v_a': [{'segment': [0, 7.2], 'score': 1, 'label': 'x'}]}}");
    assert_near(at(scored("activitynet-detection --truth official --pred p"), "metrics", "mAP"), 50, 0);
    assert_near(at(scored("activitynet-detection --truth bmn --pred p"), "metrics", "mAP"), 50, 0);
    refused("activitynet-detection --truth official --pred p --subset val", 1, "--subset may be validation, training");
    refused("activitynet-detection --truth official --truth bmn --pred p", 1, "anno.json: a is in an earlier file too");
    put("bare", "{'database': {'a': {'subset': 'validation'}}}");
    refused("activitynet-detection --truth bare --pred p", 1, "bare: a: has no key \"annotations\"");
    refused("activitynet-detection --truth p --pred p", 1, "p: has no key \"database\"");
    put("p", "{'results': {'a': [{'segment': [0, 1], 'score': 1, 'label': 'y'}]}}");
    refused("activitynet-detection --truth official --pred p", 1, "p: no label is a class of the truth");
    put("p", "{'results': {'a': [{'segment': [0, 1]}]}}");
    refused("activitynet-proposals --truth official --pred p", 1, "p: results.a[0]: has no key \"score\"");
    put("p", "{'results': {'a': [], 'a': []}}");
    refused("activitynet-proposals --truth official --pred p", 1, "results.a: the video comes twice");
    put("p", "{'results': {'a': []}}");
    assert_near(at(scored("activitynet-proposals --truth official --pred p"), "metrics", "AUC"), 0, 0);
}

TEST(thumos_leaves_out_videos_without_proposals_only_if_published)
{
    put("t", "video-name,f-init,f-end,label-idx\na,0,9,-1\nb,0,9,3\n");
    run("cd %s && { echo 'score,f-end,video-name,f-init'; seq -f '%%g,9,a,0' 50; } >p", scratch_path(""));
    const cJSON *plain = scored("thumos-proposals --truth t --pred p");
    assert_near(at(plain, "metrics", "AR@50"), 50, 1e-12);
    assert_true(isnan(at(plain, "metrics", "AR@100")));
    assert_near(at(scored("thumos-proposals --truth t --pred p --published"), "metrics", "AR@50"), 100, 1e-12);
    refused("thumos-proposals --truth p --pred t", 1, "holds predictions, not the truth");
}

TEST(a_manifest_is_a_truth_whose_test_split_is_scored)
{
    put("m.csv",
        "video,split,start,end,label,fps\na,Testing,0,10,x,2\nb,val,0,5,y,2\nc,train,0,1,x,2\nd,unlabelled,,,,\n");
    put("p", "{'results': {'a': [{'segment': [0, 7.2], 'score': 1, 'label': 'x'}]}}");
    put("q", "{'results': {'b': [{'segment': [0, 5], 'score': 1, 'label': 'y'}]}}");
    assert_near(at(scored("activitynet-detection --truth m.csv --pred p"), "metrics", "mAP"), 50, 0);
    assert_near(at(scored("activitynet-proposals --truth m.csv --pred p"), "metrics", "AR@100"), 50, 0);
    assert_near(at(scored("thumos-detection --truth m.csv --pred q --subset val"), "metrics", "mAP"), 100, 0);
    run("cd %s && { echo 'score,f-end,video-name,f-init'; seq -f '%%g,20,a,0' 50; } >r", scratch_path(""));
    assert_near(at(scored("thumos-proposals --truth m.csv --pred r"), "metrics", "AR@50"), 100, 1e-12);

    put("m.jsonl", "{'video': 'a', 'split': 'train', 'start': 0, 'end': 10}");
    refused("activitynet-proposals --truth m.jsonl --pred p --subset test", 1,
            "m.jsonl: has no instances in the subset test");
    refused("thumos-proposals --truth m.jsonl --pred r", 1, "m.jsonl: a is in seconds");
}

TEST(of_two_detections_with_one_score_the_later_row_ranks_first)
{
    put("t.csv", "video,type,start,end\na,x,0,1\nb,x,0,1\n");
    put("p.csv", "video,label,start,end,score\na,x,5,6,0\nb,x,5,6,1\na,x,0,1,1\n");
    assert_near(at(scored("thumos-detection --truth t.csv --pred p.csv"), "metrics", "mAP"), 50, 0);
}

TEST(rows_of_a_class_that_the_truth_lacks_are_left_out_and_counted)
{
    put("t.csv", "video,type,start,end\na,pour,2,6\na,stir,10,14\n");
    put("p.csv", "video,label,start,end,score\na,chop,2,6,1\na,pour,2,6,0.9\na,stir,30,34,0.7\na,stir,10,14,0.6\n");
    const cJSON *result = scored("thumos-detection --truth t.csv --pred p.csv");
    assert_near(at(result, "metrics", "mAP"), 75, 0);
    assert_near(at(result, "coverage", "rows_of_other_classes"), 1, 0);
}

TEST(a_predicted_class_may_be_typed_in_another_way)
{
    put("t.csv", "video,type,start,end\na,Pour out,2,6\na,stir,10,14\n");
    put("p.csv", "video,label,start,end,score\na,pour_out,2,6,0.9\na,stir,10,14,0.6\n");
    assert_near(at(scored("thumos-detection --truth t.csv --pred p.csv"), "metrics", "mAP"), 100, 0);
    put("t.json",
        "{'a': {'annotations': [{'segment': [2, 6], 'label': 'stir'}, {'segment': [7, 9], 'label': 'stir '}]}}");
    refused("thumos-detection --truth t.json --pred p.csv", 1, "t.json: the classes \"stir\" and \"stir \" differ");
    put("m.csv", "video,split,start,end,label\na,test,2,6,\na,test,10,14,stir\n");
    refused("thumos-detection --truth m.csv --pred p.csv", 1, "m.csv: a: the action at 2 s has no label");
}

TEST(detection_takes_other_thresholds)
{
    put("t.csv", "video,type,start,end\na,x,0,4\n");
    put("p.csv", "video,label,start,end,score\na,x,0,1,1\n");
    const cJSON *result = scored("thumos-detection --truth t.csv --pred p.csv thresholds=0.1,0.2,0.3,0.4,0.5");
    assert_true(at(result, "metrics", "mAP@0.2") == 100 && at(result, "metrics", "mAP@0.3") == 0);
    assert_near(at(result, "metrics", "mAP"), 40, 0);
    refused("thumos-detection --truth t.csv --pred p.csv thresholds=0.5,0.5", 2, "they must rise");
    refused("thumos-detection --truth t.csv --pred p.csv thresholds=30,50", 2, "30 is outside (0, 1]");
}

TEST(repeated_true_actions_are_noted_or_dropped)
{
    put("t.csv", "video,type,start,end\na,x,1,3\na,x,1.0005,3\na,x,7,7\na,y,1,3\n");
    put("p.csv", "video,label,start,end,score\na,x,1,3,1\na,y,1,3,1\n");
    assert_near(at(scored("thumos-detection --truth t.csv --pred p.csv"), "metrics", "mAP"), 200 / 3.0, 1e-12);
    assert_contains(score("thumos-detection --truth t.csv --pred p.csv").out, "repeat another or have no length: 2.");
    const cJSON *dropped = scored("thumos-detection --truth t.csv --pred p.csv drop_repeats=true");
    assert_true(at(dropped, "metrics", "mAP") == 100 && at(dropped, "coverage", "true_actions_dropped") == 2);
}

TEST(actionformers_results_name_classes_by_their_label_id)
{
    put("t.json", "{'database': {'k': {'annotations': [{'segment': [2, 6], 'label': '1', 'label_id': 0},"
                  " {'segment': [10, 14], 'label': '0', 'label_id': 1}]}}}");
    /* {"video-id": ["k"] * 3, "t-start": [2, 30, 10], "t-end": [6, 34, 14], "label": [0, 1, 1], "score": [9, 7, 6]} */
    static const char pickle[] = "\x80\4}(\x8c\10video-id](\x8c\1k\x8c\1k\x8c\1ke\x8c\7t-start](K\2K\36K\12e"
                                 "\x8c\5t-end](K\6K\42K\16e\x8c\5label](K\0K\1K\1e\x8c\5score](K\11K\7K\6eu.";
    scratch_bytes("p.pkl", pickle, sizeof pickle - 1);
    assert_near(at(scored("thumos-detection --truth t.json --pred p.pkl"), "metrics", "mAP"), 75, 0);
    put("t.json", "{'database': {'k': {'annotations': [{'segment': [2, 6], 'label': 'pour', 'label_id': 7}]}}}");
    put("p.csv", "video-id,t-start,t-end,label,score\nk,0:02,0:06,7,1\nk,2,6,8,2\n");
    assert_near(at(scored("thumos-detection --truth t.json --pred p.csv"), "metrics", "mAP"), 100, 0);
}

TEST(opentads_frame_and_duration_give_the_frame_rate)
{
    put("t.json", "{'database': {'a': {'duration': 60, 'frame': 120, 'annotations': [{'segment': [0, 10]}]}}}");
    run("cd %s && { echo 'score,f-end,video-name,f-init'; seq -f '%%g,20,a,0' 50; } >p", scratch_path(""));
    assert_near(at(scored("thumos-proposals --truth t.json --pred p"), "metrics", "AR@50"), 100, 1e-12);
}

TEST(any_manifest_of_actions_is_a_truth)
{
    put("p", "{'results': {'a': [{'segment': [2, 7], 'score': 1, 'label': 'x'}],"
             " 'b': [{'segment': [2, 7], 'score': 2, 'label': 'x'}]}}");
    put("m.csv", "video,subset,start,end,label\na,test,2,7,x\nb,test,,,\nc,train,0,1,x\n");
    put("n.csv", "clip,from,to,label\na,50,175,x\nb,,,\n");
    put("f/a.txt", "bg\nbg\nx\nx\nx\nx\nx\n");
    put("f/b.txt", "bg\nbg\n");
    const char *truths[] = {"m.csv", "n.csv data.columns=video:clip,start:from,end:to data.label_rate=25",
                            "f data.label_rate=1"};
    for (size_t i = 0; i < 2 * KINO_COUNT(truths); i++) {
        const cJSON *result = scored(
            kino_format(arena, "%s-detection --pred p --truth %s", i % 2 ? "thumos" : "activitynet", truths[i / 2]));
        assert_near(at(result, "metrics", "mAP"), 50, 0); /* the row of the video without actions is false */
        assert_true(at(result, "coverage", "videos_without_actions") == 1 && at(result, "coverage", "unknown") == 0);
    }
}

TEST(without_a_test_split_a_manifest_scores_what_a_run_would)
{
    put("p", "{'results': {'a': [{'segment': [2, 7], 'score': 1, 'label': 'x'}]}}");
    put("q", "{'qid': 1, 'pred_relevant_windows': [[2, 7, 1]]}");
    put("r", "{'a': {'b': 1}, 'b': {'a': 1}}");
    const char *commands[][2] = {
        {"activitynet-detection --pred p", "mAP"}, {"moments --pred q", "mIoU"}, {"retrieval --pred r", "mAP"}};
    const char *splits[][2] = {{"split", "val"}, {"split", "train"}, {"note", "-"}};
    for (size_t s = 0; s < KINO_COUNT(splits); s++) {
        put("m.csv", kino_format(arena,
                                 "video,%s,start,end,label,qid,group\na,%s,2,7,x,1,g\nb,%s,,,,2,g\n"
                                 "c,train,1,2,x,3,h\nd,train,1,2,x,4,h\n",
                                 splits[s][0], splits[s][1], splits[s][1]));
        for (size_t c = 0; c < KINO_COUNT(commands); c++) {
            const cJSON *result = scored(kino_format(arena, "%s --truth m.csv", commands[c][0]));
            assert_near(at(result, "metrics", commands[c][1]), c == 2 ? 1 : 100, 0);
            assert_near(at(result, "coverage", "missing"), s ? 2 : 0, 0);
            assert_near(at(result, "coverage", "partial"), s > 0, 0);
        }
    }
    put("m.csv", "video,start,end,qid\na,2,7,1\nc,1,2,3\n");
    assert_near(at(scored("moments --pred q --truth m.csv --subset test"), "metrics", "mIoU"), 50, 0);
    assert_near(at(scored("activitynet-proposals --pred p --truth m.csv --subset test"), "metrics", "AR@100"), 50, 0);
    put("m.csv", "video,split,start,end,qid\na,train,2,7,1\nc,train,1,2,3\n");
    assert_near(at(scored("moments --pred q --truth m.csv --subset train"), "metrics", "mIoU"), 50, 0);
}

TEST(a_query_is_its_id_and_its_video)
{
    put("t.csv", "video,split,qid,start,end\na,test,goal,0,4\nb,test,goal,4,8\nc,train,goal,0,1\n");
    put("p", "{'qid': 'goal', 'vid': 'b', 'pred_relevant_windows': [[4, 8, 1]]}\n"
             "{'qid': 'goal', 'vid': 'c', 'pred_relevant_windows': [[0, 4, 1]]}");
    const cJSON *result = scored("moments --truth t.csv --pred p");
    assert_near(at(result, "metrics", "mIoU"), 50, 0);
    assert_true(at(result, "coverage", "missing") == 1 && at(result, "coverage", "unknown") == 1);
    assert_contains(score("moments --truth t.csv --pred p").out, "misses: goal@a");
    put("p", "{'qid': 'goal', 'pred_relevant_windows': []}");
    refused("moments --truth t.csv --pred p", 1, "the truth has qid goal on several videos");
}

TEST(saliency_of_other_clips_gets_a_note)
{
    put("t", "{'qid': 1, 'vid': 'a', 'duration': 8, 'relevant_windows': [[4, 6]], 'relevant_clip_ids': [2],"
             " 'saliency_scores': [[4, 4, 4]]}");
    put("p", "{'qid': 1, 'pred_saliency_scores': [3, 2, 1, 1, 9, 9, 1, 1]}");
    assert_contains(score("qvhighlights --truth t --pred p").out, "such as 1 with 8 scores for 4 clips");
}

TEST(saliency_and_marks_are_placed_by_time)
{
    put("t", "{'qid': 1, 'vid': 'a', 'duration': 8, 'relevant_windows': [[4, 6]], 'relevant_clip_ids': [2],"
             " 'saliency_scores': [[4, 3, 2]]}");
    kino_scoring job = kino_new_scoring(kino_find_benchmark("qvhighlights", &err), false, arena);
    KINO_PUSH(arena, &job.truth, scratch_path("t"));
    kino_annotations truth, predictions = {.arena = arena};
    assert_ok(kino_read_truth(&job, arena, &truth, &err));
    const kino_curve marks = kino_marks_of_steps(job.benchmark->variant, &truth.queries.items->labels, 0.5, arena);
    assert_true(marks.steps == 12 && isnan(marks.values[23]) && marks.values[24] == 4 && marks.values[35] == 2);

    kino_add_query(&predictions, "a", "1", NULL)->labels.curve = (kino_curve){(double[]){3, 2, 1, 1, 9, 8, 1, 1}, 8, 1};
    predictions.videos.items->timeline = (kino_timeline){8, 8, .frames_per_step = 1, .fps = 1};
    kino_result result;
    assert_ok(kino_score_predictions(&job, &truth, &predictions, &result, &err));
    assert_true(kino_find_metric(&result, "Hit1")->value == 100 && !result.notes.count);
    assert_ok(job.benchmark->write_predictions(&job, NULL, &predictions, scratch_path(""), &err));
    assert_contains(file_text(scratch_path("predictions.jsonl")), "[2.5,1,8.5,1]");
}

TEST(ego4d_has_its_own_files_and_wants_more_than_the_threshold)
{
    put("t.json",
        "{'videos': [{'clips': [{'clip_uid': 'c', 'video_start_sec': 5, 'video_end_sec': 35, 'annotations':\n"
        "[{'annotation_uid': 'a', 'language_queries': [{'query': null, 'clip_start_sec': 0, 'clip_end_sec': 1},"
        " {'query': 'where?', 'clip_start_sec': 0, 'clip_end_sec': 2}]}]}]}]}");
    put("p.json", "{'version': '1.0', 'results': [{'clip_uid': 'c', 'annotation_uid': 'a', 'query_idx': 1,\n"
                  "'predicted_times': [[0, 4], [0, 2]]}]}");
    kino_scoring job = kino_new_scoring(kino_find_benchmark("nlq", &err), false, arena);
    kino_annotations predictions = {.arena = arena};
    kino_query *query = kino_add_query(&predictions, "c", "a_1", NULL);
    query->labels.segments = (kino_segments){(kino_segment[]){{0, .end = 4}, {0, .end = 2}}, 2, 2};
    assert_ok(job.benchmark->write_predictions(&job, NULL, &predictions, scratch_path(""), &err));
    assert_contains(file_text(scratch_path("predictions.ego4d.json")), "ego4d_nlq_challenge");
    for (int i = 0; i < 2; i++) {
        const cJSON *result =
            scored(i ? "nlq --truth t.json --pred p.json" : "nlq --truth t.json --pred predictions.ego4d.json");
        assert_true(at(result, "metrics", "R1@0.3") == 100 && at(result, "metrics", "R1@0.5") == 0);
        assert_true(at(result, "metrics", "R5@0.5") == 100 && at(result, "coverage", "total") == 1);
    }
    assert_near(at(scored("tacos --truth t.json --pred p.json"), "metrics", "R1@0.5"), 100, 0);
}

static kino_annotations random_predictions(void)
{
    kino_random random = kino_random_stream(1, "rows", 0);
    kino_annotations all = {.arena = arena};
    for (int v = 0; v < 3; v++) {
        kino_video *video = kino_add_video(&all, kino_format(arena, "a,%d", v));
        for (int i = 0; i < 60; i++) {
            const double start = 100 * kino_random_uniform(&random) / 3;
            const kino_segment row = {start, start + i / 3.0, .score = kino_random_below(&random, 9) / 7.0};
            kino_add_segment(&all, &video->labels, row, "say \"x\"");
        }
    }
    return all;
}

TEST(written_predictions_score_as_they_did_in_memory)
{
    const kino_annotations predictions = random_predictions();
    kino_annotations truth = {.arena = arena};
    const char *text = "{'database': {";
    for (int v = 0; v < 3; v++) {
        kino_video *video = kino_add_video(&truth, kino_format(arena, "a,%d", v));
        kino_add_segment(&truth, &video->labels, (kino_segment){10, .end = 22}, "say \"x\"");
        text =
            kino_format(arena, "%s'a,%d': {'fps': 1, 'annotations': [{'segment': [10, 22], 'label': 'say \\'x\\''}]}%s",
                        text, v, v < 2 ? "," : "}}");
    }
    put("t.json", text);
    put("ids", "a,0\na,2");
    kino_names skip = {0};
    kino_names_add(arena, &skip, "a,1");
    for (int i = 0; i < 4; i++) {
        const char *name =
            kino_format(arena, "%s-%s", i / 2 ? "thumos" : "activitynet", i % 2 ? "detection" : "proposals");
        kino_scoring job = kino_new_scoring(kino_find_benchmark(name, &err), false, arena);
        const char *path = scratch_path(name);
        assert_ok(kino_make_folder(path, &err));
        kino_result result;
        job.skip = &skip;
        assert_ok(kino_score_predictions(&job, &truth, &predictions, &result, &err));
        assert_ok(job.benchmark->write_predictions(&job, &truth, &predictions, path, &err));
        assert_true(result.coverage.skipped.count == 1 && result.coverage.partial &&
                    result.metrics.items[result.metrics.count - 1].value > 0);
        const cJSON *again = scored(kino_format(arena, "%s --truth t.json --pred %s --available ids", name, path));
        for (size_t m = 0; m < result.metrics.count; m++)
            assert_near(at(again, "metrics", result.metrics.items[m].name), result.metrics.items[m].value, 0);
    }
}

TEST(predictions_of_another_layout_or_truth_are_refused)
{
    put("t.jsonl", "{'qid': 1, 'vid': 'a', 'duration': 20, 'relevant_windows': [[8, 12]]}\n");
    put("lengths.jsonl", "{'qid': 1, 'vid': 'a', 'pred_relevant_windows': [[8, 4, 1]]}\n");
    refused("charades --truth t.jsonl --pred lengths.jsonl", 1,
            "1 of 1 segments end before they start, such as one of a from 8 to 4");
    assert_near(at(scored("charades --truth t.jsonl --pred lengths.jsonl --published"), "metrics", "mIoU"), 0, 0);
    put("other.jsonl", "{'qid': 1, 'vid': 'b', 'pred_relevant_windows': [[8, 12, 1]]}\n");
    refused("charades --truth t.jsonl --pred other.jsonl", 1, "qid 1 is of the video b, but the truth has it of a");
    put("spelt.jsonl", "{'qid': 1, 'vid': 'v_a.mp4', 'pred_relevant_windows': [[8, 12, 1]]}\n");
    assert_near(at(scored("charades --truth t.jsonl --pred spelt.jsonl"), "metrics", "mIoU"), 100, 1e-9);

    put("t.json", "{'database': {'a': {'subset': 'test', 'annotations': [{'segment': [8, 12], 'label': 'x'}]}}}");
    put("p.json", "{'results': {'a': [{'segment': [8, 4], 'score': 1, 'label': 'x'}]}}");
    refused("activitynet-detection --truth t.json --pred p.json", 1, "1 of 1 segments end before they start");

    put("h.json", "{'a': {'domain': 'dog', 'match': [1, 0, 0, 0, 0, 0, 0, 0, 0, 1]}}");
    put("cut.jsonl", "{'vid': 'a', 'pred': [1, 0]}\n");
    refused("youtube-highlights --truth h.json --pred cut.jsonl", 1, "a has 2 scores for 10 clips");
}

RUN_TESTS(CASE(predictions_of_another_layout_or_truth_are_refused), CASE(a_predicted_class_may_be_typed_in_another_way),
          CASE(without_a_test_split_a_manifest_scores_what_a_run_would),
          CASE(actionformers_results_name_classes_by_their_label_id),
          CASE(opentads_frame_and_duration_give_the_frame_rate), CASE(any_manifest_of_actions_is_a_truth),
          CASE(a_query_is_its_id_and_its_video), CASE(saliency_of_other_clips_gets_a_note),
          CASE(saliency_and_marks_are_placed_by_time), CASE(ego4d_has_its_own_files_and_wants_more_than_the_threshold),
          CASE(a_missing_query_is_a_miss_unless_published_or_unavailable), CASE(charades_text_numbers_its_queries),
          CASE(bad_moment_files_get_a_message), CASE(bad_usage_has_status_2), CASE(two_predictions_are_tested_in_pairs),
          CASE(highlights_average_the_domains_that_are_there), CASE(qfvs_finds_the_video_of_a_file),
          CASE(activitynet_reads_both_layouts_of_the_truth),
          CASE(thumos_leaves_out_videos_without_proposals_only_if_published),
          CASE(a_manifest_is_a_truth_whose_test_split_is_scored),
          CASE(of_two_detections_with_one_score_the_later_row_ranks_first),
          CASE(rows_of_a_class_that_the_truth_lacks_are_left_out_and_counted), CASE(detection_takes_other_thresholds),
          CASE(repeated_true_actions_are_noted_or_dropped), CASE(written_predictions_score_as_they_did_in_memory))
