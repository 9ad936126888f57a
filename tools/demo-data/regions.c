/* Region features in the layout of DnS's dumps. A scene shows in a few directions of the channels, under a stronger
 * tint that each video has for itself, so copies look unlike each other until a model has learnt where to look. */
#include "copies.h"
#include "demo.h"

enum { REGIONS = 4, CHANNELS = 32, TINTS = 4 };
static const double TINT = 1.5, NOISE = 0.3;

static void add_normal(float *values, int count, double deviation, kino_random random)
{
    for (int i = 0; i < count; i++)
        values[i] += (float)(deviation * kino_random_normal(&random));
}

static kino_array draw_video(const demo_copy *video, size_t number, kino_arena *arena)
{
    float tint[CHANNELS] = {0};
    kino_random random = kino_random_stream(0, "tint", number);
    for (int i = 0; i < TINTS; i++)
        add_normal(tint, CHANNELS, TINT * kino_random_normal(&random), kino_random_stream(0, "tints", (uint64_t)i));

    float *values = kino_alloc(arena, (size_t)video->steps * REGIONS * CHANNELS, sizeof *values), *region = values;
    for (int shot = 0; shot < SHOTS; shot++)
        for (int i = 0; i < video->lengths[shot] * REGIONS; i++, region += CHANNELS) {
            for (int c = 0; c < CHANNELS; c++)
                region[c] = tint[c] + (float)(NOISE * kino_random_normal(&random));
            add_normal(region, CHANNELS, 1, kino_random_stream(0, "scene", (uint64_t)video->scenes[shot]));
        }
    return (kino_array){3, {(size_t)video->steps, REGIONS, CHANNELS}, values, NULL};
}

bool write_regions(const char *folder, kino_error *err)
{
    return write_copies(folder, draw_video, "vcdb.hdf5", "fivr_5k.hdf5", err);
}
