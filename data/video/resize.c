/* The weights of Pillow's, OpenCV's and the area filter, and where a centre crop lies. */
#include "data/video/resize.h"

#include "data/video/pixels.h"
#include "kino/base.h"

#include <assert.h>
#include <math.h>
#include <string.h>

void kino_pack_image(kino_image image, uint8_t *out)
{
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++, out += 3)
            memcpy(out, kino_pixel_at(image, x, y), 3);
}

static kino_view_axis plan_axis(kino_view view, int source, int count, int short_source)
{
    if (!view.short_side)
        return (kino_view_axis){source, count, 0, count, (double)source / count};
    assert(view.short_side >= count);
    /* OpenCV is given a factor, and the others a size. */
    const bool by_factor = view.filter == KINO_OPENCV_BICUBIC;
    const double factor = (double)view.short_side / short_source;
    const int scaled = by_factor ? (int)rint(factor * source) : (int)((int64_t)view.short_side * source / short_source);
    const int first = view.crop_rounds_down ? (scaled - count) / 2 : (int)rint((scaled - count) / 2.0);
    return (kino_view_axis){source, scaled, first, count, by_factor ? 1 / factor : (double)source / scaled};
}

kino_view_plan kino_plan_view(kino_view view, int width, int height)
{
    const int shorter = KINO_MIN(width, height);
    return (kino_view_plan){plan_axis(view, width, view.width, shorter), plan_axis(view, height, view.height, shorter)};
}

static double cubic(double x, double a)
{
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

/* How far from an output's centre the filter reaches, in source pixels. Pillow widens its kernels as it shrinks. */
static double reach_of(kino_resize_filter filter, double shrink)
{
    switch (filter) {
    case KINO_PILLOW_BILINEAR:
        return fmax(shrink, 1);
    case KINO_PILLOW_BICUBIC:
        return 2 * fmax(shrink, 1);
    case KINO_AREA:
        return (shrink + 1) / 2;
    default:
        return 2;
    }
}

static double weight_at(kino_resize_filter filter, double shrink, double distance)
{
    const double narrowed = distance * (1 / fmax(shrink, 1));
    switch (filter) {
    case KINO_PILLOW_BILINEAR:
        return fmax(1 - narrowed, 0);
    case KINO_PILLOW_BICUBIC:
        return cubic(narrowed, -0.5);
    case KINO_AREA:
        return fmin(fmax(reach_of(filter, shrink) - distance, 0), fmin(shrink, 1));
    default:
        return cubic(distance, -0.75);
    }
}

/* Beyond the picture OpenCV repeats the edge, and the others weigh only what is inside. */
static kino_taps taps_of(kino_resize_filter filter, kino_view_axis axis, int weight_bits, kino_arena *arena)
{
    const double reach = reach_of(filter, axis.shrink);
    const int most = 2 * (int)ceil(reach) + 1;
    const kino_taps taps = {axis.count, most, KINO_NEW(arena, int, axis.count), KINO_NEW(arena, int, axis.count),
                            KINO_NEW(arena, int32_t, (size_t)axis.count * most)};
    double *weights = KINO_NEW(arena, double, most);
    for (int j = 0; j < axis.count; j++) {
        const double centre = (axis.first + j + 0.5) * axis.shrink;
        const int from = (int)floor(centre - reach + 0.5), to = (int)floor(centre + reach + 0.5);
        taps.first[j] = KINO_MIN(KINO_MAX(from, 0), axis.source - 1);
        taps.count[j] = KINO_MIN(to, axis.source) - taps.first[j];
        memset(weights, 0, most * sizeof *weights);
        double sum = 0;
        for (int i = from; i < to; i++) {
            const int inside = KINO_MIN(KINO_MAX(i, 0), axis.source - 1);
            if (i != inside && filter != KINO_OPENCV_BICUBIC)
                continue;
            const double weight = weight_at(filter, axis.shrink, fabs(i - centre + 0.5));
            weights[inside - taps.first[j]] += weight;
            sum += weight;
        }
        for (int tap = 0; tap < taps.count[j]; tap++)
            taps.weights[j * most + tap] = (int32_t)lround(weights[tap] / sum * (1 << weight_bits));
    }
    return taps;
}

void kino_view_image(kino_image image, kino_view view, uint8_t *out)
{
    assert(view.filter != KINO_SWSCALE_BICUBIC);
    KINO_SCOPED_ARENA(scratch);
    const kino_view_plan where = kino_plan_view(view, image.width, image.height);
    const bool pillow = view.filter == KINO_PILLOW_BILINEAR || view.filter == KINO_PILLOW_BICUBIC;
    kino_resampling plan = {.weight_bits = pillow ? 22 : 16, .kept_bits = pillow ? 0 : 5};
    plan.x = taps_of(view.filter, where.x, plan.weight_bits, &scratch);
    plan.y = taps_of(view.filter, where.y, plan.weight_bits, &scratch);
    kino_pixels_for(kino_widest_isa())->resample(image, &plan, out);
}
