/* A video's timeline, from its own facts, the options and the times that its features record. */
#include "data/features/extracted.h"
#include "data/formats/h5_stored.h"
#include "kino/annotations.h"
#include "support/support.h"

enum { STEPS = 20 };

static kino_timeline timeline_of(kino_video video, kino_step_rate rate)
{
    video.features.count = STEPS;
    assert_ok(kino_time_video(&video, rate, &err));
    return video.timeline;
}

static double step_of(kino_timeline line) { return kino_seconds_at(&line, 1) - kino_seconds_at(&line, 0); }

TEST(positions_and_seconds_are_inverse)
{
    const kino_timeline line = timeline_of((kino_video){.fps = 25}, (kino_step_rate){3, .frames_per_step = 5});
    assert_near(kino_seconds_at(&line, 0), 0.12, 1e-15);
    assert_near(kino_seconds_at(&line, 2.5), 0.62, 1e-15);
    assert_near(kino_position_at(&line, 0.62), 2.5, 1e-14);
    assert_near(line.duration, 4.12, 1e-14);
}

TEST(a_videos_own_rate_comes_before_the_options_and_those_before_its_duration)
{
    const kino_step_rate four = {.fps = 4}, fallback = {.fps = 4, .is_fallback = true};
    assert_near(step_of(timeline_of((kino_video){.duration = 40, .fps = 2}, four)), 0.5, 0);
    assert_near(step_of(timeline_of((kino_video){.duration = 40}, four)), 0.25, 0);
    assert_near(step_of(timeline_of((kino_video){.duration = 40}, (kino_step_rate){0})), 2, 0);
    assert_near(step_of(timeline_of((kino_video){.duration = 40}, fallback)), 2, 0);
    assert_near(timeline_of((kino_video){0}, fallback).duration, 5, 0);
    assert_near(step_of(timeline_of((kino_video){.duration = 40, .fps = 2}, (kino_step_rate){.is_resampled = true})), 2,
                0);
}

TEST(only_an_unlabelled_video_may_have_no_times)
{
    assert_true(timeline_of((kino_video){.split = KINO_UNLABELLED}, (kino_step_rate){0}).is_nominal);
    kino_video video = {"a", .split = KINO_TEST, .features.count = STEPS};
    assert_fails(kino_time_video(&video, (kino_step_rate){.key = "data.rate"}, &err),
                 "a: has no duration or rate, and its features do not record their times; give data.rate");
}

/* The video "a", of 10 s, as `kino extract` writes it. */
static void write_timed_features(void)
{
    float numbers[STEPS], seconds[STEPS];
    for (int t = 0; t < STEPS; t++) {
        numbers[t] = (float)t;
        seconds[t] = numbers[t] / 2;
    }
    const kino_named_array arrays[] = {
        {"a/features", {2, {STEPS, 1}, .floats = numbers}},     {"a/" KINO_TIMES_KEY, {1, {STEPS}, .floats = seconds}},
        {"a/" KINO_PICKS_KEY, {1, {STEPS}, .floats = numbers}}, {"a/" KINO_FRAMES_KEY, {.floats = (float[]){STEPS}}},
        {"a/" KINO_DURATION_KEY, {.floats = (float[]){10}}},
    };
    assert_ok(kino_h5_write(scratch_path("f.h5"), arrays, KINO_COUNT(arrays), &err));
    KINO_SCOPED_ARENA(writing);
    kino_h5_writer *file = kino_h5_revise(scratch_path("f.h5"), &writing, &err);
    assert_ok(file && kino_h5_put_attribute(file, "/", KINO_FORMAT_ATTRIBUTE, KINO_EXTRACTED_FORMAT, &err));
    assert_ok(kino_h5_put_attribute(file, "a", KINO_SOURCE_ATTRIBUTE, "0", &err));
    assert_ok(kino_h5_put_attribute(file, "/", KINO_RECIPE_ATTRIBUTE, "googlenet", &err) && kino_h5_commit(file, &err));
}

static kino_annotations all;

/* "b" has no role, and so needs no features. */
static bool attaches(kino_step_rate rate)
{
    all = (kino_annotations){.arena = arena};
    kino_add_video(&all, "b");
    kino_add_video(&all, "a")->role = KINO_TEST;
    const kino_feature_config config = {scratch_path(""), .streams = {(const char *[]){"f.h5"}, 1, 1}};
    rate.key = "data.rate";
    return kino_attach_features(&all, &config, rate, &err);
}

TEST(recorded_times_give_the_rate_and_refute_a_wrong_one)
{
    write_timed_features();
    assert_ok(attaches((kino_step_rate){.fps = 30, .is_fallback = true}));
    assert_true(!all.videos.items[0].timeline.steps && all.videos.items[1].features.count == STEPS);
    assert_near(step_of(all.videos.items[1].timeline), 0.5, 0);
    assert_fails(attaches((kino_step_rate){.fps = 4}), "a lasts 10 s, but its 20 steps of features cover 5 s");
    assert_ok(attaches((kino_step_rate){.fps = 2.2}));
    assert_fails(attaches((kino_step_rate){.fps = 2.2, .is_exact = true}), "data.rate makes a step last 0.454545 s");
}

RUN_TESTS(CASE(positions_and_seconds_are_inverse),
          CASE(a_videos_own_rate_comes_before_the_options_and_those_before_its_duration),
          CASE(only_an_unlabelled_video_may_have_no_times), CASE(recorded_times_give_the_rate_and_refute_a_wrong_one))
