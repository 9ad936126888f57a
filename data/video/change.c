/* The score of a frame, on a picture shrunk as PySceneDetect shrinks it. */
#include "data/video/pixels.h"
#include "data/video/plugin.h"
#include "data/video/shots.h"

#include <math.h>

struct kino_change_meter {
    kino_miniature small; /* of the frame before */
    bool started;
};

/* Outputs lie `step` source pixels apart. OpenCV rounds their places to floats. */
static kino_pairs pairs_of(int source, int outputs, double step, bool centred, kino_arena *arena)
{
    const kino_pairs pairs = {outputs,
                              {KINO_NEW(arena, int, outputs), KINO_NEW(arena, int, outputs)},
                              {KINO_NEW(arena, int16_t, outputs), KINO_NEW(arena, int16_t, outputs)}};
    for (int j = 0; j < outputs; j++) {
        const float place = (float)(centred ? (j + 0.5) * step - 0.5 : j * step), fraction = place - floorf(place);
        pairs.at[0][j] = (int)place;
        pairs.at[1][j] = KINO_MIN((int)place + 1, source - 1);
        pairs.weight[0][j] = (int16_t)lrintf(2048 * (1 - fraction));
        pairs.weight[1][j] = (int16_t)lrintf(2048 * fraction);
    }
    return pairs;
}

/* The long side becomes 256 pixels, if it has more. */
static kino_pairs shrink_bilinear(int source, int long_side, kino_arena *arena)
{
    const int outputs = (int)fmax(1, rint(source / fmax(long_side / 256.0, 1)));
    return pairs_of(source, outputs, (double)source / outputs, true, arena);
}

static kino_pairs shrink_by_skipping(int source, int width, kino_arena *arena)
{
    static const struct {
        int from_width, step;
    } steps[] = {{3200, 12}, {2100, 8}, {1700, 6}, {1200, 5}, {900, 4}, {600, 3}, {400, 2}, {0, 1}};
    int row = 0;
    while (width < steps[row].from_width)
        row++;
    const int step = steps[row].step;
    return pairs_of(source, (source + step - 1) / step, step, false, arena);
}

kino_change_meter *kino_new_change_meter(kino_shot_downscale downscale, int width, int height, kino_arena *arena)
{
    kino_change_meter *meter = KINO_NEW(arena, kino_change_meter, 1);
    const bool skips = downscale == KINO_SHRINK_BY_SKIPPING;
    const int long_side = KINO_MAX(width, height);
    meter->small.x = skips ? shrink_by_skipping(width, width, arena) : shrink_bilinear(width, long_side, arena);
    meter->small.y = skips ? shrink_by_skipping(height, width, arena) : shrink_bilinear(height, long_side, arena);
    meter->small.hsv = kino_alloc(arena, (size_t)meter->small.x.outputs * meter->small.y.outputs, 3);
    return meter;
}

double kino_measure_change(kino_change_meter *meter, const kino_yuv *yuv, kino_image image)
{
    const int64_t change = kino_pixels_for(kino_widest_isa())->update_miniature(yuv, image, &meter->small);
    const bool first = !meter->started;
    meter->started = true;
    return first ? 0 : (double)change / (3.0 * meter->small.x.outputs * meter->small.y.outputs);
}

bool kino_measure_frame(kino_change_meter *meter, const kino_frame *frame, double *score, kino_error *err)
{
    kino_yuv yuv;
    kino_image image = {0};
    const bool has_planes = frame->video->plugin->planes(frame->video->decoder, frame->index, &yuv);
    if (!has_planes && !kino_frame_as_stored(frame, &image, err))
        return false;
    *score = kino_measure_change(meter, has_planes ? &yuv : NULL, image);
    return true;
}
