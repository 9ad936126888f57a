/* UniVTG's unified labels. */
#include "data/formats/json.h"
#include "models/univtg/univtg.h"
#include "support/queries.h"

#include <math.h>
#include <string.h>

static const query_video six_clips = {.clips = 6, .clip_seconds = 2, .duration = 11.5};

static kino_univtg_target unified(query_truth truth, query_video video, bool shifted_anchor)
{
    const kino_item item = labelled_item(truth, video);
    return kino_unify_labels(&(kino_univtg_config){.shifted_anchor = shifted_anchor}, &item, arena);
}

static const char *flags(const float *values, int count)
{
    char *text = KINO_NEW(arena, char, count + 1);
    for (int i = 0; i < count; i++)
        text[i] = (char)('0' + (int)values[i]);
    return text;
}

static const char *positives(kino_univtg_target labels)
{
    const char *text = "";
    for (size_t i = 0; i < labels.positives.count; i++)
        text = kino_format(arena, "%s%d", text, labels.positives.items[i]);
    return text;
}

TEST(an_interval_holds_the_clips_whose_centres_it_covers)
{
    const query_truth truth = {(kino_segment[]){WINDOW(2, 8), WINDOW(6, 10)}, .window_count = 2};
    const kino_univtg_target labels = unified(truth, six_clips, false);
    assert_string_equal(flags(labels.foreground, 6), "011110");
    assert_string_equal(flags(labels.grade, 6), "011110");
    assert_string_equal(positives(labels), "1234");
    assert_near(labels.window[4], 2 / 12.0, 1e-7);
    assert_near(labels.window[6], 6 / 12.0, 1e-7);

    assert_string_equal(flags(unified(truth, six_clips, true).foreground, 6), "111110");
}

TEST(a_point_gets_one_clip_and_may_be_widened)
{
    const query_truth truth = {(kino_segment[]){WINDOW(11.25, 11.25)}, .window_count = 1};
    assert_string_equal(flags(unified(truth, six_clips, false).foreground, 6), "000001");
    query_video widening = six_clips;
    widening.min_seconds = 2;
    const kino_univtg_target labels = unified(truth, widening, false);
    assert_near(labels.window[10], 10.25 / 12, 1e-7);
    assert_near(labels.window[11], 11.5 / 12, 1e-7);
}

TEST(a_curve_gives_the_grades_and_the_positives)
{
    query_truth truth = {(kino_segment[]){WINDOW(2, 6)}, (float[]){NAN, 3, 0, NAN, NAN, NAN, NAN, 4}, 1, 8};
    const kino_univtg_target labels = unified(truth, six_clips, false);
    assert_string_equal(flags(labels.foreground, 6), "011000");
    assert_string_equal(flags(labels.grade, 6), "030000");
    assert_string_equal(positives(labels), "12");

    truth.grades = (float[]){1, 5, 5, 2, 0, 5, 9, 9};
    assert_string_equal(positives(unified(truth, six_clips, false)), "125");
    truth.window_count = 0;
    assert_string_equal(flags(unified(truth, six_clips, false).foreground, 6), "111101");
}

static const cJSON *row_of(const kino_json_rows *rows, const cJSON *qid)
{
    for (size_t i = 0; i < rows->count; i++)
        if (cJSON_Compare(kino_json_find(rows->items[i].root, "qid"), qid, true))
            return rows->items[i].root;
    fail_at(__FILE__, __LINE__, "no such query");
}

static double number(const cJSON *item, const char *key) { return kino_json_find(item, key)->valuedouble; }

static void check_case(const cJSON *expected, const cJSON *row)
{
    kino_segments windows = {0};
    for (const cJSON *pair = kino_json_find(row, "relevant_windows")->child; pair; pair = pair->next)
        KINO_PUSH(arena, &windows, (kino_segment){pair->child->valuedouble, .end = pair->child->next->valuedouble});
    const double seconds = number(expected, "clip_seconds");
    const query_video timeline = {(int)number(expected, "clips"), seconds, number(row, "duration"),
                                  cJSON_IsTrue(kino_json_find(expected, "widen")) ? seconds : 0};
    const kino_univtg_target labels =
        unified((query_truth){windows.items, .window_count = (int)windows.count}, timeline, true);

    const cJSON *clips = kino_json_find(expected, "foreground"), *window = kino_json_find(expected, "window")->child;
    assert_int_equal(labels.positives.count, cJSON_GetArraySize(clips));
    for (const cJSON *clip = clips->child; clip; clip = clip->next, window = window->next) {
        const size_t i = clip->valueint;
        assert_true(labels.foreground[i] == 1);
        assert_near(labels.window[2 * i], window->child->valuedouble, 5.01e-8);
        assert_near(labels.window[2 * i + 1], window->child->next->valuedouble, 5.01e-8);
    }
}

TEST(the_published_labels_equal_the_authors_loaders)
{
    kino_json_rows cases, rows = {0};
    assert_ok(kino_json_read_lines(shared_path("data/grounding/labels.jsonl"), arena, &cases, &err));
    assert_int_equal(cases.count, 40);
    const char *loaded = "";
    for (size_t i = 0; i < cases.count; i++) {
        const cJSON *expected = cases.items[i].root;
        const char *file = kino_json_find(expected, "file")->valuestring;
        if (strcmp(file, loaded) != 0)
            assert_ok(
                kino_json_read_lines(shared_path(kino_format(arena, "data/grounding/%s", file)), arena, &rows, &err));
        loaded = file;
        check_case(expected, row_of(&rows, kino_json_find(expected, "qid")));
    }
}

RUN_TESTS(CASE(an_interval_holds_the_clips_whose_centres_it_covers), CASE(a_point_gets_one_clip_and_may_be_widened),
          CASE(a_curve_gives_the_grades_and_the_positives), CASE(the_published_labels_equal_the_authors_loaders))
