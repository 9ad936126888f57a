/* The stage that trains one scale's autoencoder. It needs no labels, so it sees every training video. */
#include "multi_embed.h"

void kino_multi_plan_denoising(multi_task *task, kino_findings *findings)
{
    kino_arena *arena = task->request.arena;
    const multi_scale *scale = task->scales;
    const int videos = (int)task->set.copies.videos.list.count, batch = KINO_MIN(task->denoising.batch, videos);
    task->videos = kino_sampler_new(task->request.seed, scale->name, videos, batch, arena);
    findings->steps_per_epoch = videos / batch;
    findings->summary = kino_format(arena, "%s\nautoencoder at %d x %d on %d videos a step", findings->summary,
                                    scale->view.size, scale->view.size, batch);
}

kino_tensor *kino_multi_denoising_loss(const multi_task *task, kino_graph *graph)
{
    const kino_autoencoder *net = &task->scales->net;
    const kino_keyframe_batch clean = kino_keyframe_inputs(net, graph, task->videos.batch, task->denoising.frames);
    return kino_autoencoder_loss(net, &clean);
}

/* Of each video, a random run of consecutive keyframes. */
bool kino_multi_fill_frames(multi_task *task, long step, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const multi_scale *scale = task->scales;
    const kino_features *features = task->set.features;
    const int *videos = kino_sampler_batch(&task->videos, step);
    kino_random random = kino_random_stream(task->request.seed, scale->net.scope, (uint64_t)step);
    int *lengths = KINO_NEW(&scratch, int, task->videos.batch);
    size_t filled = 0;
    for (int i = 0; i < task->videos.batch; i++) {
        const int keyframes = kino_features_steps(features, videos[i]) * kino_keyframes_in_shot(scale->view);
        lengths[i] = KINO_MIN(keyframes, task->denoising.frames);
        const int first = (int)kino_random_below(&random, keyframes - lengths[i] + 1);
        if (!kino_read_keyframes(features, videos[i], scale->view, first, lengths[i],
                                 kino_batch_floats(batch, "frames") + filled, err))
            return false;
        filled += (size_t)lengths[i] * scale->view.size * scale->view.size * 3;
    }
    kino_feed_recurrence(lengths, task->videos.batch, task->denoising.frames, batch);
    kino_random_normals(&random, kino_batch_floats(batch, "noise"), filled);
    return true;
}
