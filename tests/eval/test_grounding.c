#include "eval/metrics/highlights.h"
#include "eval/metrics/moments.h"
#include "support/segments.h"
#include "support/support.h"

TEST(windows_are_clamped_sorted_and_rounded)
{
    kino_segments tidy = kino_tidy_moments(SEGMENTS({-1, 3, 0.5}, {5, 11, 0.50001}, {1.23456, 2, 0.5}), 9, arena);
    assert_true(tidy.items[0].start == 5 && tidy.items[0].end == 9 && tidy.items[0].score == 0.5);
    assert_true(tidy.items[1].start == 0 && tidy.items[2].start == 1.2346);
    kino_snap_moments(&tidy, 2);
    assert_true(tidy.items[0].start == 4 && tidy.items[0].end == 8 && tidy.items[1].end == 4);
}

TEST(nms_drops_only_overlaps_above_the_threshold)
{
    const kino_segments kept = kino_suppress_moments(SEGMENTS({0, 8, 1}, {0, 10, 2}, {0, 7, 1}, {3, 3, 0}, {3, 3, 0}),
                                                     0.7, KINO_SCORED_MOMENTS, arena);
    assert_int_equal(kept.count, 4);
    assert_true(kept.items[0].end == 10 && kept.items[1].end == 7);
}

TEST(recall_follows_the_given_order_and_ap_the_scores)
{
    const kino_segments *truth = SEGMENTS({0, 10}, {20, 30}), *windows = SEGMENTS({20, 26, 1}, {50, 60, 2}, {0, 10, 3});
    assert_near(kino_best_moment_iou(windows, 1, truth), 0.6, 0);
    assert_near(kino_best_moment_iou(windows, 5, truth), 1, 0);
    assert_near(kino_best_moment_iou(&(kino_segments){0}, 1, truth), 0, 0);
    double ap[2];
    kino_moment_ap(windows, truth, &(kino_thresholds){2, {0.6, 0.65}}, false, ap);
    assert_near(ap[0], (1 + 2 / 3.0) / 2, 1e-15);
    assert_near(ap[1], 0.5, 0);
}

TEST(two_points_match_only_on_request)
{
    for (int published = 0; published < 2; published++) {
        double ap;
        kino_moment_ap(SEGMENTS({7, 7, 1}), SEGMENTS({2, 2}), &(kino_thresholds){1, {0.5}}, published, &ap);
        assert_near(ap, published, 0);
    }
}

TEST(saliency_groups_equal_scores_and_pads_with_zero)
{
    const kino_curve truth = {(double[]){0, 4, 2, 0, 2}, 5, 1};
    /* Levels: clip 0; clips 1 and 2; the padded clip 4; clip 3. */
    const kino_saliency_figures figures = kino_score_saliency(&truth, (double[]){3, 1, 1, -1}, 4);
    assert_near(figures.ap[0], 0.75, 1e-15);
    assert_near(figures.ap[2], 1 / 3.0, 1e-15);
    assert_near(figures.hit[0], 0, 0);
    assert_near(kino_score_saliency(&truth, (double[]){0, 1, 1}, 3).hit[2], 1, 0);
    assert_near(kino_score_saliency(&truth, (double[]){0, 1, 0, 0, 0, 2}, 6).hit[0], 0, 0);
    assert_near(kino_score_saliency(&truth, NULL, 0).ap[0], 0, 0);
}

TEST(trapezoid_ap_ranks_the_earlier_clip_first)
{
    const double flat[6] = {0};
    assert_near(kino_highlight_ap(&(kino_curve){(double[]){0, 1, -1, 1}, 4, 1}, flat, 4), (0.5 + 1 / 3.0 + 0.5) / 4,
                1e-15);
    /* The lower median is 2, and the last clip is not among the top 5. */
    assert_near(kino_top5_ap(&(kino_curve){(double[]){3, 2, 1, 4, 1, 5}, 6, 1}, flat, 6), (2 + 1 / 3.0 + 0.5) / 4,
                1e-15);
}

TEST(shots_are_matched_for_the_best_total_not_greedily)
{
    /* The heaviest pair, 3/4, would leave 0; crossing over gives 1/2 + 1/3. */
    const kino_shot_match match = kino_match_shots((uint64_t[]){0xF, 0x1, 0}, 3, (uint64_t[]){0x7, 0xC}, 2);
    assert_near(match.recall, 5 / 12.0, 1e-15);
    assert_near(match.precision, 5 / 18.0, 1e-15);
    assert_near(match.f, 1 / 3.0, 1e-15);
    assert_near(kino_match_shots((uint64_t[]){0}, 1, (uint64_t[]){0}, 1).f, 0, 0);
}

RUN_TESTS(CASE(windows_are_clamped_sorted_and_rounded), CASE(nms_drops_only_overlaps_above_the_threshold),
          CASE(recall_follows_the_given_order_and_ap_the_scores), CASE(two_points_match_only_on_request),
          CASE(saliency_groups_equal_scores_and_pads_with_zero), CASE(trapezoid_ap_ranks_the_earlier_clip_first),
          CASE(shots_are_matched_for_the_best_total_not_greedily))
