#include "support/support.h"

#include "data/features/features.h"
#include "data/formats/h5.h"
#include "data/formats/npy.h"

#include <math.h>

static kino_feature_config config;
static kino_features *features;

static kino_strings words(const char *first, const char *second)
{
    kino_strings list = {0};
    KINO_PUSH(arena, &list, first);
    if (second)
        KINO_PUSH(arena, &list, second);
    return list;
}

/* base, base + 1, ... */
static kino_array counting(size_t rows, size_t width, float base)
{
    const kino_array array = {2, {rows, width}, kino_alloc(arena, rows * width, sizeof(float)), NULL};
    for (size_t i = 0; i < rows * width; i++)
        array.floats[i] = base + (float)i;
    return array;
}

/* The root's name would be a pattern if it were not escaped. */
static const char *rooted(const char *name)
{
    const char *path = scratch_path(kino_format(arena, "[root]/%s", name));
    assert_ok(kino_make_folder(kino_folder_of(arena, path), &err));
    return path;
}

static void put_h5(const char *name, const char *video, kino_array array)
{
    assert_ok(kino_h5_write(rooted(name), &(kino_named_array){video, array}, 1, &err));
}

static void put_npy(const char *name, kino_array array) { assert_ok(kino_npy_write(rooted(name), &array, &err)); }

static void configure(kino_strings streams, int width)
{
    config = (kino_feature_config){rooted(""), streams, width, 1, .cache_bytes = 1 << 20, .scan_bytes = 1 << 20};
}

static bool open_videos(const char *first, const char *second)
{
    features = kino_features_open(&config, words(first, second), arena, &err);
    return features;
}

TEST(shared_features_are_read_once_and_keep_their_fingerprints)
{
    put_npy("npy/a.npy", counting(8, 2, 0));
    put_npy("npy/b.npy", counting(8, 2, 100));
    configure(words("npy", NULL), 2);
    config.scan_bytes = 40; /* more of a video on its own than of each of two */
    assert_ok(open_videos("a", NULL));
    const uint64_t alone = kino_features_fingerprint(features);
    assert_ok(open_videos("b", "a"));
    const uint64_t both = kino_features_fingerprint(features);

    kino_share_features(arena);
    assert_ok(open_videos("b", "a"));
    assert_true(kino_features_fingerprint(features) == both);
    put_npy("npy/a.npy", counting(8, 2, 50));
    assert_ok(open_videos("a", NULL));
    assert_true(kino_features_fingerprint(features) == alone);
    float row[2];
    assert_ok(kino_features_read(features, 0, 1, 1, row, &err));
    assert_near(row[0], 2, 0);

    config.row_step = 2;
    assert_ok(open_videos("a", NULL));
    assert_ok(kino_features_read(features, 0, 1, 1, row, &err));
    assert_near(row[0], 54, 0);
}

TEST(every_container_gives_the_same_values_and_fingerprint)
{
    put_h5("a.h5", "v_a", counting(3, 2, 0));
    put_npy("npy/a.npy", counting(3, 2, 0));
    scratch_file("[root]/csv/v_a.CSV", "frame;x;y\r\n3;0;1\r\n8;2,0;3\r\n13;4;5\r\n");
    scratch_file("[root]/pandas/a.csv", ",0,1\n0,0,1\n1,2,3\n2,4,5\n");
    run("cd '%s' && gzip a.h5 pandas/a.csv", rooted(""));
    const char *streams[] = {"a.h5", "*.h5", "npy", "csv", "pandas"};
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < 2 * KINO_COUNT(streams); i++) {
        configure(words(streams[i / 2], NULL), 2);
        config.cache_bytes *= i % 2;
        assert_ok(open_videos("v_a", NULL));
        assert_int_equal(kino_features_cached_bytes(features), i % 2 * 24);
        assert_int_equal(kino_features_steps(features, 0), 3);
        float rows[4];
        assert_ok(kino_features_read(features, 0, 1, 2, rows, &err));
        assert_memory_equal(rows, ((float[]){2, 3, 4, 5}), sizeof rows);
        fingerprint = i ? fingerprint : kino_features_fingerprint(features);
        assert_true(kino_features_fingerprint(features) == fingerprint);
    }
    scratch_file("[root]/other/a.csv", "0,1\n2,3\n4,5.5\n");
    configure(words("other", NULL), 2);
    assert_ok(open_videos("a", NULL));
    assert_true(kino_features_fingerprint(features) != fingerprint);
}

TEST(streams_join_in_order_strided_and_cut_to_the_shorter)
{
    put_h5("flow_val.h5", "a", counting(10, 1, 100));
    put_h5("flow_test.h5", "b", counting(11, 1, 200));
    put_h5("rgb_val.h5", "a", counting(11, 2, 0));
    put_h5("rgb_test.h5", "b", counting(11, 2, 50));
    configure(words("flow_*.h5", "rgb_*.h5"), 3);
    config.row_step = 5;
    config.cache_bytes = 40; /* one of the two */
    assert_ok(open_videos("a", "b"));
    assert_in_range(kino_features_cached_bytes(features), 24, 36);
    assert_int_equal(kino_features_steps(features, 0), 2);
    float rows[6];
    assert_ok(kino_features_read(features, 0, 0, 2, rows, &err));
    assert_memory_equal(rows, ((float[]){100, 0, 1, 105, 10, 11}), sizeof rows);
    assert_ok(kino_features_read(features, 1, 1, 2, rows, &err));
    assert_memory_equal(rows, ((float[]){205, 60, 61, 210, 70, 71}), sizeof rows);
    put_h5("rgb_val.h5", "a", counting(50, 2, 0));
    assert_fails(open_videos("a", "b"), "streams must have one rate");
}

TEST(faults_name_the_file_the_video_and_the_cause)
{
    put_h5("f.h5", "a", counting(4, 3, 0));
    configure(words("f.h5", NULL), 2);
    assert_fails(open_videos("a", "b"), "f.h5: the video b is missing (1 of 2 are)");
    assert_fails(open_videos("a", NULL), "f.h5: a has the shape [4, 3]: a step has 3 values, but data.width is 2");
    config.width = 4;
    assert_fails(open_videos("a", NULL), "transposed");
    configure(words("g*.h5", NULL), 2);
    assert_fails(open_videos("a", NULL), "g*.h5: no such file or folder");
    put_npy("dir/a.npy", counting(0, 2, 0));
    put_npy("outside.npy", counting(1, 2, 0));
    configure(words("dir", NULL), 2);
    assert_fails(open_videos("a", NULL), "a.npy: it has no values");
    assert_fails(open_videos("../outside", NULL), "../outside is missing");
    scratch_file("[root]/dir/a.csv", "1,2\n");
    assert_fails(open_videos("a", NULL), "a.csv: the same video is also");
    scratch_file("[root]/dir/b.csv", "f0,f1\n1,2\n3,nan\n");
    assert_fails(open_videos("b", NULL), "b.csv: line 3: column f1: 'nan' is not a finite number");
}

TEST(a_nan_is_found_at_opening_or_else_when_it_is_read)
{
    const kino_array array = counting(40000, 2, 0); /* a short video is read whole in any case */
    array.floats[181] = NAN;
    put_h5("f.h5", "a", array);
    configure(words("f.h5", NULL), 2);
    const char *message = "f.h5: a: row 90, column 1 (counted from 0) is NaN";
    config.cache_bytes = 0;
    assert_fails(open_videos("a", NULL), message);
    config.scan_bytes = 64;
    assert_ok(open_videos("a", NULL));
    float rows[20];
    assert_ok(kino_features_read(features, 0, 0, 10, rows, &err));
    assert_fails(kino_features_read(features, 0, 85, 10, rows, &err), message);
    config.cache_bytes = sizeof(float[40000][2]);
    assert_fails(open_videos("a", NULL), message);
}

RUN_TESTS(CASE(shared_features_are_read_once_and_keep_their_fingerprints),
          CASE(every_container_gives_the_same_values_and_fingerprint),
          CASE(streams_join_in_order_strided_and_cut_to_the_shorter),
          CASE(faults_name_the_file_the_video_and_the_cause), CASE(a_nan_is_found_at_opening_or_else_when_it_is_read))
