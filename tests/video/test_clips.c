/* Real footage, against PySceneDetect and the ffmpeg command. */
#include "data/video/scan.h"
#include "support/report.h"
#include "support/videos.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool note_index(void *list, const kino_frame *frame, kino_error *error __attribute__((unused)))
{
    KINO_PUSH(arena, (kino_numbers *)list, frame->index);
    return true;
}

static bool note_time(void *list, const kino_frame *frame, kino_error *error __attribute__((unused)))
{
    KINO_PUSH(arena, (kino_numbers *)list, frame->time);
    return true;
}

/* means [4, 3] */
static bool note_quadrants(void *means, const kino_frame *frame, kino_error *error)
{
    kino_image image;
    if (!kino_frame_image(frame, &image, error))
        return false;
    const int left = image.width / 2, top = image.height / 2;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            const double area = (x < left ? left : image.width - left) * (y < top ? top : image.height - top);
            for (int channel = 0; channel < 3; channel++)
                ((double *)means)[6 * (y >= top) + 3 * (x >= left) + channel] +=
                    kino_pixel_at(image, x, y)[channel] / area;
        }
    return true;
}

static void assert_list(const char *what, kino_numbers got, const cJSON *expected, double tolerance)
{
    if ((int)got.count != cJSON_GetArraySize(expected))
        fail_msg("%s: %zu values, not %d", what, got.count, cJSON_GetArraySize(expected));
    const cJSON *value = expected->child;
    for (size_t i = 0; i < got.count; i++, value = value->next)
        if (!(fabs(got.items[i] - value->valuedouble) <= tolerance))
            fail_msg("%s: value %zu is %.6f, not %.6f", what, i, got.items[i], value->valuedouble);
}

static void assert_cuts(const cJSON *clip, const char *kind, kino_shot_settings settings, double rate,
                        kino_numbers scores)
{
    kino_cutter *cutter = kino_new_cutter(&settings, rate, arena);
    kino_numbers cuts = {0};
    kino_cut cut;
    for (size_t i = 0; i < scores.count; i++)
        if (kino_find_cut(cutter, scores.items[i], 0, &cut))
            KINO_PUSH(arena, &cuts, cut.frame);
    const char *place = kino_format(arena, "cuts/%s", kind);
    assert_list(kino_format(arena, "%s: %s", clip->string, place), cuts, item_at(clip, place), 0);
}

static void check_clip(const cJSON *clip, const cJSON *expected_scores)
{
    const char *name = clip->string;
    kino_numbers scores = {0}, samples = {0}, times = {0};
    double quadrants[4][3] = {0};
    const kino_frame_sampler samplers[] = {
        {KINO_BY_TIME, .rate = 0.5, .take = note_index, .context = &samples},
        {KINO_EVERY_NTH, .step = 1, .take = note_time, .context = &times},
        {KINO_EVERY_NTH, .step = 1 << 30, .take = note_quadrants, .context = quadrants},
    };
    kino_shot_settings settings;
    kino_options_preset(kino_shot_options, false, &settings, arena);
    const kino_scan scan = {samplers, KINO_COUNT(samplers), &settings, &scores, .quiet = true};
    kino_scanned found;
    assert_ok(
        kino_scan_video(shared_path(kino_format(arena, "data/video/clips/%s", name)), &scan, arena, &found, &err));

    assert_int_equal(found.facts.width, figure_at(clip, "width"));
    assert_int_equal(found.facts.height, figure_at(clip, "height"));
    assert_int_equal(found.facts.frames, figure_at(clip, "frames"));
    assert_near(found.facts.duration, figure_at(clip, "duration"), 0.002);
    assert_true(found.facts.promised - found.facts.duration < 1);
    assert_list(name, samples, item_at(clip, "samples_every_2s"), 0);
    for (int i = 0; i < 4; i++)
        assert_list(name, (kino_numbers){quadrants[i], 3, 3},
                    cJSON_GetArrayItem(item_at(clip, "first_frame_quadrant_rgb"), i), 2);
    kino_numbers cut_times = {0};
    for (size_t i = 0; i < found.cuts.count; i++) {
        KINO_PUSH(arena, &cut_times, found.cuts.items[i].time);
        assert_near(found.cuts.items[i].time, times.items[found.cuts.items[i].frame], 0);
    }
    assert_list(name, cut_times, item_at(clip, "content_cut_times"), 0.002);
    /* OpenCV converts frames of an odd height or of 10 bits in another way. */
    assert_list(name, scores, item_at(expected_scores, name),
                found.facts.height % 2 || strstr(name, "hevc10") ? 0.4 : 1e-6);
    assert_cuts(clip, "content", settings, found.facts.rate, scores);
    settings.flashes = KINO_SUPPRESS_FLASHES;
    assert_cuts(clip, "content_suppress", settings, found.facts.rate, scores);
    settings.detector = KINO_ADAPTIVE_DETECTOR;
    assert_cuts(clip, "adaptive", settings, found.facts.rate, scores);
    settings.min_seconds = 0.6;
    assert_cuts(clip, "command_line", settings, found.facts.rate, scores);
}

TEST(real_clips_give_the_reference_frames_times_colours_scores_and_cuts)
{
    require_video();
    kino_json expected, scores;
    assert_ok(kino_json_read(shared_path("data/video/expected.json"), arena, &expected, &err));
    assert_ok(kino_json_read(shared_path("data/video/content_scores.json.gz"), arena, &scores, &err));
    const cJSON *clips = item_at(expected.root, "clips");
    assert_int_equal(cJSON_GetArraySize(clips), 29);
    for (const cJSON *clip = clips->child; clip; clip = clip->next)
        check_clip(clip, scores.root);
}

RUN_TESTS(CASE(real_clips_give_the_reference_frames_times_colours_scores_and_cuts))
