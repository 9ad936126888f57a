/* Region features in the layout of DnS's dumps. A scene shows in a few directions of the channels, under a stronger
 * tint that each video has for itself, so copies look unlike each other until a model has learnt where to look. */
#include "copies.h"
#include "demo.h"

#include "kino/base/files.h"
#include "kino/data/h5.h"

enum { REGIONS = 4, CHANNELS = 32, TINTS = 4 };
static const double TINT = 1.5, NOISE = 0.3;

static void add_normal(float *values, int count, double deviation, kino_random random)
{
    for (int i = 0; i < count; i++)
        values[i] += (float)(deviation * kino_random_normal(&random));
}

static kino_named_array draw_video(const demo_copy *video, size_t number, kino_arena *arena)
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
    return (kino_named_array){video->name, {3, {(size_t)video->steps, REGIONS, CHANNELS}, values, NULL}};
}

bool write_regions(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    demo_copies videos;
    KINO_LIST(kino_named_array) dumps[2] = {0};
    if (!write_copy_annotations(folder, &arena, &videos, err))
        return false;
    for (size_t i = 0; i < videos.count; i++)
        KINO_PUSH(&arena, &dumps[videos.items[i].is_test], draw_video(&videos.items[i], i, &arena));
    return kino_h5_write(kino_join_path(&arena, folder, "vcdb.hdf5"), dumps[0].items, dumps[0].count, err) &&
           kino_h5_write(kino_join_path(&arena, folder, "fivr_5k.hdf5"), dumps[1].items, dumps[1].count, err);
}
