/* The random choices of an SSTAP step. Each has a stream of its own, so no switch changes another's draws. */
#include "models/sstap/sstap.h"

/* k channels read the next step and k others the last: one draw for the labelled videos and one for the rest. */
static void draw_shift(const kino_model_context *model, kino_random *random, float *shift, kino_arena *scratch)
{
    const kino_sstap *cfg = model->self;
    const int channels = model->width, k = KINO_MAX(1, channels / cfg->shift_divisor);
    int *rank = KINO_NEW(scratch, int, channels);
    for (int video = 0; video < model->batch.items; video++) {
        if (video == 0 || video == model->batch.labelled)
            kino_random_permutation(random, rank, channels);
        for (int channel = 0; channel < channels; channel++)
            *shift++ = rank[channel] < k ? 1.0F : rank[channel] < 2 * k ? -1.0F : 0.0F;
    }
}

void kino_sstap_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                        kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_sstap *cfg = model->self;
    const int videos = model->batch.items;
    kino_map_targets(model, items, count, progress, batch);

    float *shift = kino_batch_floats(batch, "shift");
    kino_random random = kino_random_stream(model->seed, "shift", progress.step);
    if (shift)
        draw_shift(model, &random, shift, &scratch);

    float *keep = kino_batch_floats(batch, "time_keep");
    random = kino_random_stream(model->seed, "time_keep", progress.step);
    for (int i = 0; keep && i < videos * cfg->map.length; i++)
        keep[i] = kino_random_uniform(&random) >= cfg->mask_rate;

    float *in_order = kino_batch_floats(batch, "in_order");
    random = kino_random_stream(model->seed, "in_order", progress.step);
    int *rank = KINO_NEW(&scratch, int, videos);
    kino_random_permutation(&random, rank, videos);
    for (int video = 0; in_order && video < videos; video++)
        in_order[video] = rank[video] >= videos / 2;
}
