/* Region features as DnS's dumps and VRAG's files have them. A scene shows in a few directions of the channels, under a
 * stronger tint that each video has for itself, so copies look unlike each other until a model has learnt where to
 * look. */
#include "copies.h"
#include "demo.h"

#include "base/files.h"
#include "data/formats/h5.h"

enum { SIDE = 2, REGIONS = SIDE * SIDE, CHANNELS = 32, TINTS = 4, FPS = 25 };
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

bool write_regions(const char *folder, kino_error *err) { return write_copies(folder, draw_video, ".hdf5", err); }

/* VRAG's own layout has a file for each video, with the channels first, and VCDB's frame rates. */
static bool write_rmac_video(const char *folder, const demo_copy *video, size_t number, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const kino_array drawn = draw_video(video, number, &arena);
    const size_t count = kino_array_size(&drawn), frame = (size_t)REGIONS * CHANNELS;
    float *turned = KINO_NEW(&arena, float, count);
    for (size_t i = 0; i < count; i++)
        turned[i - i % frame + i % CHANNELS * REGIONS + i % frame / CHANNELS] = drawn.floats[i];
    const kino_named_array array = {"rmac-features", {4, {drawn.shape[0], CHANNELS, SIDE, SIDE}, turned, NULL}};
    const char *dataset = video->is_test ? "fivr5k" : "vcdb", *topic = video->is_test ? "" : "generated.";
    const char *features = kino_format(&arena, "%s/%s/frame-features/rmac", folder, dataset);
    const char *rates = kino_join_path(&arena, folder, "vcdb/video-metadata");
    return kino_make_folder(features, err) &&
           kino_h5_write(kino_format(&arena, "%s/%s%s.mp4.hdf5", features, topic, video->name), &array, 1, err) &&
           (video->is_test ||
            (kino_make_folder(rates, err) &&
             kino_write_text(kino_format(&arena, "%s/%s.mp4.json", rates, video->name),
                             kino_format(&arena, "{\"n-frames\": %d, \"fps\": %d}\n", FPS * video->steps, FPS), err)));
}

bool write_rmac(const char *folder, kino_error *err)
{
    static const char *const others[] = {"fivr200k", "ccweb", "evve"};
    KINO_SCOPED_ARENA(arena);
    demo_copies videos = {0};
    bool written = write_copy_labels(folder, &arena, &videos, err);
    for (size_t i = 0; written && i < videos.count; i++)
        written = write_rmac_video(folder, &videos.items[i], i, err);
    for (size_t i = 0; written && i < KINO_COUNT(others); i++)
        written = write_link("fivr5k", kino_join_path(&arena, folder, others[i]), err);
    return written;
}
