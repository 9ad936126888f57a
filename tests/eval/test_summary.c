#include "eval/metrics/summary_protocol.h"
#include "kino/base.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

static kino_summary summary_of(const char *marks)
{
    double *values = KINO_NEW(arena, double, strlen(marks));
    for (size_t i = 0; marks[i]; i++)
        values[i] = marks[i] == '#';
    return kino_summary_of_marks(values, (int)strlen(marks), arena);
}

static unsigned shots_of(kino_summary summary, const kino_summary_timeline *timeline)
{
    unsigned shots = 0;
    for (size_t i = 0; i < summary.count; i++)
        for (int s = 0; s < timeline->shots; s++)
            shots |= (unsigned)(summary.items[i].start == timeline->bounds[s]) << s;
    return shots;
}

/* Of equally valuable choices, the least as a binary number has the earliest shots. */
TEST(the_knapsack_finds_the_earliest_best_choice)
{
    enum { SHOTS = 10 };
    for (int trial = 0; trial < 200; trial++) {
        kino_random random = kino_random_stream(3, "knapsack", trial);
        int bounds[SHOTS + 1] = {0};
        double values[SHOTS], best = 0;
        for (int s = 0; s < SHOTS; s++) {
            bounds[s + 1] = bounds[s] + 1 + (int)kino_random_below(&random, 100);
            values[s] = kino_random_below(&random, 5) - 1.0;
        }
        const double budget = (1 + trial % 10) / 10.0;
        unsigned expected = 0;
        for (unsigned choice = 0; choice < 1U << SHOTS; choice++) {
            double value = 0, length = 0;
            for (int s = 0; s < SHOTS; s++) {
                value += (choice >> s & 1) * values[s];
                length += (choice >> s & 1) * (bounds[s + 1] - bounds[s]);
            }
            if (length <= floor(budget * bounds[SHOTS]) && value > best) {
                best = value;
                expected = choice;
            }
        }
        const kino_summary_timeline timeline = {bounds[SHOTS], .shots = SHOTS, .bounds = bounds};
        assert_int_equal(shots_of(kino_choose_shots(&timeline, values, KINO_KNAPSACK_FLOAT, budget, arena), &timeline),
                         expected);
    }
}

TEST(the_milli_knapsack_loses_small_differences_and_adds_shot_zero)
{
    const int bounds[] = {0, 1, 5, 9, 20};
    const kino_summary_timeline timeline = {20, .shots = 4, .bounds = bounds};
    const double values[] = {0, 0.5001, 0.5009, 1};
    assert_int_equal(shots_of(kino_choose_shots(&timeline, values, KINO_KNAPSACK_FLOAT, 0.25, arena), &timeline), 4);
    assert_int_equal(shots_of(kino_choose_shots(&timeline, values, KINO_KNAPSACK_MILLI, 0.25, arena), &timeline),
                     1 + 2);
}

TEST(frames_before_the_first_pick_score_zero)
{
    const kino_summary_timeline timeline = {6, 2, .picks = (int[]){1, 3}};
    assert_memory_equal(kino_frame_scores(&timeline, (float[]){5, 7}, arena), ((float[]){0, 5, 5, 7, 7, 7}),
                        6 * sizeof(float));
}

/* NumPy's float32 mean of copies of 0.1 depends on their number; that of 347 is above that of 140. */
TEST(shot_means_round_as_numpy_does)
{
    const int bounds[] = {0, 140, 140 + 347};
    const kino_summary_timeline timeline = {bounds[2], 1, 2, (int[]){0}, bounds};
    assert_int_equal(shots_of(kino_summarize(&timeline, (float[]){0.1f}, KINO_KNAPSACK_FLOAT, 0.9, arena), &timeline),
                     2);
}

TEST(f_is_the_best_or_the_mean_over_annotators_of_a_cropped_summary)
{
    const kino_summary annotators[] = {summary_of("##....#."), summary_of(".#.##..."), summary_of("........")};
    const kino_summary summary = summary_of(".####...###");
    const kino_f_score best = kino_summary_f_score(&summary, annotators, 3, 8, KINO_BEST_ANNOTATOR);
    assert_near(best.f, 6.0 / 7, 1e-15);
    assert_near(best.precision, 0.75, 0);
    assert_near(best.recall, 1, 0);
    assert_near(kino_summary_f_score(&summary, annotators, 3, 8, KINO_MEAN_ANNOTATOR).f, 8.0 / 21, 1e-15);
    assert_near(kino_summary_f_score(&annotators[2], annotators, 3, 8, KINO_BEST_ANNOTATOR).f, 0, 0);
}

TEST(baselines_of_a_small_video)
{
    const kino_summary summaries[] = {summary_of("##...."), summary_of("##...."), summary_of("....##")};
    const kino_summary_truth truth = {{6, 3, 3, (int[]){0, 2, 4}, (int[]){0, 2, 4, 6}},
                                      .annotators = 3,
                                      .annotated_frames = 6,
                                      .summaries = summaries,
                                      .importance = (float[]){0, 0, 1}};
    const kino_summary_protocol protocol = {KINO_KNAPSACK_FLOAT, 0.34, KINO_BEST_ANNOTATOR};
    const kino_f_baselines got = kino_summary_baselines(&truth, &protocol, 4000, 1);
    assert_near(got.random, 2.0 / 3, 0.03); /* four standard errors */
    assert_near(got.constant, 1, 0);
    assert_near(got.human, 2.0 / 3, 1e-15);
    assert_near(got.human_pairs, 1.0 / 3, 1e-15);
    assert_near(got.importance, 1, 0);
}

RUN_TESTS(CASE(the_knapsack_finds_the_earliest_best_choice),
          CASE(the_milli_knapsack_loses_small_differences_and_adds_shot_zero),
          CASE(frames_before_the_first_pick_score_zero), CASE(shot_means_round_as_numpy_does),
          CASE(f_is_the_best_or_the_mean_over_annotators_of_a_cropped_summary), CASE(baselines_of_a_small_video))
