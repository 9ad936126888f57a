/* Resizes a picture in two passes of fixed-point weights. */
#include "data/video/pixels.h"

#include "kino/base.h"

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

void KINO_PER_ISA(resample)(kino_image image, const kino_resampling *plan, uint8_t *out)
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
