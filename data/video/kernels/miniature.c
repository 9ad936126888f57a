/* A miniature's pixel reads four of the frame's, so those alone are converted to RGB. That is done as swscale does it
 * on x86-64, to the bit, since scores are sensitive to the rounding. */
#include "data/video/pixels.h"
#include "kino/base.h"

#include <stdlib.h>
#include <string.h>

enum { RUN = 256 };

/* Some outputs of a row. */
typedef struct {
    int count;
    const int *at[2];
    const int16_t *weight[2];
    int halved[RUN];      /* at[0] / 2 */
    uint16_t is_odd[RUN]; /* at[0] % 2 */
} run;

/* What they read of one row of the frame: [left or right][R, G or B][output]. */
typedef struct {
    uint16_t of[2][3][RUN];
} samples;

static void read_rgb(kino_image image, int row, const run *outputs, samples *restrict out)
{
    for (int side = 0; side < 2; side++) {
        uint32_t pixels[RUN];
        for (int j = 0; j < outputs->count; j++)
            memcpy(&pixels[j], kino_pixel_at(image, outputs->at[side][j], row), sizeof *pixels);
        for (int channel = 0; channel < 3; channel++)
            for (int j = 0; j < outputs->count; j++)
                out->of[side][channel][j] = pixels[j] >> 8 * channel & 255;
    }
}

static inline int16_t high_half(int16_t a, int16_t b) { return (int16_t)(a * b >> 16); }
static inline uint16_t as_byte(int16_t value) { return (uint16_t)KINO_MIN(KINO_MAX(value, 0), 255); }

/* In place, from Y, U and V. For 4:2:0 each product is rounded down. */
static void convert_by_terms(kino_yuv by, int count, uint16_t pixels[restrict 3][RUN])
{
    for (int j = 0; j < count; j++) {
        const int16_t y = high_half((int16_t)((pixels[0][j] - by.black) * 8), by.luma);
        const int16_t u = (int16_t)((pixels[1][j] - 128) * 8), v = (int16_t)((pixels[2][j] - 128) * 8);
        pixels[0][j] = as_byte((int16_t)(y + high_half(v, by.red_v)));
        pixels[1][j] = as_byte((int16_t)(y + high_half(u, by.green_u) + high_half(v, by.green_v)));
        pixels[2][j] = as_byte((int16_t)(y + high_half(u, by.blue_u)));
    }
}

/* For 4:4:4 their sum is rounded to the nearest. */
static void convert_by_sums(kino_yuv by, int count, uint16_t pixels[restrict 3][RUN])
{
    for (int j = 0; j < count; j++) {
        const int y = (pixels[0][j] - by.black) * by.luma + 4096, u = pixels[1][j] - 128, v = pixels[2][j] - 128;
        pixels[0][j] = as_byte((int16_t)((y + v * by.red_v) >> 13));
        pixels[1][j] = as_byte((int16_t)((y + u * by.green_u + v * by.green_v) >> 13));
        pixels[2][j] = as_byte((int16_t)((y + u * by.blue_u) >> 13));
    }
}

/* Each load takes two neighbouring bytes, of which the right pixel's is the second, or else the same as the left's. */
static inline void read_plane(const kino_yuv *yuv, int plane, int row, const run *outputs, samples *restrict out)
{
    const int count = outputs->count, halved = plane && yuv->subsampled;
    const uint8_t *bytes = yuv->planes[plane] + (ptrdiff_t)(row >> halved) * yuv->strides[plane];
    const int *at = halved ? outputs->halved : outputs->at[0];
    uint16_t *left = out->of[0][plane], *right = out->of[1][plane];
#pragma GCC unroll 8
    for (int j = 0; j < count; j++)
        memcpy(&left[j], bytes + at[j], 2);
    for (int j = 0; j < count; j++) {
        const uint16_t first = left[j] & 255, second = left[j] >> 8;
        left[j] = first;
        right[j] = (outputs->is_odd[j] | !halved) ? second : first;
    }
}

static void read_yuv(const kino_yuv *yuv, const int rows[2], const run *outputs, samples out[restrict 2])
{
    for (int plane = 0; plane < 3; plane++) {
        read_plane(yuv, plane, rows[0], outputs, &out[0]);
        if (plane && yuv->subsampled && rows[0] / 2 == rows[1] / 2)
            for (int side = 0; side < 2; side++)
                memcpy(out[1].of[side][plane], out[0].of[side][plane], sizeof **out->of);
        else
            read_plane(yuv, plane, rows[1], outputs, &out[1]);
    }
    for (int corner = 0; corner < 4; corner++)
        (yuv->subsampled ? convert_by_terms : convert_by_sums)(*yuv, outputs->count, out[corner / 2].of[corner % 2]);
}

/* OpenCV's 8-bit bilinear. A row's sum, over 16, fits in a short. */
static void blend(const samples rows[2], const run *outputs, const int16_t down[2], int16_t rgb[restrict 3][RUN])
{
    const int16_t *left = outputs->weight[0], *right = outputs->weight[1], above = down[0], below = down[1];
    for (int c = 0; c < 3; c++)
        for (int j = 0; j < outputs->count; j++) {
            const int16_t upper =
                (int16_t)((left[j] * (int16_t)rows[0].of[0][c][j] + right[j] * (int16_t)rows[0].of[1][c][j]) >> 4);
            const int16_t lower =
                (int16_t)((left[j] * (int16_t)rows[1].of[0][c][j] + right[j] * (int16_t)rows[1].of[1][c][j]) >> 4);
            rgb[c][j] = (int16_t)((int16_t)(high_half(above, upper) + high_half(below, lower) + 2) >> 2);
        }
}

/* value * round(numerator / divisor) / 4096, rounded. A float's quotient is near enough to round as the exact one. */
static inline int times_ratio(int value, float numerator, int divisor)
{
    return (value * (int)(numerator / (float)KINO_MAX(divisor, 1) + 0.5f) + 2048) >> 12;
}

/* OpenCV's 8-bit HSV, whose hue runs from 0 to 179. */
static void to_hsv(const int16_t rgb[3][RUN], int count, uint8_t hsv[restrict 3][RUN])
{
    for (int j = 0; j < count; j++) {
        const int r = rgb[0][j], g = rgb[1][j], b = rgb[2][j];
        const int value = KINO_MAX(r, KINO_MAX(g, b)), spread = value - KINO_MIN(r, KINO_MIN(g, b));
        const int unless_red = value == g ? b - r + 2 * spread : r - g + 4 * spread;
        const int hue = times_ratio(value == r ? g - b : unless_red, 30 << 12, spread);
        hsv[0][j] = (uint8_t)(hue < 0 ? hue + 180 : hue);
        hsv[1][j] = (uint8_t)times_ratio(spread, 255 << 12, value);
        hsv[2][j] = (uint8_t)value;
    }
}

static int replace(uint8_t *restrict old, const uint8_t *restrict new, int count)
{
    int change = 0;
    for (int j = 0; j < count; j++)
        change += abs(old[j] - new[j]);
    memcpy(old, new, count);
    return change;
}

int64_t KINO_PER_ISA(update_miniature)(const kino_yuv *yuv, kino_image image, const kino_miniature *small)
{
    const kino_pairs *x = &small->x, *y = &small->y;
    int64_t change = 0;
    for (int first = 0; first < x->outputs; first += RUN) {
        run outputs = {KINO_MIN(RUN, x->outputs - first),
                       {x->at[0] + first, x->at[1] + first},
                       .weight = {x->weight[0] + first, x->weight[1] + first}};
        for (int j = 0; j < outputs.count; j++) {
            outputs.halved[j] = outputs.at[0][j] / 2;
            outputs.is_odd[j] = outputs.at[0][j] % 2;
        }
        for (int i = 0; i < y->outputs; i++) {
            samples rows[2];
            int16_t rgb[3][RUN];
            uint8_t hsv[3][RUN];
            if (yuv)
                read_yuv(yuv, (const int[]){y->at[0][i], y->at[1][i]}, &outputs, rows);
            else
                for (int side = 0; side < 2; side++)
                    read_rgb(image, y->at[side][i], &outputs, &rows[side]);
            blend(rows, &outputs, (const int16_t[]){y->weight[0][i], y->weight[1][i]}, rgb);
            to_hsv(rgb, outputs.count, hsv);
            for (int channel = 0; channel < 3; channel++)
                change +=
                    replace(small->hsv + (size_t)(3 * i + channel) * x->outputs + first, hsv[channel], outputs.count);
        }
    }
    return change;
}
