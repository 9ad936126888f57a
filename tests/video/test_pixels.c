/* Resizes and shot scores. The expected values are those of Pillow and OpenCV for the same noise. */
#include "data/video/pixels.h"
#include "data/video/shots.h"
#include "support/support.h"

#include <zlib.h>

static kino_image noise(int width, int height)
{
    const size_t size = (size_t)width * height * 3;
    uint8_t *pixels = kino_alloc(arena, size + 1, 1);
    for (uint32_t i = 0; i < size; i++)
        pixels[i] = (uint8_t)(i * i * 2654435761U >> 24);
    return (kino_image){pixels, width, height, 3, 3L * width};
}

static kino_image upside_down(kino_image image)
{
    return (kino_image){kino_pixel_at(image, image.width - 1, image.height - 1), image.width, image.height,
                        -image.across, -image.down};
}

static const uint8_t *viewed(kino_image image, kino_view view)
{
    uint8_t *out = kino_alloc(arena, (size_t)view.width * view.height, 3);
    kino_view_image(image, view, out);
    return out;
}

TEST(pillows_filters_match_to_the_bit)
{
    static const struct {
        int width, height, short_side, crop;
        uint32_t bilinear, bicubic_rounding_down;
    } cases[] = {{333, 201, 40, 33, 0x69f75f38, 0x18468628},
                 {37, 90, 64, 48, 0x80e73167, 0xba667ffb},
                 {640, 31, 31, 20, 0x3b527f4b, 0xef4827c4},
                 {1, 3, 5, 4, 0x98fe223b, 0x5182d223}};
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        const kino_image image = noise(cases[i].width, cases[i].height);
        const int crop = cases[i].crop, side = cases[i].short_side;
        assert_int_equal(
            crc32(0, viewed(image, (kino_view){KINO_PILLOW_BILINEAR, crop, crop, side, false}), crop * crop * 3),
            cases[i].bilinear);
        assert_int_equal(
            crc32(0, viewed(image, (kino_view){KINO_PILLOW_BICUBIC, crop, crop, side, true}), crop * crop * 3),
            cases[i].bicubic_rounding_down);
    }
}

static void assert_within_one(const uint8_t *got, const uint8_t expected[27])
{
    for (int i = 0; i < 27; i++)
        assert_near(got[i], expected[i], 1);
}

TEST(opencvs_filters_match_within_one)
{
    assert_within_one(viewed(noise(23, 13), (kino_view){KINO_OPENCV_BICUBIC, 3, 3, 4, true}),
                      (const uint8_t[]){39,  255, 115, 23,  195, 155, 206, 142, 174, 6,  209, 137, 66, 0,
                                        144, 36,  160, 169, 152, 78,  139, 155, 134, 79, 179, 73,  207});
    assert_within_one(viewed(noise(3, 2), (kino_view){KINO_OPENCV_BICUBIC, 3, 3, 3, true}),
                      (const uint8_t[]){0,   147, 112, 72, 211, 116, 135, 221, 125, 0,   182, 167, 118, 186,
                                        110, 193, 154, 78, 0,   218, 223, 164, 161, 105, 250, 88,  30});
    assert_within_one(viewed(noise(23, 13), (kino_view){KINO_AREA, .width = 3, .height = 3}),
                      (const uint8_t[]){126, 120, 123, 135, 131, 133, 139, 114, 130, 124, 134, 137, 112, 118,
                                        131, 133, 125, 124, 110, 129, 148, 141, 121, 115, 120, 126, 126});
}

TEST(a_turned_picture_is_resized_as_its_copy_is)
{
    const kino_image stored = upside_down(noise(50, 70));
    const kino_image turned = {stored.pixels, 70, 50, stored.down, stored.across};
    uint8_t copy[70 * 50 * 3 + 1] = {0};
    kino_pack_image(turned, copy);
    const kino_view view = {KINO_PILLOW_BICUBIC, 20, 17, .short_side = 21};
    assert_memory_equal(viewed(turned, view), viewed((kino_image){copy, 70, 50, 3, 210}, view), 20UL * 17 * 3);
}

static double change_when_turned(kino_image image, kino_shot_downscale downscale)
{
    kino_change_meter *meter = kino_new_change_meter(downscale, image.width, image.height, arena);
    assert_near(kino_measure_change(meter, NULL, image), 0, 0);
    return kino_measure_change(meter, NULL, upside_down(image));
}

TEST(scores_are_those_of_opencvs_resize_and_hsv)
{
    static const struct {
        int width, height;
        double bilinear, skipping;
    } cases[] = {{701, 333, 50.048582650273225, 56.52485819152486},
                 {130, 999, 51.55539772727273, 62.175857909191244},
                 {40, 30, 63.455555555555556, 63.455555555555556}};
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        const kino_image image = noise(cases[i].width, cases[i].height);
        assert_near(change_when_turned(image, KINO_SHRINK_BILINEAR), cases[i].bilinear, 1e-12);
        assert_near(change_when_turned(image, KINO_SHRINK_BY_SKIPPING), cases[i].skipping, 1e-12);
    }
}

TEST(every_instruction_set_gives_the_same_bytes)
{
    enum { SIZE = 300 };
    static int first[SIZE], second[SIZE], twos[SIZE];
    static int16_t left[SIZE], right[SIZE];
    static int32_t weights[SIZE][2];
    static uint8_t out[KINO_AVX512 + 1][4][SIZE * SIZE * 3];
    for (int j = 0; j < SIZE; j++) {
        first[j] = j, second[j] = j + 1, twos[j] = 2;
        left[j] = 6 * j, right[j] = 2048 - left[j];
        weights[j][0] = -64 * j, weights[j][1] = 65536 + 64 * j;
    }
    const kino_image image = noise(SIZE + 1, SIZE + 1);
    const kino_pairs pairs = {SIZE, {first, second}, {left, right}};
    const kino_taps taps = {SIZE, 2, first, twos, *weights};
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++) {
        kino_pixels_for(isa)->resample(image, &(kino_resampling){taps, taps, 16, 5}, out[isa][0]);
        for (int form = 1; form < 4; form++) {
            const kino_yuv yuv = {{image.pixels, image.pixels + 1, image.pixels + 2},
                                  {SIZE, SIZE, SIZE},
                                  form == 2,
                                  16,
                                  9539,
                                  13075,
                                  -3209,
                                  -6660,
                                  16525};
            kino_pixels_for(isa)->update_miniature(form > 1 ? &yuv : NULL, image,
                                                   &(kino_miniature){pairs, pairs, out[isa][form]});
        }
        assert_memory_equal(out[isa], out[0], sizeof *out);
    }
}

RUN_TESTS(CASE(pillows_filters_match_to_the_bit), CASE(opencvs_filters_match_within_one),
          CASE(a_turned_picture_is_resized_as_its_copy_is), CASE(scores_are_those_of_opencvs_resize_and_hsv),
          CASE(every_instruction_set_gives_the_same_bytes))
