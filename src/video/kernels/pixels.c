#include "video/pixels.h"

#include "kino/base/arena.h"

#include <stdlib.h>
#include <string.h>

/* Resampling holds a pixel as four shorts, and blends blocks of 16 pixels. The horizontal pass works on a band of 16
 * rows turned on its side, so that it is the same loop as the vertical one. */
enum { BAND = 16, BLOCK = 4 * BAND };
typedef uint8_t byte_pixel __attribute__((vector_size(4)));
typedef int16_t short_pixel __attribute__((vector_size(8)));

typedef struct {
    int shift, least, most;
} rounding;

/* Output j of the taps, for one block. The taps' pixel `origin` is at `in`, and the next is `stride` pixels on. */
static void blend(const kino_taps *taps, int j, const short_pixel *in, int origin, ptrdiff_t stride, rounding round,
                  short_pixel *out)
{
    int32_t sums[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        sums[i] = 1 << (round.shift - 1);
    for (int tap = 0; tap < taps->count[j]; tap++) {
        const int16_t *values = (const int16_t *)(in + (taps->first[j] + tap - origin) * stride);
        const int32_t weight = taps->weights[j * taps->most + tap];
        for (int i = 0; i < BLOCK; i++)
            sums[i] += weight * values[i];
    }
    for (int i = 0; i < BLOCK; i++)
        ((int16_t *)out)[i] = (int16_t)KINO_MIN(KINO_MAX(sums[i] >> round.shift, round.least), round.most);
}

static int pixels_read(const kino_taps *taps)
{
    return taps->first[taps->outputs - 1] + taps->count[taps->outputs - 1] - taps->first[0];
}

/* Fills out [the rows that the vertical pass reads, stride]. */
static void resample_across(kino_image image, const kino_resampling *plan, ptrdiff_t stride, short_pixel *out)
{
    KINO_SCOPED_ARENA(scratch);
    const int left = plan->x.first[0], top = plan->y.first[0];
    const int columns = pixels_read(&plan->x), rows = pixels_read(&plan->y);
    const bool bytes = plan->kept_bits == 0;
    const rounding round = {plan->weight_bits - plan->kept_bits, bytes ? 0 : INT16_MIN, bytes ? 255 : INT16_MAX};
    short_pixel *band = KINO_NEW(&scratch, short_pixel, (size_t)columns * BAND), blended[BAND];
    for (int y = 0; y < rows; y += BAND) {
        const int height = KINO_MIN(BAND, rows - y);
        for (int x = 0; x < columns; x++)
            for (int row = 0; row < height; row++) {
                byte_pixel pixel;
                memcpy(&pixel, kino_pixel_at(image, left + x, top + y + row), sizeof pixel);
                band[x * BAND + row] = __builtin_convertvector(pixel, short_pixel);
            }
        for (int x = 0; x < plan->x.outputs; x++) {
            blend(&plan->x, x, band, left, BAND, round, blended);
            for (int row = 0; row < height; row++)
                out[(y + row) * stride + x] = blended[row];
        }
    }
}

static void resample(kino_image image, const kino_resampling *plan, uint8_t *out)
{
    KINO_SCOPED_ARENA(scratch);
    const int width = plan->x.outputs, stride = (width + BAND - 1) / BAND * BAND;
    const rounding round = {plan->weight_bits + plan->kept_bits, 0, 255};
    short_pixel *narrowed = KINO_NEW(&scratch, short_pixel, (size_t)pixels_read(&plan->y) * stride), blended[BAND];
    resample_across(image, plan, stride, narrowed);
    for (int y = 0; y < plan->y.outputs; y++)
        for (int x = 0; x < width; x += BAND) {
            blend(&plan->y, y, narrowed + x, plan->y.first[0], stride, round, blended);
            for (int i = 0; i < KINO_MIN(BAND, width - x); i++)
                for (int channel = 0; channel < 3; channel++)
                    *out++ = (uint8_t)blended[i][channel];
        }
}

/* The four pixels around each of a run of outputs: [upper or lower, left or right, output]. */
enum { RUN = 256 };
typedef uint32_t corners[2][2][RUN];

static inline int32_t bilinear(const corners around, int j, int channel, const int32_t across[2], const int32_t down[2])
{
    int32_t sum = 2;
    for (int row = 0; row < 2; row++) {
        const int32_t left = (int32_t)(around[row][0][j] >> 8 * channel & 255);
        const int32_t right = (int32_t)(around[row][1][j] >> 8 * channel & 255);
        sum += down[row] * ((across[0] * left + across[1] * right) >> 4) >> 16;
    }
    return sum >> 2;
}

/* value * round(numerator / divisor) / 4096, rounded. A float's quotient is near enough to round as the exact one. */
static inline int32_t times_ratio(int32_t value, float numerator, int32_t divisor)
{
    return (value * (int32_t)(numerator / (float)KINO_MAX(divisor, 1) + 0.5f) + 2048) >> 12;
}

/* OpenCV's 8-bit HSV, whose hue runs from 0 to 179. */
static void to_hsv(const corners around, const int32_t *left, const int32_t *right, const int32_t down[2], int count,
                   uint8_t hsv[restrict 3][RUN])
{
    for (int j = 0; j < count; j++) {
        const int32_t across[2] = {left[j], right[j]};
        const int32_t r = bilinear(around, j, 0, across, down), g = bilinear(around, j, 1, across, down),
                      b = bilinear(around, j, 2, across, down);
        const int32_t value = KINO_MAX(r, KINO_MAX(g, b)), spread = value - KINO_MIN(r, KINO_MIN(g, b));
        const int32_t unless_red = value == g ? b - r + 2 * spread : r - g + 4 * spread;
        const int32_t hue = times_ratio(value == r ? g - b : unless_red, 30 << 12, spread);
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

static int64_t update_hsv(kino_image image, const kino_pairs *x, const kino_pairs *y, uint8_t *hsv)
{
    int64_t change = 0;
    for (int first = 0; first < x->outputs; first += RUN) {
        const int count = KINO_MIN(RUN, x->outputs - first);
        ptrdiff_t offsets[2][RUN];
        for (int side = 0; side < 2; side++)
            for (int j = 0; j < count; j++)
                offsets[side][j] = x->at[side][first + j] * image.across;
        for (int i = 0; i < y->outputs; i++) {
            corners around;
            uint8_t row[3][RUN];
            const uint8_t *rows[2] = {kino_pixel_at(image, 0, y->at[0][i]), kino_pixel_at(image, 0, y->at[1][i])};
            for (int j = 0; j < count; j++)
                for (int corner = 0; corner < 4; corner++)
                    memcpy(&around[corner / 2][corner % 2][j], rows[corner / 2] + offsets[corner % 2][j], 4);
            const int32_t down[2] = {y->weight[0][i], y->weight[1][i]};
            to_hsv(around, x->weight[0] + first, x->weight[1] + first, down, count, row);
            for (int channel = 0; channel < 3; channel++)
                change += replace(hsv + (size_t)(3 * i + channel) * x->outputs + first, row[channel], count);
        }
    }
    return change;
}

const kino_pixel_kernels KINO_PER_ISA(pixels) = {resample, update_hsv};
