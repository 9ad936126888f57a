/* Keyframes at a scale, and the balanced pairs that train a scorer on them. */
#include "support/features.h"
#include "support/support.h"

#include "data/formats/npy.h"
#include "eval/benchmarks/retrieval/copies.h"
#include "models/multi_embed/model.h"

/* Pixel i of the whole array is (i, 0, 1). */
static const kino_features *counting(kino_array video)
{
    video.floats = KINO_NEW(arena, float, kino_array_size(&video));
    for (size_t pixel = 0; pixel < kino_array_size(&video) / 3; pixel++) {
        video.floats[3 * pixel] = (float)pixel;
        video.floats[3 * pixel + 2] = 1;
    }
    return features_of_array(&video, arena);
}

static multi_scale scale_of(int size, bool first_and_last)
{
    return (multi_scale){.net = {.height = size, .width = size}, .first_and_last = first_and_last};
}

static bool fits(kino_array shot, multi_scale scale) { return kino_check_shots(shot, &scale, 1, &err); }

static void assert_reds(const kino_features *video, multi_scale scale, int first, int count, const double *reds)
{
    const size_t pixels = (size_t)count * scale.net.height * scale.net.width;
    float *out = KINO_NEW(arena, float, 3 * pixels);
    assert_ok(fits(kino_features_step_shape(video), scale));
    const kino_rows rows = kino_rows_of(video, 0);
    assert_ok(kino_read_keyframes(&rows, &scale, first, count, out, &err));
    for (size_t i = 0; i < pixels; i++) {
        assert_near(out[3 * i], reds[i], 1e-6);
        assert_true(out[3 * i + 1] == 0 && out[3 * i + 2] == 1);
    }
}

TEST(a_pixel_is_the_mean_of_the_area_that_it_covers)
{
    const multi_scale two = scale_of(2, false);
    assert_reds(counting((kino_array){4, .shape = {2, 2, 2, 3}}), two, 1, 1, (double[]){4, 5, 6, 7});
    assert_reds(counting((kino_array){4, .shape = {1, 4, 4, 3}}), two, 0, 1, (double[]){2.5, 4.5, 10.5, 12.5});
    assert_reds(counting((kino_array){4, .shape = {1, 1, 3, 3}}), two, 0, 1,
                (double[]){1. / 3, 5. / 3, 1. / 3, 5. / 3});
}

TEST(a_shot_gives_its_middle_or_its_first_and_last_frame)
{
    const kino_features *video = counting((kino_array){5, .shape = {3, 3, 1, 1, 3}});
    assert_reds(video, scale_of(1, false), 0, 3, (double[]){1, 4, 7});
    assert_reds(video, scale_of(1, true), 0, 6, (double[]){0, 2, 3, 5, 6, 8});
    assert_reds(video, scale_of(1, true), 3, 2, (double[]){5, 6});
    assert_fails(fits((kino_array){3, .shape = {8, 8, 3}}, scale_of(4, true)),
                 "model.first_and_last needs [shots, 3, height, width, 3]");
    assert_fails(fits((kino_array){2, .shape = {9, 512}}, scale_of(4, false)), "a shot is [9, 512]");
}

static const kino_features *open_pixel(float value, int white)
{
    const char *path = scratch_path("clip.npz"), *name = "clip";
    assert_ok(kino_npz_write(path, &(kino_named_array){"x", {4, {1, 1, 1, 3}, (float[]){0, value, 0}, NULL}}, 1, &err));
    const kino_feature_config config = {.root = "", .streams = {&path, 1, 1}, .white = white};
    return kino_features_open(&config, (kino_strings){&name, 1, 1}, arena, &err);
}

TEST(pixels_of_another_range_are_refused)
{
    float pixel[3];
    assert_ok(kino_features_read(open_pixel(51, 255), 0, 0, 1, pixel, &err));
    assert_near(pixel[1], 0.2, 1e-7);
    assert_ok(open_pixel(0.2F, 1));
    assert_fails(open_pixel(0.2F, 255), "clip.npz: x: has the pixel value 0.2, but data.white=255");
    assert_fails(open_pixel(51, 1), "data.white=1 is for values from 0 to 1");
    assert_fails(open_pixel(-1, 255), "pixel value -1");
}

enum { VIDEOS = 7, RELATED = 3, UNRELATED = 3 * 4 + 2 * 2 };

/* A chain 1 - 4 - 6, a pair 0 - 3, and the distractors 2 and 5. */
static kino_annotations some_copies(void)
{
    kino_annotations copies = kino_no_copies(arena);
    for (int video = 0; video < VIDEOS; video++)
        kino_add_video(&copies, kino_format(arena, "%d", video))->split = KINO_LABELLED;
    kino_add_pair(&copies, 1, 4);
    kino_add_pair(&copies, 4, 6);
    kino_add_pair(&copies, 0, 3);
    return copies;
}

/* Adds to counts[lower video][higher video], and returns how many pairs are related. */
static int count_pairs(const kino_annotations *copies, int k, int seed, int counts[VIDEOS][VIDEOS])
{
    const int *families = kino_families(copies, arena);
    const multi_pairs pairs = kino_balance_pairs(copies, k, kino_random_stream(seed, "", 0), arena);
    assert_int_equal(pairs.count, 2 * k * RELATED);
    int related = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        const int a = pairs.items[i].videos[0], b = pairs.items[i].videos[1];
        assert_true(pairs.items[i].related ? kino_find_pair(copies, a, b) != NULL : families[a] != families[b]);
        related += pairs.items[i].related;
        counts[KINO_MIN(a, b)][KINO_MAX(a, b)]++;
    }
    return related;
}

TEST(an_epoch_has_every_copy_and_as_many_distinct_unrelated_pairs)
{
    const kino_annotations copies = some_copies();
    for (int k = 1; k <= 8; k++) {
        int counts[VIDEOS][VIDEOS] = {0};
        assert_int_equal(count_pairs(&copies, k, k, counts), k * RELATED);
        assert_true(counts[1][4] && counts[4][6] && counts[0][3] && !counts[1][6] && !counts[2][5]);
        for (int i = 0; k * RELATED <= UNRELATED && i < VIDEOS * VIDEOS; i++)
            assert_true(counts[i / VIDEOS][i % VIDEOS] <= 1 || kino_find_pair(&copies, i / VIDEOS, i % VIDEOS));
    }
}

TEST(every_unrelated_pair_is_as_likely)
{
    enum { EPOCHS = 1600 };
    const kino_annotations copies = some_copies();
    int counts[VIDEOS][VIDEOS] = {0}, seen = 0;
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        count_pairs(&copies, 1, epoch, counts);
    for (int a = 0; a < VIDEOS; a++)
        for (int b = a; b < VIDEOS; b++)
            if (counts[a][b] && !kino_find_pair(&copies, a, b)) {
                assert_near(counts[a][b], (double)EPOCHS * RELATED / UNRELATED, 60);
                seen++;
            }
    assert_int_equal(seen, UNRELATED);
}

TEST(fivrs_labels_are_pairs_but_for_audio_and_the_query_itself)
{
    kino_annotations copies = kino_no_copies(arena);
    const char *labels = "{\"q\": {\"ND\": [\"a\"], \"IS\": [\"a\", \"q\", \"b\"], \"DA\": [\"c\"]}, \"r\": {}}";
    assert_ok(kino_read_copies(scratch_file("annotation.json", labels), &copies, &err));
    assert_true(copies.ids.list.count == 3 && copies.queries.count == 2);
    assert_true(kino_find_pair(&copies, 0, 1) && kino_find_pair(&copies, 0, 2));
}

TEST(noise_is_standard_normal)
{
    enum { COUNT = 100001 };
    float *values = KINO_NEW(arena, float, COUNT + 1);
    kino_random random = kino_random_stream(0, "noise", 0);
    kino_random_normals(&random, values, COUNT);
    double sum = 0, squares = 0, fourths = 0, neighbours = 0;
    for (int i = 0; i < COUNT; i++) {
        const double x = values[i];
        sum += x;
        squares += x * x;
        fourths += x * x * x * x;
        neighbours += x * values[i + 1];
    }
    assert_true(values[COUNT - 1] != 0 && values[COUNT] == 0);
    assert_near(sum / COUNT, 0, 0.015);
    assert_near(squares / COUNT, 1, 0.02);
    assert_near(fourths / COUNT, 3, 0.15);
    assert_near(neighbours / COUNT, 0, 0.015);
}

RUN_TESTS(CASE(a_pixel_is_the_mean_of_the_area_that_it_covers),
          CASE(a_shot_gives_its_middle_or_its_first_and_last_frame), CASE(pixels_of_another_range_are_refused),
          CASE(an_epoch_has_every_copy_and_as_many_distinct_unrelated_pairs), CASE(every_unrelated_pair_is_as_likely),
          CASE(fivrs_labels_are_pairs_but_for_audio_and_the_query_itself), CASE(noise_is_standard_normal))
