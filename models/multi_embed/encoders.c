/* The batches of the stage that trains one scale's encoder. Neither of its losses needs labels, so it sees every
 * training video. */
#include "eval/benchmarks/retrieval/copies.h"
#include "models/contrast.h"
#include "models/multi_embed/edits.h"
#include "models/multi_embed/model.h"

static kino_ints *copies_of_each(const kino_annotations *training)
{
    kino_ints *copies = KINO_NEW(training->arena, kino_ints, training->videos.count);
    for (size_t q = 0; q < training->queries.count; q++) {
        const kino_query *pair = &training->queries.items[q];
        KINO_PUSH(training->arena, &copies[pair->video], kino_partner(pair)->video);
        KINO_PUSH(training->arena, &copies[kino_partner(pair)->video], pair->video);
    }
    return copies;
}

long kino_plan_encoder(kino_model_context *model)
{
    multi_model *multi = model->self;
    const multi_scale *scale = multi->scales;
    const int videos = (int)model->training->videos.count, batch = KINO_MIN(multi->encoder.batch, videos);
    multi->videos = kino_sampler_new(model->seed, scale->name, videos, batch, model->arena);
    multi->families = kino_families(model->training, model->training->arena);
    multi->copies = copies_of_each(model->training);
    model->title = kino_format(model->arena, "%s at %d x %d on %d videos a step",
                               multi->encoder.loss == MULTI_DENOISING ? "autoencoder" : "encoder", scale->net.height,
                               scale->net.width, batch);
    return videos / batch;
}

static size_t frame_size(const multi_scale *scale) { return (size_t)scale->net.height * scale->net.width * KINO_RGB; }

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
        lengths[i] = KINO_MIN(keyframes, multi->encoder.frames);
        const int first = (int)kino_random_below(&random, keyframes - lengths[i] + 1);
        if (!kino_read_keyframes(video, scale, first, lengths[i], kino_batch_floats(batch, "frames") + filled, err))
            return false;
        filled += lengths[i] * frame_size(scale);
    }
    kino_feed_keyframes(lengths, (int)drawn.count, multi->encoder.frames, batch);
    kino_random_normals(&random, kino_batch_floats(batch, "noise"), filled);
    return true;
}

/* Edits a run of a video's keyframes into `out`. The run starts within half its length of the share `place` of the
 * video, so two runs at one place have frames in common. Returns its length, or 0 after an error. */
static int add_edited_clip(const multi_model *multi, const kino_rows *video, double place, kino_random *random,
                           float *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    multi_scale finer = *multi->scales;
    finer.net.height *= 2;
    finer.net.width *= 2;
    const int keyframes = kino_count_keyframes(video, &finer), length = KINO_MIN(keyframes, multi->encoder.frames);
    const int start = (int)(place * keyframes - length * kino_random_uniform(random));
    float *frames = KINO_NEW(&scratch, float, length *frame_size(&finer));
    if (!kino_read_keyframes(video, &finer, KINO_MIN(KINO_MAX(start, 0), keyframes - length), length, frames, err))
        return 0;
    const kino_frame_edit edit = kino_draw_edit(random);
    for (int t = 0; t < length; t++)
        kino_edit_frame(&edit, frames + t * frame_size(&finer), multi->scales->net.width,
                        out + t * frame_size(multi->scales));
    return length;
}

/* A video's partner is itself or one of its labelled copies, each as likely as any other. */
bool kino_fill_edited_copies(const kino_model_context *model, long step, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    multi_model *multi = model->self;
    const kino_ints drawn = kino_sampler_batch(&multi->videos, step);
    const int pairs = (int)drawn.count;
    kino_random random = kino_random_stream(model->seed, multi->scales->net.scope, (uint64_t)step);
    int *videos = KINO_NEW(&scratch, int, 2 * drawn.count), *lengths = KINO_NEW(&scratch, int, 2 * drawn.count);
    double *places = KINO_NEW(&scratch, double, pairs);
    for (int i = 0; i < pairs; i++) {
        const kino_ints copies = multi->copies[drawn.items[i]];
        const size_t partner = kino_random_below(&random, copies.count + 1);
        videos[i] = drawn.items[i];
        videos[pairs + i] = partner < copies.count ? copies.items[partner] : drawn.items[i];
        places[i] = kino_random_uniform(&random);
    }
    float *frames = kino_batch_floats(batch, "frames");
    for (int clip = 0; clip < 2 * pairs; clip++) {
        const kino_rows *video = &model->training->videos.items[videos[clip]].features;
        lengths[clip] = add_edited_clip(multi, video, places[clip % pairs], &random, frames, err);
        if (!lengths[clip])
            return false;
        frames += lengths[clip] * frame_size(multi->scales);
    }
    kino_feed_keyframes(lengths, 2 * pairs, multi->encoder.frames, batch);
    kino_fill_contrast(videos, 2 * pairs, pairs, multi->families, batch);
    return true;
}
