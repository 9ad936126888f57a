/* What is written is read back by the ffmpeg command. */
#include "data/video/clips.h"
#include "support/videos.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In each odd second the picture is white and a tone sounds; in the others it is black and silent. */
#define BLINKS "-f lavfi -i 'color=s=64x48:r=10:d=8,geq=16+219*mod(floor(T+0.01)\\,2):128:128'"
#define BEEPS(from) "-f lavfi -i 'aevalsrc=0.5*sin(6283*t)*mod(floor(t+" #from ")\\,2):s=44100:d=7'"

static const char *cut(const char *video, kino_spans spans)
{
    const char *path = scratch_path("out: 100%d.mp4");
    kino_clip_writer *clip = kino_new_clip(path, spans, arena);
    const kino_frame_sampler sampler = kino_clip_sampler(clip);
    assert_ok(kino_scan_video(video, &(kino_scan){&sampler, 1, .quiet = true}, arena, &(kino_scanned){0}, &err));
    assert_ok(kino_finish_clip(clip, &err));
    return path;
}
#define SPANS(...) \
    (kino_spans) { (kino_span[]){__VA_ARGS__}, KINO_COUNT(((kino_span[]){__VA_ARGS__})), 0 }

static kino_bytes decoded(const char *path, const char *how)
{
    kino_bytes raw;
    assert_ok(kino_read_file(scratch_video("raw", "-i 'file:%s' %s", path, how), arena, &raw, &err));
    return raw;
}

/* `expected` has a character for each tenth of a second: '#' for white with a tone. Sound may be 5 ms off. */
static void assert_plays(const char *path, const char *expected)
{
    const kino_bytes pictures = decoded(path, "-vf fps=10,scale=1:1 -pix_fmt gray -f rawvideo");
    const kino_bytes sound = decoded(path, "-ac 1 -ar 8000 -f f32le");
    assert_int_equal(pictures.size, strlen(expected));
    assert_near((double)sound.size / sizeof(float) / 800, (double)strlen(expected), 0.25);
    for (size_t tenth = 0; expected[tenth]; tenth++) {
        assert_int_equal((uint8_t)pictures.data[tenth] > 128, expected[tenth] == '#');
        for (size_t at = 40; at < 800; at += 704) {
            float samples[16], loudest = 0;
            memcpy(samples, sound.data + (tenth * 800 + at) * sizeof(float), sizeof samples);
            for (int i = 0; i < 16; i++)
                loudest = fmaxf(loudest, fabsf(samples[i]));
            if ((loudest > 0.2) != (expected[tenth] == '#'))
                fail_msg("the sound at %.3f s reaches %g", (double)(tenth * 800 + at) / 8000, loudest);
        }
    }
}

TEST(spans_play_in_order_with_their_sound)
{
    const char *video = scratch_video("a.mp4", BLINKS " " BEEPS(0));
    assert_plays(cut(video, SPANS({4.8, 5.3}, {0.7, 1.2}, {1.1, 1.4}, {2.5, 2.7}, {3.9, 4.1})), "...####..#...###");
}

TEST(sound_that_starts_late_in_a_stream_that_starts_late_keeps_its_place)
{
    const char *video = scratch_video("a.ts", BLINKS " -itsoffset 0.5 " BEEPS(0.5) " -c:v libx264 -c:a aac -ac 6");
    assert_plays(cut(video, SPANS({0, 1.2}, {5.8, 6.1})), "..........####.");
}

/* Each part's sound is a second shorter than its pictures. */
TEST(sound_stays_in_step_where_recordings_were_joined)
{
    scratch_video("a.ts", BLINKS " " BEEPS(0) " -c:v libx264 -c:a aac");
    assert_int_equal(run("cd '%s' && cat a.ts a.ts a.ts >joined.ts", scratch_path(".")).status, 0);
    assert_plays(cut(scratch_path("joined.ts"), SPANS({8.8, 9.2}, {17.8, 18.1})), "..####.");
}

TEST(a_gap_in_the_pictures_keeps_the_sound_in_step)
{
    const char *video = scratch_video(
        "a.mkv", BLINKS " " BEEPS(0) " -vf 'select=not(mod(n\\,10))+eq(n\\,13)' -vsync vfr -c:a pcm_s16le");
    assert_plays(cut(video, SPANS({1.5, 2.2}, {2.8, 3.6})), "#####....######");
}

static const char *probed(const char *path)
{
    return run("ffprobe -v error -show_entries stream=codec_type,width,height,sample_aspect_ratio,color_space,duration"
               ":stream_side_data=rotation -of csv=p=0 'file:%s'",
               path)
        .out;
}

static void assert_colour(const char *rgb, const int expected[3], int tolerance)
{
    for (int channel = 0; channel < 3; channel++)
        assert_near((uint8_t)rgb[channel], expected[channel], tolerance);
}

/* Stored 65 x 49, full range and BT.709, with its left half coloured; upright, that is the lower half. */
static const char *awkward_video(void)
{
    scratch_video("stored.mp4",
                  "-f lavfi -i color=0x202020:s=64x48:r=10:d=1,format=rgb24,drawbox=0:0:32:48:0xc83c28:fill "
                  "-vf scale=65:49:out_color_matrix=bt709:out_range=pc,setsar=2 -colorspace bt709 "
                  "-color_range pc -pix_fmt yuvj444p -qp 1");
    const bool has_option = run("ffmpeg -h full 2>&1 | grep -q display_rotation").status == 0;
    return scratch_video("turned.mp4", has_option ? "-display_rotation 90 -i stored.mp4 -c copy"
                                                  : "-i stored.mp4 -c copy -metadata:s:v rotate=90");
}

TEST(a_clip_is_upright_and_keeps_its_colours_and_its_shape)
{
    const char *path = cut(awkward_video(), SPANS({0.25, 0.6}));
    assert_string_equal(probed(path), "video,48,64,1:2,bt709,0.350000\n");
    const kino_bytes frame = decoded(path, "-frames:v 1 -pix_fmt rgb24 -f rawvideo");
    assert_colour(frame.data + 3L * (8 * 48 + 24), (int[]){32, 32, 32}, 4);
    assert_colour(frame.data + 3L * (56 * 48 + 24), (int[]){200, 60, 40}, 4);
}

TEST(a_thumbnail_is_an_upright_jpeg)
{
    kino_frame frame;
    assert_ok(kino_next_frame(kino_video_open(awkward_video(), arena, &err), &frame, &err));
    const char *url = kino_thumbnail(&frame, 32, 32, arena, &err);
    assert_contains(url, "data:image/jpeg;base64,");
    const char *jpeg = scratch_path("a.jpg");
    assert_int_equal(run("base64 -d '%s' >'%s'", scratch_file("text", strchr(url, ',') + 1), jpeg).status, 0);
    const kino_bytes picture = decoded(jpeg, "-pix_fmt rgb24 -f rawvideo");
    assert_int_equal(picture.size, 24 * 32 * 3);
    assert_colour(picture.data + 3L * (28 * 24 + 12), (int[]){200, 60, 40}, 6);
}

TEST(an_unfinished_clip_leaves_no_file)
{
    const char *video = scratch_video("a.mp4", BLINKS), *path = scratch_path("out/a.mp4");
    assert_null(kino_new_clip(path, SPANS({1, 1}), arena));
    kino_arena own = {0};
    kino_frame_sampler sampler = kino_clip_sampler(kino_new_clip(path, SPANS({7, 9}), &own));
    const kino_scan scan = {.samplers = &sampler, .sampler_count = 1};
    assert_fails(kino_scan_video(video, &scan, arena, &(kino_scanned){0}, &err), "out/a.mp4: cannot be written");
    assert_ok(kino_make_folder(scratch_path("out"), &err));
    sampler = kino_clip_sampler(kino_new_clip(path, SPANS({7, 9}), &own));
    assert_ok(kino_scan_video(video, &scan, arena, &(kino_scanned){0}, &err));
    kino_arena_free(&own);
    assert_string_equal(run("ls '%s'", scratch_path("out")).out, "");
}

RUN_TESTS(CASE(spans_play_in_order_with_their_sound),
          CASE(sound_that_starts_late_in_a_stream_that_starts_late_keeps_its_place),
          CASE(sound_stays_in_step_where_recordings_were_joined), CASE(a_gap_in_the_pictures_keeps_the_sound_in_step),
          CASE(a_clip_is_upright_and_keeps_its_colours_and_its_shape), CASE(a_thumbnail_is_an_upright_jpeg),
          CASE(an_unfinished_clip_leaves_no_file))
