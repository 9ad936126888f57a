/* Labels stay on their features under a change of time, and a disturbance has the size that was asked for. */
#include "support/support.h"

#include "data/augment.h"

#include <math.h>

enum { STEPS = 100 };

static kino_augment_config defaults(void)
{
    kino_augment_config cfg;
    kino_options_preset(kino_augment_options, false, &cfg, arena);
    return cfg;
}

/* Steps of 2 s. Each one's only feature, and its value on the curve, is the time of its middle. */
static kino_footage clock_with(kino_segment segment, double lead)
{
    float *features = KINO_NEW(arena, float, STEPS);
    double *curve = KINO_NEW(arena, double, STEPS);
    for (int t = 0; t < STEPS; t++)
        curve[t] = features[t] = (float)(2 * (t + (lead ? lead : 0.5)));
    kino_labels *labels = KINO_NEW(arena, kino_labels, 1);
    labels->curve = (kino_curve){curve, STEPS, 1};
    KINO_PUSH(arena, &labels->segments, segment);
    return (kino_footage){{STEPS, 2 * STEPS, 2 * lead, 2, .fps = 1}, lead, features, 1, labels};
}

/* What the clock shows at these seconds of a changed footage. */
static double shown_at(const kino_footage *footage, double seconds)
{
    const double row = kino_position_at(&footage->timeline, seconds) - (footage->lead ? 0 : 0.5);
    return footage->features[5] + (row - 5) * (footage->features[6] - footage->features[5]);
}

TEST(labels_follow_a_stretch_and_a_crop)
{
    kino_augment_config cfg = defaults();
    cfg.rescale = 0.6;
    cfg.crop = 70;
    cfg.min_inside = 1;
    int shortest = STEPS, cropped = 0;
    for (int draw = 0; draw < 200; draw++) {
        kino_random random = kino_random_stream(0, "test", draw);
        kino_footage footage = clock_with((kino_segment){61, 90, .label = 3}, draw % 2 * 2);
        kino_change_time(&cfg, &footage, &random, arena);
        assert_int_equal(footage.labels->segments.count, 1);
        const kino_segment moved = footage.labels->segments.items[0];
        assert_near(shown_at(&footage, moved.start), 61, 0.01);
        assert_near(shown_at(&footage, moved.end), 90, 0.01);
        assert_int_equal(moved.label, 3);
        assert_int_equal(footage.labels->curve.steps, footage.timeline.steps);
        for (int t = 0; t < footage.timeline.steps; t++)
            assert_near(footage.labels->curve.values[t], footage.features[t], 1.001);
        assert_true(footage.timeline.steps <= kino_most_augmented_steps(&cfg, STEPS));
        shortest = KINO_MIN(shortest, footage.timeline.steps);
        cropped += footage.timeline.steps == 70;
    }
    assert_in_range(shortest, 55, 58);
    assert_in_range(cropped, 140, 180);
}

TEST(a_crop_keeps_enough_of_some_segment)
{
    kino_augment_config cfg = defaults();
    cfg.crop = 10;
    double least = INFINITY;
    for (int draw = 0; draw < 100; draw++) {
        kino_random random = kino_random_stream(0, "test", draw);
        kino_footage part = clock_with((kino_segment){100, .end = 116}, 0);
        kino_change_time(&cfg, &part, &random, arena);
        const kino_segment kept = part.labels->segments.items[0];
        assert_true(kept.start >= 0 && kept.end <= 20);
        least = fmin(least, kept.end - kept.start);
    }
    assert_near(least, 8, 1e-9);

    kino_random random = kino_random_stream(0, "test", 0);
    kino_footage too_long = clock_with((kino_segment){100, .end = 190}, 0);
    kino_change_time(&cfg, &too_long, &random, arena);
    assert_near(too_long.features[0], 101, 0);
    assert_near(too_long.labels->segments.items[0].end, 20, 1e-9);
}

TEST(noise_and_offsets_are_in_deviations_and_a_blend_is_a_share)
{
    enum { ROWS = 50, DRAWS = 400 };
    const kino_noise_source source = kino_new_noise_source(1, (const float[]){1, 10}, 2, arena);
    const kino_footage zeros = {.timeline.steps = ROWS, .features = KINO_NEW(arena, float, 2L * ROWS), .width = 2};
    const kino_footage ones = {.timeline.steps = 1, .features = (const float[]){1, 1}, .width = 2};
    const kino_augment_config noisy = {.noise = 0.8, .offset = 0.6}, blending = {.blend = 0.4};
    kino_random random = kino_random_stream(0, "test", 0);
    double variance = 0, shared = 0, share = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        const float *x = kino_disturb(&noisy, &source, &zeros, NULL, &random, arena);
        for (size_t row = 0; row < ROWS; row++) {
            variance += pow(x[2 * row + 1], 2) / (ROWS * DRAWS);
            shared += x[2 * row] * x[2 * ((row + 1) % ROWS)] / (ROWS * DRAWS);
        }
        share += kino_disturb(&blending, &source, &zeros, &ones, &random, arena)[2 * ROWS - 1] / DRAWS;
    }
    assert_near(variance, 100, 8);
    assert_near(shared, 0.36, 0.08);
    assert_near(share, 0.2, 0.02);
}

RUN_TESTS(CASE(labels_follow_a_stretch_and_a_crop), CASE(a_crop_keeps_enough_of_some_segment),
          CASE(noise_and_offsets_are_in_deviations_and_a_blend_is_a_share))
