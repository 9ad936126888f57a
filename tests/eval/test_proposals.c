#include "data/formats/table.h"
#include "eval/metrics/detection.h"
#include "eval/metrics/proposals.h"
#include "eval/metrics/recall.h"
#include "kino/base.h"
#include "models/boundary_map/candidates.h"
#include "support/segments.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

static void assert_segment(const kino_segment *got, double start, double end, double score, double tolerance)
{
    assert_near(got->start, start, tolerance);
    assert_near(got->end, end, tolerance);
    assert_near(got->score, score, tolerance);
}

TEST(candidates_join_peaks_and_read_the_packed_map)
{
    /* Starts: 0 always, 2 as a peak. Ends: 3 as over half the highest (2 has just half), 4 as a peak, 5 always. */
    const float start[] = {1, 0.125F, 0.25F, 0.125F, 0.125F, 0.75F}, end[] = {0, 0.25F, 0.5F, 0.75F, 1, 0.125F};
    float map[6 + 5 + 4 + 3][2];
    for (size_t cell = 0; cell < KINO_COUNT(map); cell++) {
        map[cell][0] = (float)cell;
        map[cell][1] = 0.5F;
    }
    const kino_boundary_scores scores = {6, 4, start, end, (const float *)map};
    kino_segments found = {0}, all = {0};
    kino_add_candidates(&scores, (kino_candidate_rule){.steps_per_unit = 6}, arena, &found);
    assert_int_equal(found.count, 5);
    assert_segment(&found.items[0], 2 / 6.0, 3 / 6.0, 0.25 * 0.75 * 2 * 0.5, 0);
    assert_segment(&found.items[1], 2 / 6.0, 4 / 6.0, 0.25 * 1 * 8 * 0.5, 0);
    assert_segment(&found.items[3], 2 / 6.0, 5 / 6.0, 0.25 * 0.125 * 13 * 0.5, 0);
    assert_segment(&found.items[4], 0, 4 / 6.0, 15 * 0.5, 0);
    kino_add_candidates(&scores,
                        (kino_candidate_rule){.all_cells = true, .map_alone = true, .longest = 2, .first_step = 10},
                        arena, &all);
    assert_int_equal(all.count, 5 + 4);
    kino_rescale_segments(&all, 5, 3);
    assert_segment(&all.items[8], 68, 78, 9 * 0.5, 0);
}

static kino_segments plain_soft_nms(const kino_segments *candidates, kino_soft_nms_rule rule)
{
    kino_segment *left = kino_copy(arena, candidates->items, candidates->count, sizeof *left);
    kino_segments chosen = {0};
    for (size_t count = candidates->count; count > rule.lose_last && (int)chosen.count < rule.keep;) {
        size_t top = 0;
        for (size_t i = 0; i < count; i++)
            top = left[i].score > left[top].score ? i : top;
        const kino_segment best = left[top];
        KINO_PUSH(arena, &chosen, best);
        memmove(left + top, left + top + 1, (--count - top) * sizeof *left);
        for (size_t i = 0; i < count; i++) {
            const double iou = kino_iou(&left[i], &best);
            if (iou > rule.threshold + rule.slope * kino_length(&best))
                left[i].score *= exp(-(iou * iou) / rule.sigma);
        }
    }
    return chosen;
}

TEST(lazy_soft_nms_gives_the_plain_bits)
{
    kino_random random = kino_random_stream(1, "nms", 0);
    for (int trial = 0; trial < 200; trial++) {
        kino_segments candidates = {0};
        for (int i = 0; i < trial; i++) {
            const double start = kino_random_below(&random, 20) / 20.0, length = kino_random_below(&random, 12) / 20.0;
            const double score = trial % 3 ? kino_random_uniform(&random) : kino_random_below(&random, 4) / 4.0;
            KINO_PUSH(arena, &candidates, (kino_segment){start, start + length, .score = score, .label = i});
        }
        const kino_soft_nms_rule rule = {0.4, trial % 2 * 0.5, trial % 2 * 0.4, 60, .lose_last = trial % 5 == 0};
        const kino_segments lazy = kino_soft_nms(&candidates, rule, arena), plain = plain_soft_nms(&candidates, rule);
        assert_int_equal(lazy.count, plain.count);
        assert_memory_equal(lazy.items, plain.items, plain.count * sizeof *plain.items);
    }
}

static kino_segments shared_segments(const char *name)
{
    kino_table table;
    kino_segments list = {0};
    assert_ok(kino_table_read_all(shared_path(name), arena, &table, &err));
    for (size_t row = 0; row < table.rows; row++) {
        double values[3];
        for (int column = 0; column < 3; column++)
            assert_ok(kino_table_number(&table, row, column, &values[column], &err));
        KINO_PUSH(arena, &list, (kino_segment){values[0], values[1], .score = values[2]});
    }
    return list;
}

TEST(soft_nms_matches_the_published_code)
{
    const kino_segments input = shared_segments("data/proposals/soft_nms_input.csv");
    const kino_segments expected = shared_segments("data/proposals/soft_nms_output.csv");
    const kino_segments got = kino_soft_nms(&input, (kino_soft_nms_rule){0.4, 0.5, 0.4, 100, .lose_last = true}, arena);
    assert_int_equal(got.count, expected.count);
    for (size_t i = 0; i < expected.count; i++)
        assert_segment(&got.items[i], expected.items[i].start, expected.items[i].end, expected.items[i].score, 1e-15);
}

TEST(proposals_take_the_best_classes)
{
    const kino_segments got =
        kino_classify_proposals(SEGMENTS({0, 1, 0.5}, {2, 3, 1}), SEGMENTS({0, 0, 0.5, 0, 2}, {0, 0, 0.25}), arena);
    assert_int_equal(got.count, 4);
    assert_true(got.items[0].label == 2 && got.items[3].label == 0);
    assert_segment(&got.items[3], 2, 3, 0.25, 0);
}

TEST(activitynet_recall_uses_a_share_of_each_list)
{
    assert_true(kino_activitynet_thresholds().at[8] == 0.8999999999999999 &&
                kino_activitynet_thresholds().at[9] == 0.95);
    /* Two rows stand for 100, so point j uses j + 1 of them. The later wins the tie; it meets 0.5 to 0.7. */
    const kino_recall_curves curves =
        kino_activitynet_recall(SEGMENTS({0, 100}), SEGMENTS({0, 100, 1}, {0, 72, 1}), 1, 2, arena);
    assert_near(curves.an[99], 100, 0);
    assert_near(curves.recall[0], 0.5, 0);
    assert_near(curves.recall[1], 1, 0);
    assert_near(kino_recall_auc(&curves, 0), (0.75 + 98) / 100, 1e-15);
}

TEST(thumos_recall_counts_both_end_frames)
{
    /* 5 frames of 10: exactly the first of 11 thresholds. */
    const kino_recall_curves curves = kino_thumos_recall(SEGMENTS({0, 9}), SEGMENTS({0, 4, 2}, {0, 9, 1}), 1, 2, arena);
    assert_near(kino_recall_at(&curves, 0, 1.5), 1 / 11.0, 1e-15);
    assert_near(kino_recall_at(&curves, 0, 1.995), 6 / 11.0, 1e-12);
    assert_near(kino_recall_at(&curves, 0, 2), 1, 1e-15);
    assert_true(isnan(kino_recall_at(&curves, 0, 2.001)));
}

TEST(detection_claims_each_instance_once)
{
    /* An unknown video, a hit, the same instance again, another class, a hit at 0.5 only. One instance is never found.
     */
    const kino_segments *truth = SEGMENTS({0, 10}, {20, 30}, {40, 50});
    const kino_segments *rows = SEGMENTS({0, 10, 9, -1}, {0, 10, 8}, {0, 9, 7}, {40, 50, 6, 0, 1}, {20, 25, 5});
    const kino_class_matches *matches =
        kino_match_detections(truth, 1, rows, 2, &(kino_thresholds){2, {0.5, 0.7}}, arena);
    assert_near(kino_detection_ap(&matches[0], 0, NULL), (0.5 + 0.5) / 3, 1e-15);
    assert_near(kino_detection_ap(&matches[0], 1, NULL), 0.5 / 3, 1e-15);
    assert_true(isnan(kino_detection_ap(&matches[1], 0, NULL)));
}

TEST(weighing_a_video_equals_repeating_it)
{
    enum { VIDEOS = 6 };
    kino_random random = kino_random_stream(1, "weights", 0);
    const int times[VIDEOS] = {2, 0, 1, 3, 0, 1};
    const kino_thresholds half = {1, {0.5}};
    kino_segments truth[VIDEOS], repeated_truth[3 * VIDEOS], rows = {0}, repeated_rows = {0};
    int copies = 0;
    for (int v = 0; v < VIDEOS; copies += times[v++]) {
        truth[v] = *SEGMENTS({v, v + 5}, {8, 12});
        for (int copy = 0; copy < times[v]; copy++)
            repeated_truth[copies + copy] = truth[v];
        for (int i = 0; i < 8; i++) {
            const double start = kino_random_below(&random, 10);
            kino_segment row = {start, start + 4, kino_random_uniform(&random), .video = v};
            KINO_PUSH(arena, &rows, row);
            for (row.video = copies; row.video < copies + times[v]; row.video++)
                KINO_PUSH(arena, &repeated_rows, row);
        }
    }
    const double plain =
        kino_detection_ap(kino_match_detections(repeated_truth, copies, &repeated_rows, 1, &half, arena), 0, NULL);
    assert_true(plain > 0.1);
    assert_near(kino_detection_ap(kino_match_detections(truth, VIDEOS, &rows, 1, &half, arena), 0, times), plain,
                1e-15);
}

RUN_TESTS(CASE(candidates_join_peaks_and_read_the_packed_map), CASE(lazy_soft_nms_gives_the_plain_bits),
          CASE(soft_nms_matches_the_published_code), CASE(proposals_take_the_best_classes),
          CASE(activitynet_recall_uses_a_share_of_each_list), CASE(thumos_recall_counts_both_end_frames),
          CASE(detection_claims_each_instance_once), CASE(weighing_a_video_equals_repeating_it))
