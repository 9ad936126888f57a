#include "data/video_names.h"
#include "eval/coverage.h"
#include "eval/result_json.h"
#include "eval/statistics.h"
#include "kino/base.h"
#include "kino/score.h"
#include "support/support.h"

#include <math.h>

static const kino_bootstrap bootstrap = {.resamples = 2000, .confidence = 0.95};

/* `count` values N(shift, 1), each written `copies` times as units of one cluster. */
static kino_result noise(int count, int copies, double shift, int seed)
{
    kino_result result = kino_new_result("noise", "queries", arena);
    kino_random random = kino_random_stream(seed, "noise", 0);
    for (int i = 0; i < count * copies; i++)
        kino_cover(&result, (kino_unit){kino_format(arena, "q%d", i), .cluster = kino_format(arena, "v%d", i / copies)},
                   KINO_PREDICTED);
    double *values = kino_unit_values(&result);
    for (int i = 0; i < count * copies; i++)
        values[i] = i % copies ? values[i - 1] : shift + kino_random_normal(&random);
    kino_add_metric(&result, (kino_metric){"x", .of_unit = values});
    return result;
}

TEST(means_heed_groups_weights_and_absent_units)
{
    kino_result result = kino_new_result("b", "videos", arena);
    for (int i = 0; i < 4; i++)
        kino_add_unit(&result, (kino_unit){"v", .group = i < 3 ? "dog" : "cat"});
    const double values[] = {1, 3, NAN, 8}, weights[] = {3, 1, 9, 4};
    kino_add_metric(&result, (kino_metric){"plain", .of_unit = values});
    kino_add_metric(&result, (kino_metric){"weighted", .of_unit = values, .weight = weights});
    result.mean_of_groups = true;
    kino_add_metric(&result, (kino_metric){"grouped", .of_unit = values});
    assert_near(kino_find_metric(&result, "plain")->value, 4, 0);
    assert_near(kino_find_metric(&result, "weighted")->value, 38 / 8.0, 0);
    assert_near(kino_find_metric(&result, "grouped")->value, 5, 0);
    assert_near(kino_measure(&result, kino_find_metric(&result, "grouped"), (int[]){3, 1, 1, 0}), 1.5, 0);
    assert_string_equal(result.classes.items[0].row, "dog");
    assert_near(result.classes.items[0].value, 2, 0);
}

TEST(the_interval_of_a_mean_is_two_standard_errors_whatever_the_copies_and_threads)
{
    kino_result single = noise(400, 1, 0, 1), copied = noise(400, 4, 0, 1);
    kino_set_threads(1);
    kino_add_intervals(&single, &bootstrap);
    kino_set_threads(3);
    kino_add_intervals(&copied, &bootstrap);
    const kino_metric *x = single.metrics.items;
    assert_near((x->high - x->low) / 2, 1.96 / sqrt(400), 0.01);
    assert_near((x->high + x->low) / 2, x->value, 0.01);
    assert_near(copied.metrics.items->low, x->low, 1e-12);
}

TEST(pairing_finds_a_shift_far_below_the_noise)
{
    kino_result first = noise(100, 1, 0, 1);
    const kino_result shifted = noise(100, 1, 0.01, 1), same = noise(100, 1, 0, 1), fewer = noise(99, 1, 0, 1);
    assert_ok(kino_compare_results(&first, &shifted, "b", &bootstrap, &err));
    assert_near(first.metrics.items->versus.low, 0.01, 1e-12);
    assert_near(first.metrics.items->versus.p, 2 / 2001.0, 1e-15);
    assert_ok(kino_compare_results(&first, &same, "b", &bootstrap, &err));
    assert_near(first.metrics.items->versus.p, 1, 0);
    assert_fails(kino_compare_results(&first, &fewer, "b", &bootstrap, &err), "q99 is only in the first");
}

TEST(the_test_rejects_about_one_true_null_in_twenty)
{
    int rejected = 0;
    kino_set_threads(1);
    for (int trial = 0; trial < 200; trial++) {
        kino_result first = noise(50, 1, 0, 2 * trial);
        const kino_result second = noise(50, 1, 0, 2 * trial + 1);
        assert_ok(kino_compare_results(&first, &second, "b", &(kino_bootstrap){199, trial, 0.95}, &err));
        rejected += first.metrics.items->versus.p <= 0.05;
    }
    assert_in_range(rejected, 3, 20);
}

TEST(a_tiny_sample_gets_no_interval)
{
    kino_result result = noise(3, 10, 0, 1);
    kino_add_intervals(&result, &bootstrap);
    assert_true(isnan(result.metrics.items->low));
    assert_contains(result.notes.items[0], "too few");
}

TEST(coverage_tells_misses_from_gaps)
{
    kino_result result = kino_new_result("b", "videos", arena);
    assert_int_equal(kino_cover(&result, (kino_unit){.name = "a"}, KINO_PREDICTED), 0);
    assert_int_equal(kino_cover(&result, (kino_unit){.name = "b"}, KINO_MISSED), 1);
    assert_false(result.coverage.partial);
    assert_int_equal(kino_cover(&result, (kino_unit){.name = "c"}, KINO_SKIPPED), -1);
    kino_add_metric(&result, (kino_metric){"F", .of_unit = (double[]){1, 0}});
    kino_add_metric(&result, (kino_metric){"tau", .value = NAN});
    cJSON *object = kino_json_new(arena);
    kino_result_to_json(&result, (kino_detail){0}, object);
    assert_contains(kino_json_text(object, false, arena),
                    "\"metrics\":{\"F\":0.5,\"tau\":null},\"coverage\":{\"unit\":\"videos\",\"total\":3,\"scored\":1,"
                    "\"missing\":1,\"skipped\":1,\"unknown\":0,\"missing_left_out\":false,\"partial\":true");
}

TEST(ids_are_lines_or_a_json_list)
{
    kino_names ids = {0};
    assert_ok(kino_read_ids(scratch_file("a", " Air Force \r\n\r\n-x_1\n"), arena, &ids, &err));
    assert_ok(kino_read_ids(scratch_file("c.csv", "fps;video\n30;-x_1\n"), arena, &ids, &err));
    assert_ok(kino_read_ids(scratch_file("b", "[\"-x_1\", 7]"), arena, &ids, &err));
    assert_int_equal(ids.list.count, 3);
    assert_int_equal(kino_names_find(&ids, "Air Force"), 0);
    assert_int_equal(kino_names_find(&ids, "7"), 2);
}

RUN_TESTS(CASE(means_heed_groups_weights_and_absent_units),
          CASE(the_interval_of_a_mean_is_two_standard_errors_whatever_the_copies_and_threads),
          CASE(pairing_finds_a_shift_far_below_the_noise), CASE(the_test_rejects_about_one_true_null_in_twenty),
          CASE(a_tiny_sample_gets_no_interval), CASE(coverage_tells_misses_from_gaps),
          CASE(ids_are_lines_or_a_json_list))
