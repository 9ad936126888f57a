#include "support/report.h"

#include "eval/benchmarks/retrieval/retrieval.h"
#include "eval/coverage.h"
#include "eval/drawn_examples.h"

#include <math.h>

/* One example as JSON. */
static const char *shown(const kino_result *result, int index)
{
    cJSON *object = kino_json_new(arena);
    kino_drawn_examples_to_json(result, object);
    return kino_json_text(item_at(object, kino_format(arena, "timelines/%d", index)), false, arena);
}

static void show_ramp(const void *data, int unit, kino_drawn_example *example)
{
    example->axis = "frames";
    kino_show_curve(example, "ramp", KINO_TRUE_TRACK, data, 900 + unit, 0.5);
}

TEST(the_extremes_are_kept_in_order_and_long_curves_are_thinned)
{
    static const double values[] = {5, NAN, 9, 1, 7, 7, 3, 0, 8, 4, 2};
    double ramp[1000];
    for (int i = 0; i < 1000; i++)
        ramp[i] = i;
    kino_result result = kino_new_result("b", "videos", arena);
    for (size_t i = 0; i < KINO_COUNT(values); i++)
        kino_add_unit(&result, (kino_unit){.name = kino_format(arena, "%zu", i)});
    kino_add_metric(&result, (kino_metric){"F", .of_unit = values});
    kino_draw_examples(&result, "absent", show_ramp, ramp);
    kino_draw_examples(&result, "F", show_ramp, ramp);
    const char *order = "";
    for (size_t i = 0; i < result.examples.count; i++)
        order = kino_format(arena, "%s %s", order, result.examples.items[i]->unit);
    assert_string_equal(order, " 2 8 4 5 6 10 3 7");
    assert_contains(shown(&result, 0), "\"length\":451,");
    assert_contains(shown(&result, 0), "\"step\":2,\"curve\":[1.5,5.5,");
    assert_contains(shown(&result, 0), ",897.5,900.5]");
}

TEST(a_video_shows_its_instances_and_its_highest_proposals)
{
    const kino_scoring job = kino_new_scoring(kino_find_benchmark("activitynet-proposals", &err), false, arena);
    kino_annotations truth = {.arena = arena}, predictions = {.arena = arena};
    for (int i = 0; i < 7; i++)
        kino_add_segment(&predictions, &kino_add_video(&predictions, "found")->labels,
                         (kino_segment){10 - i, 12 - i, .score = i}, NULL);
    kino_add_segment(&truth, &kino_add_video(&truth, "missed")->labels, (kino_segment){1, .end = 2}, NULL);
    kino_add_segment(&truth, &kino_add_video(&truth, "found")->labels, (kino_segment){4, .end = 6}, NULL);
    kino_result result;
    assert_ok(kino_score_predictions(&job, &truth, &predictions, &result, &err));
    assert_contains(
        shown(&result, 0),
        "\"axis\":\"seconds\",\"length\":12,\"tracks\":[{\"name\":\"truth\",\"truth\":true,\"segments\":[[4,6]]},"
        "{\"name\":\"top 5\",\"truth\":false,\"segments\":[[4,6],[5,7],[6,8],[7,9],[8,10]]}]");
    assert_contains(shown(&result, 1), "\"id\":\"missed\",\"metric\":\"AUC\",\"value\":0,");
}

static kino_result score_texts(const char *benchmark, const char *truth, const char *predictions)
{
    kino_scoring job = kino_new_scoring(kino_find_benchmark(benchmark, &err), false, arena);
    KINO_PUSH(arena, &job.truth, scratch_file("truth.jsonl", truth));
    job.pred = scratch_file("pred.jsonl", predictions);
    kino_result result;
    assert_ok(kino_score(&job, &result, &err));
    return result;
}

TEST(a_query_shows_its_sentence_windows_and_saliency)
{
    const kino_result result =
        score_texts("qvhighlights",
                    "{\"qid\":7,\"vid\":\"v\",\"query\":\"a dog\",\"duration\":7,\"relevant_windows\":[[2,4]],"
                    "\"relevant_clip_ids\":[1],\"saliency_scores\":[[3,3,3]]}",
                    "{\"qid\":7,\"pred_relevant_windows\":[[2,6,0.1],[0,1,0.9]],\"pred_saliency_scores\":[1,5,2]}");
    assert_contains(shown(&result, 0), "\"value\":50,\"caption\":\"v: a dog\",\"axis\":\"seconds\",\"length\":7,");
    assert_contains(shown(&result, 0), "\"first window\",\"truth\":false,\"segments\":[[2,6]]");
    assert_contains(shown(&result, 0), "\"truth\":true,\"step\":2,\"curve\":[0,3,0]");
    assert_contains(shown(&result, 0), "\"truth\":false,\"step\":2,\"curve\":[1,5,2]");
}

TEST(a_highlight_shows_the_marks_of_its_own_video)
{
    const kino_result result = score_texts(
        "youtube-highlights",
        "{\"vid\":\"a\",\"domain\":\"d\",\"label\":[1,0]}\n{\"vid\":\"b\",\"domain\":\"d\",\"label\":[0,0,1]}",
        "{\"vid\":\"b\",\"pred\":[1,2,3]}");
    assert_contains(shown(&result, 0),
                    "\"curve\":[0,0,1]},{\"name\":\"scores\",\"truth\":false,\"step\":1,\"curve\":[1,2,3]");
}

TEST(a_search_shows_where_the_relevant_videos_rank)
{
    const kino_scoring job = kino_new_scoring(kino_find_benchmark("evve", &err), false, arena);
    kino_annotations videos = {.arena = arena}, truth = {.arena = arena}, predictions = {.arena = arena};
    kino_labels *found = &kino_add_query(&predictions, "0", "0", NULL)->labels;
    static const double scores[] = {9, 7, 8, 6, 5};
    for (int i = 0; i < 5; i++) {
        kino_video *video = kino_add_video(&videos, kino_format(arena, "%d", i));
        *video = (kino_video){video->id, .group = i % 2 ? "odd" : "even", .role = KINO_TEST, .annotated = i == 0};
        kino_add_video(&predictions, video->id);
        kino_add_segment(&predictions, found, (kino_segment){.score = scores[i], .video = i}, NULL);
    }
    kino_truth_of_groups(&videos, KINO_TEST, &truth);
    kino_result result;
    assert_ok(kino_score_predictions(&job, &truth, &predictions, &result, &err));
    assert_contains(shown(&result, 0), "among the first 4: 2 of 2.");
    assert_contains(shown(&result, 0), "\"truth\":false,\"segments\":[[0,1],[3,4]]");
}

RUN_TESTS(CASE(the_extremes_are_kept_in_order_and_long_curves_are_thinned),
          CASE(a_video_shows_its_instances_and_its_highest_proposals),
          CASE(a_query_shows_its_sentence_windows_and_saliency), CASE(a_highlight_shows_the_marks_of_its_own_video),
          CASE(a_search_shows_where_the_relevant_videos_rank))
