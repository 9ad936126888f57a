/* Real annotations and predictions against the values of the official evaluators. */
#include "data/formats/json.h"
#include "kino/score.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-9

static kino_json expected_values(const char *task)
{
    kino_json json;
    assert_ok(kino_json_read(shared_path(kino_format(arena, "data/%s/expected.json", task)), arena, &json, &err));
    return json;
}

static kino_result score(const char *benchmark, bool published, const char *task, const char *truth, const char *pred)
{
    kino_scoring job = kino_new_scoring(kino_find_benchmark(benchmark, &err), published, arena);
    KINO_PUSH(arena, &job.truth, shared_path(kino_format(arena, "data/%s/%s", task, truth)));
    job.pred = shared_path(kino_format(arena, "data/%s/%s", task, pred));
    kino_result result;
    assert_ok(kino_score(&job, &result, &err));
    return result;
}

static int checked;

static void check(const kino_result *result, const char *name, double expected)
{
    const kino_metric *metric = kino_find_metric(result, name);
    if (!metric)
        fail_at(__FILE__, __LINE__, "%s has no %s", result->benchmark, name);
    check_near(metric->value, expected, TOLERANCE, name, __FILE__, __LINE__);
    checked++;
}

static const char *text_at(const cJSON *item, const char *key) { return kino_json_find(item, key)->valuestring; }
static double number_at(const cJSON *item, const char *key) { return kino_json_find(item, key)->valuedouble; }

static void check_segment_figures(const kino_result *result, const cJSON *figures)
{
    for (const cJSON *item = figures->child; item; item = item->next) {
        if (strncmp(item->string, "ar_at_", 6) == 0)
            check(result, kino_format(arena, "AR@%s", item->string + 6), 100 * item->valuedouble);
        else if (strcmp(item->string, "auc_percent") == 0)
            check(result, "AUC", item->valuedouble);
        else if (strcmp(item->string, "average_map") == 0)
            check(result, "mAP", 100 * item->valuedouble);
        else if (strcmp(item->string, "largest_an") == 0)
            assert_near(result->curves.items->x[result->curves.items->count - 1], item->valuedouble, TOLERANCE);
        else if (strcmp(item->string, "map") == 0)
            for (const cJSON *at = item->child; at; at = at->next)
                check(result, kino_format(arena, "mAP@%g", strtod(at->string, NULL)), 100 * at->valuedouble);
    }
}

TEST(proposals_and_detections)
{
    checked = 0;
    for (const cJSON *row = kino_json_find(expected_values("proposals").root, "metrics")->child; row; row = row->next) {
        const char *truth = text_at(row, "ground_truth");
        const char *benchmark = kino_format(arena, "%s-%s", strstr(truth, "thumos") ? "thumos" : "activitynet",
                                            strstr(text_at(row, "metric"), "proposal") ? "proposals" : "detection");
        const kino_result result = score(benchmark, false, "proposals", truth, text_at(row, "prediction"));
        check_segment_figures(&result, row);
    }
    assert_int_equal(checked, 32);
}

/* {"MR-mIoU": x, "MR-R1": {"0.3": x, ...}, "MR-mAP": {"0.5": x, ..., "average": x}} or {"HL-mAP": x, "HL-Hit1": x} */
static void check_moment_figures(const kino_result *result, const cJSON *part)
{
    const char *last = strrchr(part->string, '-') ? strrchr(part->string, '-') + 1 : part->string;
    const char *suffix =
        strcmp(last, "full") == 0 || strcmp(last, "VeryGood") == 0 ? "" : kino_format(arena, "-%s", last);
    for (const cJSON *item = part->child; item; item = item->next) {
        const char *name = strcmp(item->string, "HL-mAP") == 0 ? item->string : item->string + 3;
        if (!item->child)
            check(result, kino_format(arena, "%s%s", name, suffix), item->valuedouble);
        for (const cJSON *at = item->child; at; at = at->next)
            check(result,
                  strcmp(at->string, "average") == 0 ? kino_format(arena, "%s%s", name, suffix)
                                                     : kino_format(arena, "%s@%s%s", name, at->string, suffix),
                  at->valuedouble);
    }
}

static void check_moments(const char *benchmark, const cJSON *file, bool published)
{
    const kino_result result = score(benchmark, published, "grounding", text_at(file, "truth"), file->string);
    for (const cJSON *tool = file->child; tool; tool = tool->next) {
        const cJSON *parts = kino_json_find(tool, "unrounded");
        for (const cJSON *part = parts ? parts->child : NULL; part; part = part->next)
            if (published || strcmp(benchmark, "charades") != 0 || strcmp(part->string, "long") != 0)
                check_moment_figures(&result, part);
    }
}

TEST(moments_highlights_and_summaries)
{
    checked = 0;
    for (const cJSON *file = expected_values("grounding").root->child->next; file; file = file->next) {
        const char *set = kino_copy_text(arena, file->string, strcspn(file->string, "/"));
        if (strcmp(set, "qfvs") == 0) {
            const kino_result result = score(set, false, "grounding", set, file->string);
            for (const cJSON *item = file->child; item; item = item->next)
                check(&result, item->string, item->valuedouble);
        } else if (kino_json_find(file, "mAP")) {
            const kino_result result = score(kino_format(arena, "%s-highlights", set), false, "grounding",
                                             text_at(file, "truth"), file->string);
            check(&result, "mAP", number_at(kino_json_find(file, "mAP"), "earlier_clip_first"));
        } else {
            check_moments(set, file, false);
            check_moments(set, file, true);
        }
    }
    assert_int_equal(checked, 1172);
}

static double first_value(const char *benchmark, const char *task, const char *truth, const char *pred)
{
    return score(benchmark, false, task, truth, pred).metrics.items->value;
}

TEST(other_layouts_of_a_truth_agree)
{
    const char *detections = "thumos14/small_bmn_detections.json.gz", *domains = "tvsum/pred_univtg";
    const double by_name = first_value("thumos-detection", "proposals", "thumos14/thumos14.json.gz", detections);
    assert_near(first_value("thumos-detection", "proposals", "thumos14/test_Annotation.csv", detections), by_name, 0);
    assert_near(first_value("thumos-detection", "proposals", "thumos14/thumos14_test_groundtruth.csv.gz", detections),
                by_name, 0);
    const double whole = first_value("tvsum-highlights", "grounding", "tvsum/tvsum_anno.json.gz", domains);
    assert_near(first_value("tvsum-highlights", "grounding", "tvsum/tvsum_val.jsonl", domains), whole, TOLERANCE);
    assert_near(first_value("tvsum-highlights", "grounding", "tvsum", domains), whole, TOLERANCE);
}

RUN_TESTS(CASE(proposals_and_detections), CASE(moments_highlights_and_summaries), CASE(other_layouts_of_a_truth_agree))
