#include "eval/metrics/kts.h"
#include "kino/base.h"
#include "support/support.h"

#include <math.h>

enum { STEPS = 10, WIDTH = 3 };

static kino_change_points segment(const float *features, int steps, int width, kino_kts_settings settings)
{
    kino_change_points found;
    assert_ok(kino_kts(features, steps, width, &settings, arena, &found, &err));
    return found;
}

/* Squared distances from the segments' means. Bit t of `cuts` starts a segment at step t. */
static double plain_scatter(const float *x, unsigned cuts, kino_kts_settings settings)
{
    double scatter = 0;
    for (int start = 0, end = 1; end <= STEPS; end++) {
        if (end < STEPS && !(cuts >> end & 1))
            continue;
        if (end - start < settings.min_length || (settings.max_length && end - start > settings.max_length))
            return INFINITY;
        for (int d = 0; d < WIDTH; d++) {
            double mean = 0;
            for (int t = start; t < end; t++)
                mean += (double)x[t * WIDTH + d] / (end - start);
            for (int t = start; t < end; t++)
                scatter += pow(x[t * WIDTH + d] - mean, 2);
        }
        start = end;
    }
    return scatter;
}

static unsigned cheapest_cuts(const float *x, kino_kts_settings settings)
{
    unsigned best = 0;
    double least = INFINITY;
    for (unsigned cuts = 0; cuts < 1U << STEPS; cuts += 2) {
        const double m = __builtin_popcount(cuts), penalty = m ? m / (2 * STEPS) * (log(STEPS / m) + 1) : 0;
        const double cost = plain_scatter(x, cuts, settings) / STEPS + settings.vmax * penalty;
        if ((settings.fixed ? m == settings.count : m <= settings.count) && cost < least) {
            least = cost;
            best = cuts;
        }
    }
    return best;
}

TEST(the_programme_finds_the_best_of_all_segmentations)
{
    for (int trial = 0; trial < 60; trial++) {
        kino_random random = kino_random_stream(2, "kts", trial);
        float x[STEPS * WIDTH];
        for (int i = 0; i < STEPS * WIDTH; i++)
            x[i] = (float)kino_random_normal(&random);
        const kino_kts_settings settings = {trial % 2, trial % 2 ? 3 : 9, .vmax = trial / 5.0, .min_length = trial % 3,
                                            .max_length = trial % 5 ? 0 : 4};
        const kino_change_points found = segment(x, STEPS, WIDTH, settings);
        unsigned cuts = 0;
        for (int i = 0; i < found.count; i++)
            cuts |= 1U << found.points[i];
        assert_int_equal(cuts, cheapest_cuts(x, settings));
        assert_near(found.scatter, plain_scatter(x, cuts, settings), 1e-12);
    }
}

TEST(the_earliest_point_wins_a_tie)
{
    const kino_change_points found = segment((float[]){1, 1, 1, 1, 1}, 5, 1, (kino_kts_settings){true, .count = 2});
    assert_memory_equal(found.points, ((int[]){1, 2}), 2 * sizeof(int));
}

TEST(unit_rows_leave_only_the_direction)
{
    const float x[] = {1, 0, 90, 0, 80, 0, 0, 85};
    assert_int_equal(segment(x, 4, 2, (kino_kts_settings){true, 1, .unit_rows = true}).scatter, 0);
    assert_true(segment(x, 4, 2, (kino_kts_settings){true, .count = 1}).scatter > 4000);
}

TEST(impossible_settings_are_errors)
{
    const float x[4] = {0};
    kino_change_points found;
    assert_fails(kino_kts(x, 4, 1, &(kino_kts_settings){true, .count = 4}, arena, &found, &err), "cannot cut 4 steps");
    assert_fails(kino_kts(x, 4, 1, &(kino_kts_settings){.count = 2, .max_length = 1}, arena, &found, &err), "up to 2");
    assert_fails(kino_kts(x, KINO_KTS_MAX_STEPS + 1, 0, &(kino_kts_settings){0}, arena, &found, &err), "not 10001");
}

/* Long enough that most starts are dropped. The plain programme tries them all. */
TEST(dropping_starts_changes_no_scatter)
{
    enum { LONG = 150, POINTS = 20 };
    for (int trial = 0; trial < 6; trial++) {
        kino_random random = kino_random_stream(3, "kts", trial);
        float x[LONG], level = 0;
        for (int t = 0; t < LONG; t++) {
            level = kino_random_normal(&random) > 1 ? 3 * (float)kino_random_normal(&random) : level;
            x[t] = level + (float)(trial % 2 * kino_random_normal(&random));
        }
        const kino_kts_settings settings = {true, POINTS, .min_length = 1 + trial % 3,
                                            .max_length = trial < 3 ? LONG : 20};
        double least[POINTS + 2][LONG + 1]; /* by the number of segments, and the steps that they cover */
        for (int k = 0; k <= POINTS + 1; k++)
            for (int end = 0; end <= LONG; end++) {
                least[k][end] = k || end ? INFINITY : 0;
                double sum = 0, squares = 0;
                for (int n = 1; k && n <= KINO_MIN(end, settings.max_length); n++) {
                    sum += x[end - n];
                    squares += (double)x[end - n] * x[end - n];
                    if (n >= settings.min_length)
                        least[k][end] = fmin(least[k][end], least[k - 1][end - n] + squares - sum * sum / n);
                }
            }
        assert_near(segment(x, LONG, 1, settings).scatter, least[POINTS + 1][LONG], 1e-9);
    }
}

RUN_TESTS(CASE(the_programme_finds_the_best_of_all_segmentations), CASE(the_earliest_point_wins_a_tie),
          CASE(unit_rows_leave_only_the_direction), CASE(impossible_settings_are_errors),
          CASE(dropping_starts_changes_no_scatter))
