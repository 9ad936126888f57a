/* Shot detection, and `kino shots`. */
#include "data/video/shots.h"
#include "support/report.h"
#include "support/videos.h"

#include <string.h>

/* One character a frame: '#' changes by 50, '+' by 20, and '.' by 1. The result has '|' at each cut. */
static const char *cuts_in(const char *frames, kino_shot_settings settings)
{
    char *marks = memset(kino_format(arena, "%s", frames), '.', strlen(frames));
    kino_cutter *cutter = kino_new_cutter(&settings, 10, arena);
    kino_cut cut;
    for (int i = 0; frames[i]; i++)
        if (kino_find_cut(cutter, 1 + 49 * (frames[i] == '#') + 19 * (frames[i] == '+'), i / 10.0, &cut)) {
            assert_near(cut.time, cut.frame / 10.0, 0);
            marks[cut.frame] = '|';
        }
    return marks;
}

TEST(flashes_merge_or_are_suppressed)
{
    kino_shot_settings settings = {.threshold = 27, .min_length = 3};
    assert_string_equal(cuts_in(".#..#.#.#.#....#+..", settings), "....|.....|....|...");
    assert_string_equal(cuts_in("...##.....#....", settings), "...|......|....");
    assert_string_equal(cuts_in("...##.....#..", settings), "...|........."); /* the video ends while merging */
    settings.flashes = KINO_SUPPRESS_FLASHES;
    assert_string_equal(cuts_in(".#..#.#.#.#....#+..", settings), "....|...|......|...");
    settings = (kino_shot_settings){.threshold = 20};
    assert_string_equal(cuts_in(".#+.#", settings), ".||.|");
}

TEST(the_adaptive_detector_ignores_steady_motion)
{
    kino_shot_settings settings = {KINO_ADAPTIVE_DETECTOR, .min_length = 5, .ratio = 3, .floor = 15, .window = 2};
    assert_string_equal(cuts_in("...+..+....#####....+.", settings), "...|..|...............");
    settings.min_seconds = 0.6;
    assert_string_equal(cuts_in("...+..+....#####....+.", settings), "......|...............");
}

TEST(scores_from_planes_are_those_from_whole_frames)
{
    static const char *const names[] = {"a.mkv", "b.mkv", "c.mkv", "d.mkv"};
    scratch_video("d.mkv", "-f lavfi -i testsrc=s=330x70:d=0.12,noise=alls=30:allf=t -pix_fmt yuv420p a.mkv "
                           "-pix_fmt yuvj420p -colorspace bt709 b.mkv -pix_fmt yuv420p -colorspace bt2020nc c.mkv "
                           "-pix_fmt yuvj444p");
#ifndef __x86_64__
    skip_on_this_machine(); /* swscale rounds otherwise */
#endif
    for (size_t i = 0; i < KINO_COUNT(names); i++) {
        kino_video_reader *video = kino_video_open(scratch_path(names[i]), arena, &err);
        kino_change_meter *quick = kino_new_change_meter(KINO_SHRINK_BILINEAR, 330, 70, arena);
        kino_change_meter *plain = kino_new_change_meter(KINO_SHRINK_BILINEAR, 330, 70, arena);
        for (int index = 0; index < 3; index++) {
            kino_frame frame;
            kino_image image;
            double score;
            assert_ok(kino_next_frame(video, &frame, &err) && kino_frame_image(&frame, &image, &err) &&
                      kino_measure_frame(quick, &frame, &score, &err));
            assert_near(score, kino_measure_change(plain, NULL, image), 0);
            assert_true(index == 0 || score > 1);
        }
    }
}

/* A change of 28.7 at frame 20, and a larger one at frame 40. */
TEST(the_command_gives_frames_seconds_and_the_older_settings)
{
    const char *path = scratch_video("a.mp4", "-f lavfi -i 'color=s=64x48:r=10:d=6,"
                                              "geq=16+74*gte(N\\,20)+140*gte(N\\,40):128:128' -qp 1");
    const cJSON *found = json_of(run("kino shots '%s' --json --scores", path));
    assert_string_equal(kino_json_text(item_at(found, "cuts"), false, arena), "[20,40]");
    assert_near(figure_at(found, "width"), 64, 0);
    assert_near(figure_at(found, "height"), 48, 0);
    assert_near(figure_at(found, "frames"), 60, 0);
    assert_near(figure_at(found, "duration"), 6, 1e-9);
    assert_near(figure_at(found, "cut_times/1"), 4, 1e-9);
    assert_near(figure_at(found, "shots/2/end"), 6, 1e-9);
    assert_near(figure_at(found, "scores/20"), 28.7, 0.4);
    assert_contains(run("kino shots '%s' protocol=published", path).out, "cuts: [40]");
    assert_contains(run("kino shots '%s' threshold=28 protocol=published", path).out, "cuts: [20, 40]");
    assert_contains(run("kino shots '%s' --detector adaptive floor=30", path).out, "detector: adaptive\ncuts: [40]");
    assert_int_equal(run("kino shots '%s' --detector other", path).status, 2);
    assert_int_equal(run("kino shots").status, 2);

    scratch_file("0.mp4", "no video");
    const outcome batch = run("kino shots '%s' '%s' --json --scores", scratch_path("."), path);
    assert_int_equal(batch.status, 1);
    const cJSON *all = json_of((outcome){0, batch.out, ""});
    assert_true(cJSON_Compare(item_at(all, "videos/1"), found, true));
    assert_contains(item_at(all, "failed/0/error")->valuestring, "0.mp4: is not a video");
    assert_refused(run("kino shots absent.mp4 --json"), "absent.mp4: No such file");
}

RUN_TESTS(CASE(flashes_merge_or_are_suppressed), CASE(the_adaptive_detector_ignores_steady_motion),
          CASE(scores_from_planes_are_those_from_whole_frames),
          CASE(the_command_gives_frames_seconds_and_the_older_settings))
