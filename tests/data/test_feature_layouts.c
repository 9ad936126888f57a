#include "support/npz.h"
#include "support/support.h"

#include "data/features/features.h"
#include "data/formats/h5.h"
#include "data/formats/npy.h"

#include <math.h>
#include <string.h>
#include <zip.h>

static kino_feature_config config;
static kino_array video;

/* The shape, holding base, base + 1, ... */
static kino_array counting(kino_array array, float base)
{
    array.floats = kino_alloc(arena, kino_array_size(&array), sizeof(float));
    for (size_t i = 0; i < kino_array_size(&array); i++)
        array.floats[i] = base + (float)i;
    return array;
}

static kino_array rows_from(float base) { return counting((kino_array){.rank = 2, .shape = {3, 2}}, base); }

static const char *made(const char *name)
{
    assert_ok(kino_make_folder(kino_folder_of(arena, scratch_path(name)), &err));
    return scratch_path(name);
}

static void use(const char *stream, const char *key)
{
    config = (kino_feature_config){.root = scratch_path(""), .key = key, .lazy = true};
    KINO_PUSH(arena, &config.streams, stream);
}

static bool load(const char *name)
{
    const kino_features *features = kino_features_open(&config, (kino_strings){&name, 1, 1}, arena, &err);
    return features && kino_features_load(features, 0, arena, &video, &err);
}

static void expect(const char *name, const char *shape, double first_value)
{
    assert_ok(load(name));
    assert_string_equal(kino_array_shape_text(&video, arena), shape);
    assert_near(video.floats[0], first_value, 0);
}

static const char *listed(void)
{
    kino_strings ids;
    assert_ok(kino_features_list(&config, arena, &ids, &err));
    const char *text = "";
    for (size_t i = 0; i < ids.count; i++)
        text = kino_format(arena, "%s%s ", text, ids.items[i]);
    return text;
}

TEST(npz_gives_the_wanted_array_or_its_only_one)
{
    const kino_named_array arrays[] = {{"pooled", rows_from(10)}, {"tokens", rows_from(20)}};
    assert_ok(kino_npz_write(made("text/a.b_1.0.npz"), arrays, 2, &err));
    assert_ok(kino_npz_write(made("text/-c.npz"), arrays, 1, &err));
    use("text", "other|tokens|pooled");
    assert_string_equal(listed(), "-c a.b_1.0 ");
    expect("a.b_1.0", "[3, 2]", 20);
    use("text", NULL);
    expect("-c", "[3, 2]", 10);
    assert_fails(load("a.b_1.0"), "a.b_1.0.npz: none of its 2 arrays is called features; it has pooled, tokens");
}

TEST(npz_may_be_deflated_and_damage_is_found)
{
    const char *path = made("a.npz");
    assert_ok(kino_npz_write(path, &(kino_named_array){"x", rows_from(1)}, 1, &err));
    kino_bytes stored;
    assert_ok(kino_read_file(path, arena, &stored, &err));
    zip_t *archive = zip_open(path, 0, NULL);
    assert_int_equal(zip_set_file_compression(archive, 0, ZIP_CM_DEFLATE, 9), 0);
    assert_int_equal(zip_close(archive), 0);
    assert_ok(read_npz(path, "x", KINO_AS_DOUBLE, arena, &video, &err));
    assert_memory_equal(video.doubles, ((double[]){1, 2, 3, 4, 5, 6}), 6 * sizeof(double));
    assert_fails(read_npz(path, "y", KINO_AS_FLOAT, arena, &video, &err), "a.npz: y: no such array");

    assert_fails(read_npz(scratch_bytes("b.npz", stored.data, 100), "x", KINO_AS_FLOAT, arena, &video, &err),
                 "cut short");
    *(char *)memmem(stored.data, stored.size, &(float){6}, sizeof(float)) = 1;
    assert_fails(read_npz(scratch_bytes("c.npz", stored.data, stored.size), "x", KINO_AS_FLOAT, arena, &video, &err),
                 "c.npz: x: damaged: CRC error");
}

TEST(groups_are_videos_if_they_have_the_key_and_otherwise_hold_videos)
{
    const kino_named_array datasets[] = {{"1/a", rows_from(1)},       {"1/b", rows_from(2)},
                                         {"2/b", rows_from(3)},       {"c/features", rows_from(4)},
                                         {"c/gtscore", rows_from(5)}, {"d", rows_from(6)}};
    assert_ok(kino_h5_write(made("f.h5"), datasets, KINO_COUNT(datasets), &err));
    use("f.h5", NULL);
    assert_string_equal(listed(), "1/a 1/b 2/b c d ");
    expect("2/b", "[3, 2]", 3);
    expect("a", "[3, 2]", 1);
    expect("c", "[3, 2]", 4);
    expect("7/d", "[3, 2]", 6);
    assert_fails(load("b"), "the video b is missing");
    assert_fails(load("2/a"), "the video 2/a is missing");
    use("f.h5", "gtscore");
    expect("c", "[3, 2]", 5);
}

TEST(a_file_per_video_may_lie_in_a_subfolder_and_have_its_channels_first)
{
    const kino_named_array maps = {"rmac", counting((kino_array){.rank = 4, .shape = {2, 3, 2, 2}}, 0)};
    assert_ok(kino_h5_write(made("rmac/core/topic.clip.mp4.hdf5"), &maps, 1, &err));
    run("gzip '%s'", scratch_path("rmac/core/topic.clip.mp4.hdf5"));
    use("rmac", NULL);
    assert_string_equal(listed(), "core/topic.clip ");
    expect("clip", "[2, 2, 2, 3]", 0);
    assert_memory_equal(video.floats + 12, ((float[]){12, 16, 20, 13, 17, 21, 14, 18, 22, 15, 19, 23}), 48);
}

TEST(the_first_video_sets_the_width_and_a_squeezed_one_is_one_step)
{
    const kino_array arrays[] = {rows_from(0), counting((kino_array){.rank = 1, .shape = {2}}, 7),
                                 counting((kino_array){.rank = 2, .shape = {3, 5}}, 0)};
    const char *names[] = {"a", "b", "c"};
    for (int i = 0; i < 3; i++)
        assert_ok(kino_npy_write(made(kino_format(arena, "npy/%s.npy", names[i])), &arrays[i], &err));
    use("npy", NULL);
    const kino_features *features = kino_features_open(&config, (kino_strings){names, 3, 3}, arena, &err);
    assert_ok(features && kino_features_load(features, 1, arena, &video, &err));
    assert_string_equal(kino_array_shape_text(&video, arena), "[1, 2]");
    assert_near(video.floats[1], 8, 0);
    assert_fails(kino_features_load(features, 2, arena, &video, &err), "a.npy has 2");
    config.lazy = false;
    assert_fails(kino_features_open(&config, (kino_strings){names, 3, 3}, arena, &err), "c.npy has the shape [3, 5]");
    config.width = 1;
    expect("b", "[2, 1]", 7);
}

TEST(each_stream_is_scaled_alone_and_single_files_pair_up)
{
    scratch_file("slow.csv", "3,4\n0,0\n");
    scratch_file("fast.csv", "-2\n5\n9\n");
    use("slow.csv", NULL);
    KINO_PUSH(arena, &config.streams, "fast.csv");
    config.unit_rows = true;
    assert_ok(load("slow"));
    assert_string_equal(kino_array_shape_text(&video, arena), "[2, 3]");
    const double expected[] = {3 / 5.00001, 4 / 5.00001, -2 / 2.00001, 0, 0, 5 / 5.00001};
    for (size_t i = 0; i < KINO_COUNT(expected); i++)
        assert_near(video.floats[i], expected[i], 2e-7);
}
TEST(a_whole_number_with_a_point_finds_its_features)
{
    video = (kino_array){2, {1, 1}, .floats = (float[]){3}};
    assert_ok(kino_make_folder(scratch_path("f"), &err) && kino_npy_write(scratch_path("f/7.npy"), &video, &err));
    config = (kino_feature_config){scratch_path(""), .streams = {(const char *[]){"f"}, 1, 1}};
    kino_strings missing = {0};
    assert_ok(
        kino_features_missing(&config, (kino_strings){(const char *[]){"7.0", "7.5"}, 2, 2}, arena, &missing, &err));
    assert_int_equal(missing.count, 1);
    assert_string_equal(missing.items[0], "7.5");
}

TEST(a_folder_and_its_packed_file_stand_for_each_other)
{
    const kino_array first = rows_from(1), second = rows_from(2);
    assert_ok(kino_npy_write(made("clip/a.npy"), &first, &err));
    use("clip.h5", NULL);
    expect("a", "[3, 2]", 1);
    assert_int_equal(run("cd %s && kino pack clip -o clip.h5", scratch_path("")).status, 0);
    assert_ok(kino_npy_write(made("clip/a.npy"), &first, &err)); /* newer, as after a copy */
    expect("a", "[3, 2]", 1);
    assert_ok(kino_npy_write(made("clip/a.npy"), &second, &err));
    assert_fails(load("a"), "clip/a.npy, and has other values for that video");
    use("clip", NULL);
    expect("a", "[3, 2]", 2);
    kino_remove_folder(scratch_path("clip"));
    expect("a", "[3, 2]", 1);
}

TEST(a_video_goes_by_the_name_of_its_file_too_but_not_by_both)
{
    const kino_array rows = rows_from(1);
    assert_ok(kino_npy_write(made("f/day 1.a.npy"), &rows, &err));
    use("f", NULL);
    expect("day 1.a.MP4", "[3, 2]", 1);
    assert_fails(load("day 1.mp4"), "the video day 1.mp4 is missing");
    const char *both[] = {"day 1.a", "day 1.a.mp4"};
    assert_fails(kino_features_open(&config, (kino_strings){both, 2, 2}, arena, &err), "are both this video");
}

TEST(what_the_star_matches_is_the_id)
{
    const kino_array rgb = rows_from(0), flow = rows_from(10);
    assert_ok(kino_npy_write(made("i3d/a_1_rgb.npy"), &rgb, &err) &&
              kino_npy_write(made("i3d/a_1_flow.npy"), &flow, &err));
    assert_ok(kino_npy_write(made("each/b/rgb.npy"), &flow, &err));
    use("i3d/*_rgb.npy", NULL);
    assert_string_equal(listed(), "a_1 ");
    expect("a_1_rgb", "[3, 2]", 0);
    KINO_PUSH(arena, &config.streams, "i3d/*_flow.npy");
    expect("a_1", "[3, 4]", 0);
    assert_near(video.floats[2], 10, 0);
    use("each/*/rgb.npy", NULL);
    expect("b", "[3, 2]", 10);
    use("i3d/a*.npy", NULL); /* a part of a word is no id */
    assert_string_equal(listed(), "a_1_flow a_1_rgb ");
}

TEST(transposed_features_are_read_by_the_option_that_the_message_names)
{
    const kino_named_array stored = {"v", counting((kino_array){.rank = 2, .shape = {2, 3}}, 0)};
    assert_ok(kino_npy_write(made("npy/v.npy"), &stored.array, &err) &&
              kino_h5_write(made("all.h5"), &stored, 1, &err));
    scratch_file("csv/v.csv", "0.0,1,2\n3,4,5\n");
    for (const char *const *stream = (const char *const[]){"npy", "all.h5", "csv", NULL}; *stream; stream++) {
        use(*stream, NULL);
        config.width = 2;
        assert_fails(load("v"), "data.transposed=true");
        config.transposed = true;
        expect("v", "[3, 2]", 0);
        assert_memory_equal(video.floats, ((float[]){0, 3, 1, 4, 2, 5}), 6 * sizeof(float));
    }
}

TEST(a_pickle_beside_other_features_is_no_video)
{
    const kino_array rows = rows_from(0);
    assert_ok(kino_npy_write(made("f/v.npy"), &rows, &err));
    scratch_file("f/ids.pkl", "");
    use("f", NULL);
    assert_string_equal(listed(), "v ");
    scratch_file("empty/notes.txt", "");
    use("empty", NULL);
    assert_fails(load("v"), "empty: holds no features");
}

RUN_TESTS(CASE(what_the_star_matches_is_the_id),
          CASE(transposed_features_are_read_by_the_option_that_the_message_names),
          CASE(a_pickle_beside_other_features_is_no_video), CASE(npz_gives_the_wanted_array_or_its_only_one),
          CASE(npz_may_be_deflated_and_damage_is_found),
          CASE(groups_are_videos_if_they_have_the_key_and_otherwise_hold_videos),
          CASE(a_file_per_video_may_lie_in_a_subfolder_and_have_its_channels_first),
          CASE(the_first_video_sets_the_width_and_a_squeezed_one_is_one_step),
          CASE(each_stream_is_scaled_alone_and_single_files_pair_up),
          CASE(a_whole_number_with_a_point_finds_its_features), CASE(a_folder_and_its_packed_file_stand_for_each_other),
          CASE(a_video_goes_by_the_name_of_its_file_too_but_not_by_both))
