/* The random choices of an SSTAP step. Each has a stream of its own, so no switch changes another's draws. */
#include "models/sstap/sstap.h"

/* k channels read the next step and k others the last: one draw for the labelled videos and one for the rest. */
static void draw_shift(const kino_sstap *model, kino_random *random, float *shift, kino_arena *scratch)
{
    const int channels = model->channels, k = KINO_MAX(1, channels / model->cfg->shift_divisor);
    int *rank = KINO_NEW(scratch, int, channels);
    for (int video = 0; video < model->labelled + model->unlabelled; video++) {
        if (video == 0 || video == model->labelled)
            kino_random_permutation(random, rank, channels);
        for (int channel = 0; channel < channels; channel++)
            *shift++ = rank[channel] < k ? 1.0F : rank[channel] < 2 * k ? -1.0F : 0.0F;
    }
}

void kino_sstap_draw(const kino_sstap *model, uint64_t seed, long step, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const int videos = model->labelled + model->unlabelled, length = model->net->cfg->length;

    float *noise = kino_batch_floats(batch, "negative_noise");
    kino_random random = kino_random_stream(seed, "negative_noise", step);
    const long cells =
        (long)model->labelled * kino_grid_triangle(&scratch, model->net->cfg->durations, length, length)->cells;
    for (long i = 0; i < cells; i++)
        noise[i] = (float)kino_random_uniform(&random);

    float *shift = kino_batch_floats(batch, "shift");
    random = kino_random_stream(seed, "shift", step);
    if (shift)
        draw_shift(model, &random, shift, &scratch);

    float *keep = kino_batch_floats(batch, "time_keep");
    random = kino_random_stream(seed, "time_keep", step);
    for (int i = 0; keep && i < videos * length; i++)
        keep[i] = kino_random_uniform(&random) >= model->cfg->mask_rate;

    float *in_order = kino_batch_floats(batch, "in_order");
    random = kino_random_stream(seed, "in_order", step);
    int *rank = KINO_NEW(&scratch, int, videos);
    kino_random_permutation(&random, rank, videos);
    for (int video = 0; in_order && video < videos; video++)
        in_order[video] = rank[video] >= videos / 2;
}
