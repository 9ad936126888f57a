/* The curves are those of ITU-R BT.2100. The result is that of FFmpeg's filters, which many of its builds lack:
 * zscale=t=linear:npl=203:p=bt709, tonemap=mobius:param=0.7:peak=4.926:desat=0, zscale=t=bt709. */
#include "hdr.h"

#include <math.h>

enum { RGB = 3, LEVEL_BITS = 12, LEVELS = 1 << LEVEL_BITS };
/* In nits: HDR's reference white (BT.2408), which becomes 1 here, and the peak of HLG's reference screen. */
static const double WHITE = 203, PEAK = 1000;
static const float KNEE = 0.7F; /* light below this stays as it is */

bool kino_is_hdr(const AVFrame *frame)
{
    return frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67;
}

static double pq_nits(double signal)
{
    const double power = pow(signal, 1 / 78.84375);
    return 10000 * pow(fmax(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 1 / 0.1593017578125);
}

static double hlg_nits(double signal)
{
    const double scene =
        signal <= 0.5 ? signal * signal / 3 : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return PEAK * pow(scene, 1.2);
}

/* The factor that brings light from the knee to the peak into what is left below 1, with no kink at the knee. */
static float compression(float light)
{
    const float over = light - KNEE, bend = 1 / (1 - KNEE) - 1 / ((float)(PEAK / WHITE) - KNEE);
    return over > 0 ? fminf(KNEE + over / (1 + bend * over), 1) / light : 1;
}

typedef struct {
    float light[LEVELS];   /* of each level of the signal */
    uint8_t bytes[LEVELS]; /* by the square root of the light, which spreads the dark levels */
    const float (*primaries)[RGB];
} tables;

static void map_pixel(const tables *with, const uint16_t *signal, uint8_t *out)
{
    float stored[RGB], light[RGB], brightest = 0;
    for (int c = 0; c < RGB; c++)
        stored[c] = with->light[signal[c] >> (16 - LEVEL_BITS)];
    for (int c = 0; c < RGB; c++) {
        const float *row = with->primaries[c], mixed = row[0] * stored[0] + row[1] * stored[1] + row[2] * stored[2];
        light[c] = KINO_MAX(mixed, 0);
        brightest = KINO_MAX(brightest, light[c]);
    }
    const float factor = compression(brightest); /* one for all channels, so that the hue stays */
    for (int c = 0; c < RGB; c++)
        out[c] = with->bytes[(int)(sqrtf(light[c] * factor) * (LEVELS - 1) + 0.5F)];
}

void kino_tone_map(const AVFrame *tagged, const AVFrame *rgb, AVFrame *sdr)
{
    static const float same[RGB][RGB] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const float from_bt2020[RGB][RGB] = {
        {1.6605F, -0.5876F, -0.0728F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1187F}};
    tables with = {.primaries = tagged->color_primaries == AVCOL_PRI_BT709 ? same : from_bt2020};
    for (int level = 0; level < LEVELS; level++) {
        const double share = level / (LEVELS - 1.0);
        with.light[level] =
            (float)((tagged->color_trc == AVCOL_TRC_SMPTE2084 ? pq_nits(share) : hlg_nits(share)) / WHITE);
        with.bytes[level] = (uint8_t)lrint(255 * pow(share * share, 1 / 2.4));
    }
    for (ptrdiff_t y = 0; y < rgb->height; y++) {
        const uint16_t *signals = (const uint16_t *)(rgb->data[0] + y * rgb->linesize[0]);
        for (ptrdiff_t x = 0; x < rgb->width; x++)
            map_pixel(&with, signals + RGB * x, sdr->data[0] + y * sdr->linesize[0] + RGB * x);
    }
}
