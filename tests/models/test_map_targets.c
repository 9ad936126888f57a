/* The targets of a boundary map, against their plain form. */
#include "support/support.h"

#include "models/boundary_map/boundary_map.h"

#include <math.h>
#include <string.h>

enum { MOST = 40 };
static float start[MOST], end[MOST], iou[MOST * MOST];

static void label(const kino_segment *segments, size_t count, int length, int durations)
{
    float *const targets[] = {memset(start, 0, sizeof start), memset(end, 0, sizeof end), memset(iou, 0, sizeof iou)};
    const kino_action_window window = {0};
    const kino_item item = {.detail = &window};
    for (size_t i = 0; i < count; i++)
        kino_label_action(&(kino_map_model){.length = length, .durations = durations}, &item, segments[i], targets);
}

static size_t cells_of(int length, int durations)
{
    return kino_map_cells(&(kino_map_model){.length = length, .durations = durations});
}

TEST(a_segment_on_the_grid)
{
    label(&(kino_segment){0.25, .end = 0.75}, 1, 4, 2);
    assert_int_equal(cells_of(4, 2), 7);
    assert_memory_equal(start, ((float[]){1, 1, 0.5F, 0}), 4 * sizeof(float));
    assert_memory_equal(end, ((float[]){0, 0.5F, 1, 1}), 4 * sizeof(float));
    assert_memory_equal(iou, ((float[]){0, 0.5F, 0.5F, 0, 1.0F / 3, 1, 1.0F / 3}), 7 * sizeof(float));
}

static double shared(double a, double b, double c, double d) { return fmax(fmin(b, d) - fmax(a, c), 0); }

static void expect_plain_form(const kino_segment *segments, size_t count, int length, int durations)
{
    const double gap = 1.0 / length;
    for (int t = 0; t < length; t++) {
        const double low = gap * (t - 0.5), high = gap * (t + 1.5);
        double starts = 0, ends = 0;
        for (const kino_segment *at = segments; at < segments + count; at++) {
            starts = fmax(starts, shared(low, high, at->start - 1.5 * gap, at->start + 1.5 * gap) / (high - low));
            ends = fmax(ends, shared(low, high, at->end - 1.5 * gap, at->end + 1.5 * gap) / (high - low));
        }
        assert_true(start[t] == (float)starts && end[t] == (float)ends);
    }
    const float *cell = iou;
    for (int d = 0; d < durations; d++)
        for (int s = 0; s + d < length; s++) {
            const double low = gap * s, high = low + gap * (d + 1);
            double best = 0;
            for (const kino_segment *at = segments; at < segments + count; at++) {
                const double both = shared(low, high, at->start, at->end);
                best = fmax(best, both / (high - low - both + at->end - at->start));
            }
            assert_true(*cell++ == (float)best);
        }
    assert_int_equal(cell - iou, cells_of(length, durations));
}

TEST(visiting_only_near_cells_changes_no_bit)
{
    kino_random random = kino_random_stream(0, "labels", 0);
    for (int trial = 0; trial < 1000; trial++) {
        const int length = 1 + (int)kino_random_below(&random, MOST);
        const int durations = 1 + (int)kino_random_below(&random, (uint32_t)length);
        const size_t count = kino_random_below(&random, 4);
        const double grid = trial % 2 ? 2 * length : 1e9; /* half of the trials lie on half steps, where ties are */
        kino_segment segments[3] = {0};
        for (size_t i = 0; i < count; i++) {
            segments[i].start = round(grid * (1.5 * kino_random_uniform(&random) - 0.4)) / grid;
            segments[i].end = segments[i].start + floor(grid * kino_random_uniform(&random)) / grid;
        }
        label(segments, count, length, durations);
        expect_plain_form(segments, count, length, durations);
    }
}

RUN_TESTS(CASE(a_segment_on_the_grid), CASE(visiting_only_near_cells_changes_no_bit))
