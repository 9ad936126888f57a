/* The stage that trains one scale's autoencoder. It needs no labels, so it sees every training video. */
#include "models/multi_embed/model.h"

long kino_plan_denoising(kino_model_context *model)
{
    multi_model *multi = model->self;
    const multi_scale *scale = multi->scales;
    const int videos = (int)model->training->videos.count, batch = KINO_MIN(multi->denoising.batch, videos);
    multi->videos = kino_sampler_new(model->seed, scale->name, videos, batch, model->arena);
    model->title = kino_format(model->arena, "autoencoder at %d x %d on %d videos a step", scale->net.height,
                               scale->net.width, batch);
    return videos / batch;
}

/* Of each video, a random run of consecutive keyframes. */
bool kino_fill_denoising(const kino_model_context *model, long step, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    multi_model *multi = model->self;
    const multi_scale *scale = multi->scales;
    const kino_ints drawn = kino_sampler_batch(&multi->videos, step);
    kino_random random = kino_random_stream(model->seed, scale->net.scope, (uint64_t)step);
    int *lengths = KINO_NEW(&scratch, int, drawn.count);
    size_t filled = 0;
    for (size_t i = 0; i < drawn.count; i++) {
        const kino_rows *video = &model->training->videos.items[drawn.items[i]].features;
        const int keyframes = kino_count_keyframes(video, scale);
        lengths[i] = KINO_MIN(keyframes, multi->denoising.frames);
        const int first = (int)kino_random_below(&random, keyframes - lengths[i] + 1);
        if (!kino_read_keyframes(video, scale, first, lengths[i], kino_batch_floats(batch, "frames") + filled, err))
            return false;
        filled += (size_t)lengths[i] * scale->net.height * scale->net.width * 3;
    }
    kino_feed_recurrence(lengths, (int)drawn.count, multi->denoising.frames, batch);
    kino_random_normals(&random, kino_batch_floats(batch, "noise"), filled);
    return true;
}
