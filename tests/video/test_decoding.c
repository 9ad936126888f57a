/* Awkward but ordinary files, made here with the ffmpeg command. */
#include "data/video/scan.h"
#include "support/report.h"
#include "support/videos.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 64 x 48 at 10 frames a second. Frame n is a grey of luma 16 + 4 n. */
#define RAMP(seconds) "-f lavfi -i 'color=s=64x48:r=10:d=" #seconds ",geq=16+4*N:128:128'"
/* Red at the top left and green at the top right, over blue. */
#define FLAG "-f lavfi -i 'color=blue:s=64x48:d=0.08,drawbox=0:0:32:24:red:fill,drawbox=32:0:32:24:lime:fill'"

typedef struct {
    int index, shown; /* the second is the ramp's frame, by its grey */
    double time;
    uint8_t corners[2][3]; /* near the top left and the top right */
} seen;

typedef struct {
    KINO_LIST(seen) frames;
    kino_video_facts facts;
} watched;

static bool note_frame(void *context, const kino_frame *frame, kino_error *error)
{
    kino_image image;
    if (!kino_frame_image(frame, &image, error))
        return false;
    const uint8_t *left = kino_pixel_at(image, image.width / 8, image.height / 8);
    seen one = {frame->index, (int)(left[1] * 219 / 255.0 / 4 + 0.5), .time = frame->time};
    memcpy(one.corners[0], left, 3);
    memcpy(one.corners[1], kino_pixel_at(image, image.width * 7 / 8, image.height / 8), 3);
    KINO_PUSH(arena, &((watched *)context)->frames, one);
    return true;
}

static watched sample(const char *path, kino_frame_sampler sampler)
{
    watched all = {0};
    sampler.take = note_frame;
    sampler.context = &all;
    kino_scanned found;
    assert_ok(kino_scan_video(path, &(kino_scan){&sampler, 1, .quiet = true}, arena, &found, &err));
    all.facts = found.facts;
    return all;
}

static watched watch(const char *path) { return sample(path, (kino_frame_sampler){KINO_EVERY_NTH, .step = 1}); }

static void assert_ramp(const char *path, int first, int frames)
{
    const watched all = watch(path);
    assert_int_equal(all.facts.frames, frames);
    assert_near(all.facts.duration, frames / 10.0, 2e-3);
    assert_int_equal(all.facts.errors, 0);
    assert_true(all.facts.promised < all.facts.duration + 1);
    for (int i = 0; i < frames; i++) {
        assert_near(all.frames.items[i].shown, first + i, 0);
        assert_near(all.frames.items[i].time, i / 10.0, 2e-3);
    }
}

static const char *indices_of(watched all)
{
    const char *text = "";
    for (size_t i = 0; i < all.frames.count; i++)
        text = kino_format(arena, "%s%s%d", text, i ? " " : "", all.frames.items[i].index);
    return text;
}

static const char *refusal(const char *path)
{
    assert_null(kino_video_open(path, arena, &err));
    assert_contains(err.message, path);
    return err.message;
}

TEST(every_container_gives_the_same_frames_and_times)
{
    assert_ramp(scratch_video("a.mp4", RAMP(3) " -qp 1 -bf 2 -g 15"), 0, 30);
    assert_ramp(scratch_video("a.ts", "-i a.mp4 -c copy b.h264 -c copy b.mkv -c copy b.flv -c copy"), 0, 30);
    assert_ramp(scratch_path("b.h264"), 0, 30); /* no timestamps */
    assert_ramp(scratch_path("b.mkv"), 0, 30);
    assert_ramp(scratch_path("b.flv"), 0, 30);
    assert_ramp(scratch_video("a.gif", "-i a.mp4 -pix_fmt gray"), 0, 30);
    assert_ramp(scratch_video("one.mp4", "-i a.mp4 -frames:v 1"), 0, 1);
    assert_ramp(scratch_video("trimmed.mp4", "-ss 0.7 -i a.mp4 -c copy"), 7, 23); /* an edit list hides 7 */
    assert_ramp(scratch_video("long sound.mkv", "-i a.mp4 -f lavfi -i sine=d=6 -c:v copy -c:a pcm_s16le"), 0, 30);
}

TEST(names_are_only_names)
{
    scratch_video("plain.mp4", RAMP(1) " -qp 1");
    char *before = getcwd(NULL, 0);
    kino_defer(arena, free, before);
    assert_int_equal(chdir(scratch_path(".")), 0);
    const char *names[] = {"plain.mp4", "concat:a|b.mp4", "12:30 frame%03d.png", "-", "é.txt"};
    for (size_t i = 1; i < KINO_COUNT(names); i++) {
        assert_int_equal(rename(names[i - 1], names[i]), 0);
        assert_ramp(names[i], 0, 10);
    }
    assert_int_equal(chdir(before), 0);
}

TEST(what_is_no_video_is_refused_by_name)
{
    const char *whole = scratch_video("whole.mp4", RAMP(1) " -c:v mpeg2video part.ts -frames:v 1 cover.jpg");
    assert_contains(refusal(scratch_path("absent.mp4")), "No such file");
    assert_contains(refusal(scratch_path(".")), "is a folder");
    assert_contains(refusal(scratch_file("empty.mp4", "")), "the file is empty");
    assert_contains(refusal(scratch_file("notes.txt", "Some words, and no pictures.\n")), "is not a video");
    assert_contains(refusal(scratch_video("song.m4a", "-f lavfi -i sine=d=0.2 -i cover.jpg -map 0 -map 1 -c:v copy "
                                                      "-disposition:v attached_pic")),
                    "no video stream");
    assert_contains(refusal(scratch_file("list.mp4", "ffconcat version 1.0\nfile whole.mp4\n")), "is a playlist");
    refusal(scratch_file("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\npart.ts\n#EXT-X-ENDLIST\n"));
    assert_int_equal(truncate(whole, 100), 0); /* its index was at the end */
    assert_contains(refusal(whole), "may be damaged or cut short");
}

TEST(a_cover_before_the_video_is_passed_over)
{
    scratch_video("cover.png", FLAG " -frames:v 1");
    assert_ramp(scratch_video("a.mp4", "-i cover.png " RAMP(1) " -map 0 -map 1 -c:v:0 copy -qp 1 "
                                                               "-disposition:v:0 attached_pic"),
                0, 10);
}

/* FFmpeg 5.1 writes no flips, so the matrix is set in the file's track header. */
static const char *with_matrix(const char *path, const int matrix[4])
{
    kino_bytes file;
    assert_ok(kino_read_file(path, arena, &file, &err));
    char *stored = (char *)memmem(file.data, file.size, "tkhd", 4) + 44;
    for (size_t i = 0; i < 4; i++) {
        const uint32_t big_endian = __builtin_bswap32((uint32_t)(matrix[i] * 65536));
        memcpy(stored + 4 * (i + i / 2), &big_endian, 4);
    }
    return scratch_bytes("turned.mp4", file.data, file.size);
}

static char colour_of(const uint8_t *rgb) { return "brg"[(rgb[0] > 200) + 2 * (rgb[1] > 200)]; }

TEST(all_turns_and_flips_come_out_upright)
{
    static const struct {
        int matrix[4];
        const char *top; /* from left to right */
    } cases[] = {{{1, 0, 0, 1}, "rg"},  {{0, 1, -1, 0}, "br"}, {{-1, 0, 0, -1}, "bb"}, {{0, -1, 1, 0}, "gb"},
                 {{-1, 0, 0, 1}, "gr"}, {{1, 0, 0, -1}, "bb"}, {{0, 1, 1, 0}, "rb"},   {{0, -1, -1, 0}, "bg"}};
    const char *stored = scratch_video("a.mp4", FLAG);
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        const char *path = with_matrix(stored, cases[i].matrix);
        const watched all = watch(path);
        const seen *first = all.frames.items;
        assert_string_equal(((char[]){colour_of(first->corners[0]), colour_of(first->corners[1]), 0}), cases[i].top);
        assert_int_equal(all.facts.width, cases[i].matrix[0] ? 64 : 48);

        kino_frame frame;
        uint8_t ours[16][16][3], theirs[16][16][3];
        assert_ok(kino_next_frame(kino_video_open(path, arena, &err), &frame, &err));
        assert_ok(kino_view_frame(&frame, (kino_view){KINO_PILLOW_BICUBIC, 16, 16, .short_side = 24}, **ours, &err));
        assert_ok(kino_view_frame(&frame, (kino_view){KINO_SWSCALE_BICUBIC, 16, 16, .short_side = 24}, **theirs, &err));
        for (size_t corner = 0; corner < 4; corner++)
            assert_int_equal(colour_of(ours[corner / 2 * 15][corner % 2 * 15]),
                             colour_of(theirs[corner / 2 * 15][corner % 2 * 15]));
    }
}

/* One file in five parts, each with its own size, format, matrix, range and clock. It has no B-frames, since
 * from FFmpeg 6 on the decoder gives those that it still holds the tags of the next part. */
TEST(colours_and_times_hold_through_changes_of_format)
{
    static const char *const parts[] = {
        "-s 64x48 -pix_fmt yuv420p",
        "-vf scale=64:48:out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p",
        "-vf scale=64:48:out_color_matrix=bt709:out_range=pc -colorspace bt709 -color_range pc -pix_fmt yuvj420p",
        "-s 33x75 -colorspace bt470bg -color_range tv -pix_fmt yuv444p",
        "-vf scale=96:32:out_range=pc -colorspace bt470bg -color_range pc -pix_fmt yuv420p10le",
    };
    const char *outputs = "";
    for (size_t i = 0; i < KINO_COUNT(parts); i++)
        outputs = kino_format(arena, "%s %s -c:v libx264 -qp 1 -bf 0 part%zu.ts", outputs, parts[i], i);
    scratch_video("unused.nut", "-f lavfi -i color=0xc83c28:s=64x48:r=10:d=2,format=rgb24 %s", outputs);
    assert_int_equal(run("cd '%s' && cat part?.ts >joined.ts", scratch_path(".")).status, 0);
    const watched all = watch(scratch_path("joined.ts"));
    assert_int_equal(all.facts.width, 64);
    assert_int_equal(all.facts.frames, 100);
    for (int i = 0; i < 100; i++) {
        assert_near(all.frames.items[i].time, i / 10.0, 1e-6);
        for (int channel = 0; channel < 3; channel++)
            assert_near(all.frames.items[i].corners[1][channel], ((int[]){200, 60, 40})[channel], 3);
    }
}

TEST(a_truncated_file_is_refused_with_both_lengths)
{
    scratch_video("a.mkv", RAMP(5) " -c:v mjpeg -movflags faststart a.mp4 -c:v mjpeg");
    for (const char *const *name = (const char *const[]){"a.mp4", "a.mkv", NULL}; *name; name++) {
        kino_bytes file;
        assert_ok(kino_read_file(scratch_path(*name), arena, &file, &err));
        const char *path = scratch_bytes("cut", file.data, file.size * 3 / 4);
        const outcome shots = run("kino shots '%s' --json", path);
        const watched kept = watch(scratch_video("kept.mkv", "-y -v quiet -i cut -c copy"));
        assert_in_range(kept.facts.frames, 10, 39);
        assert_int_equal(kept.frames.items[9].shown, 9);
        assert_refused(shots, kino_format(arena, "%s: damaged or cut short: read %.2f s of the 5.00 s that it promises",
                                          path, kept.facts.duration));
    }
}

TEST(sound_that_outlasts_the_picture_is_no_damage)
{
    scratch_video("a.flv", RAMP(2) " -f lavfi -i sine=d=5 -c:v wmv2 a.wmv -c:v mpeg4 a.avi -c:v flv -c:a aac");
    for (const char *const *name = (const char *const[]){"a.flv", "a.wmv", "a.avi", NULL}; *name; name++) {
        const outcome shots = run("kino shots '%s' --json", scratch_path(*name));
        assert_near(figure_at(json_of(shots), "frames"), 20, 0);
        assert_string_equal(shots.err, "");
    }
}

TEST(a_forward_jump_of_a_broadcasts_clock_takes_no_time)
{
    scratch_video("a.ts", RAMP(2) " -qp 1 -bf 0 -output_ts_offset 600 b.ts -qp 1 -bf 0");
    assert_int_equal(run("cd '%s' && cat a.ts b.ts >joined.ts", scratch_path(".")).status, 0);
    const watched all = watch(scratch_path("joined.ts"));
    assert_near(all.facts.duration, 4, 1e-6);
    assert_near(all.frames.items[20].time, 2, 1e-6);
}

TEST(times_count_from_the_start_of_the_sound_if_the_picture_is_late)
{
    scratch_video("v.mp4", RAMP(1) " -qp 1");
    for (const char *const *name = (const char *const[]){"late.mp4", "late.mkv", NULL}; *name; name++) {
        const char *path =
            scratch_video(*name, "-f lavfi -i sine=d=3 -itsoffset 2 -i v.mp4 -map 1:v -map 0:a -c:v copy -c:a alac");
        const watched all = watch(path);
        assert_near(all.facts.duration, 3, 2e-3);
        assert_near(all.frames.items[5].time, 2.5, 2e-3);
        assert_string_equal(indices_of(sample(path, (kino_frame_sampler){KINO_BY_TIME, .rate = 1})), "0 0 4");
    }
}

TEST(a_still_track_before_the_film_is_passed_over)
{
    scratch_video("still.jpg", FLAG " -frames:v 1");
    assert_ramp(
        scratch_video("a.mkv", "-i still.jpg " RAMP(
                                   1) " -map 0 -map 1 -c:v:0 copy -qp 1 -disposition:v:0 default -disposition:v:1 0"),
        0, 10);
}

/* AVI keeps the rate of a copied stream's clock, which is twice that of its frames. */
TEST(a_wrong_rate_in_the_header_gives_way_to_the_timestamps)
{
    scratch_video("a.mp4", RAMP(4) " -qp 1");
    const watched all =
        sample(scratch_video("a.avi", "-i a.mp4 -c copy"), (kino_frame_sampler){.rule = KINO_EACH_SECOND});
    assert_string_equal(indices_of(all), "0 10 20 30");
}

TEST(untagged_grey_has_the_full_range)
{
    scratch_bytes("grey.raw", memset(kino_alloc(arena, 64, 64), 10, 64UL * 64), 64UL * 64);
    for (const char *const *format = (const char *const[]){"gray", "gray10le", "gray16le", NULL}; *format; format++) {
        const char *path =
            scratch_video("a.avi", "-y -f rawvideo -pix_fmt gray -s 64x64 -i grey.raw -pix_fmt %s -c:v ffv1", *format);
        assert_near(watch(path).frames.items[0].corners[0][1], 10, 1);
    }
}

/* Greys of 100 and 1000 nits, and an orange. The values are those of FFmpeg's zscale and tonemap. */
TEST(hdr_is_tone_mapped)
{
    static const struct {
        const char *curve;
        uint16_t yuv[3];
        int rgb[3];
    } cases[] = {
        {"smpte2084", {509, 512, 512}, {190, 190, 190}},    {"smpte2084", {723, 512, 512}, {255, 255, 255}},
        {"smpte2084", {520, 470, 540}, {242, 166, 114}},    {"arib-std-b67", {616, 512, 512}, {190, 190, 190}},
        {"arib-std-b67", {940, 512, 512}, {255, 255, 255}}, {"arib-std-b67", {640, 420, 570}, {246, 155, 101}},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        uint16_t planes[3][16 * 16];
        for (int at = 0; at < 3 * 16 * 16; at++)
            planes[at / 256][at % 256] = cases[i].yuv[at / 256];
        scratch_bytes("a.yuv", planes, sizeof planes);
        const watched all =
            watch(scratch_video("a.mkv",
                                "-y -f rawvideo -pix_fmt yuv444p10le -s 16x16 -i a.yuv -colorspace bt2020nc "
                                "-color_primaries bt2020 -color_range tv -color_trc %s -c:v ffv1",
                                cases[i].curve));
        for (int channel = 0; channel < 3; channel++)
            assert_near(all.frames.items[0].corners[0][channel], cases[i].rgb[channel], 2);
    }
}

TEST(frames_after_damage_are_read)
{
    kino_bytes file;
    assert_ok(kino_read_file(scratch_video("a.mp4", RAMP(5) " -qp 1 -g 1"), arena, &file, &err));
    char *first = (char *)memmem(file.data, file.size, "mdat", 4), *end = memmem(file.data, file.size, "moov", 4);
    memset(first + (end - first) * 2 / 3, 0xff, 100);
    const watched all = watch(scratch_bytes("b.mp4", file.data, file.size));
    assert_true(all.facts.errors > 0);
    assert_int_equal(all.frames.items[all.frames.count - 1].shown, 49);
    assert_near(all.facts.duration, 5, 1e-6);
}

/* Frames 0 to 9 take the first second, and frame 9 stays until frames 10 to 19 take the fourth. */
TEST(samplers_follow_a_variable_rate)
{
    const char *path = scratch_video("a.mkv", RAMP(2) " -vf 'setpts=PTS+gte(N\\,10)*2/TB' -vsync vfr -qp 1");
    assert_near(watch(path).facts.duration, 4, 2e-3);
    assert_string_equal(indices_of(sample(path, (kino_frame_sampler){KINO_BY_TIME, .rate = 1})), "4 9 9 14");
    assert_string_equal(indices_of(sample(path, (kino_frame_sampler){KINO_BY_TIME, .rate = 0.375})), "9 19");
    assert_string_equal(indices_of(sample(path, (kino_frame_sampler){KINO_BY_TIME, .rate = 0.01})), "19");
    assert_string_equal(indices_of(sample(path, (kino_frame_sampler){KINO_EVERY_NTH, .step = 7})), "0 7 14");
    assert_string_equal(indices_of(sample(path, (kino_frame_sampler){.rule = KINO_EACH_SECOND})), "0 5 10 15");
    const kino_numbers times = {(double[]){0, 0.3, 0.3, 2.99, 3, 99}, 6, 6};
    assert_string_equal(indices_of(sample(path, (kino_frame_sampler){KINO_AT_TIMES, .times = times})), "0 3 3 9 10 19");
    assert_int_equal(sample(path, (kino_frame_sampler){KINO_BY_TIME, .rate = 1}).frames.items[3].shown, 14);
}

TEST(timestamps_beyond_the_limit_are_refused)
{
    const char *path = scratch_video("a.nut", RAMP(1) " -vf 'setpts=PTS+gte(N\\,5)*4e5/TB' -vsync vfr -c:v mjpeg");
    assert_fails(kino_scan_video(path, &(kino_scan){0}, arena, &(kino_scanned){0}, &err), "the limit is 100");
}

TEST(keyframes_are_the_first_middle_and_last_of_each_shot)
{
    const char *path = scratch_video("a.mp4", "-f lavfi -i 'color=s=64x48:r=10:d=4.1,"
                                              "geq=if(between(N\\,20\\,39)\\,200\\,30):128:128'");
    watched all = {0};
    const kino_frame_sampler sampler = {KINO_SHOT_KEYFRAMES, .take = note_frame, .context = &all};
    kino_shot_settings settings;
    kino_options_preset(kino_shot_options, false, &settings, arena);
    assert_ok(kino_scan_video(path, &(kino_scan){&sampler, 1, .shots = &settings}, arena, &(kino_scanned){0}, &err));

    assert_string_equal(indices_of(all), "0 9 19 20 29 39 40 40 40");
}

RUN_TESTS(CASE(every_container_gives_the_same_frames_and_times), CASE(names_are_only_names),
          CASE(what_is_no_video_is_refused_by_name), CASE(a_cover_before_the_video_is_passed_over),
          CASE(all_turns_and_flips_come_out_upright), CASE(colours_and_times_hold_through_changes_of_format),
          CASE(a_truncated_file_is_refused_with_both_lengths), CASE(sound_that_outlasts_the_picture_is_no_damage),
          CASE(a_forward_jump_of_a_broadcasts_clock_takes_no_time),
          CASE(times_count_from_the_start_of_the_sound_if_the_picture_is_late),
          CASE(a_still_track_before_the_film_is_passed_over),
          CASE(a_wrong_rate_in_the_header_gives_way_to_the_timestamps), CASE(untagged_grey_has_the_full_range),
          CASE(hdr_is_tone_mapped), CASE(frames_after_damage_are_read), CASE(samplers_follow_a_variable_rate),
          CASE(timestamps_beyond_the_limit_are_refused), CASE(keyframes_are_the_first_middle_and_last_of_each_shot))
