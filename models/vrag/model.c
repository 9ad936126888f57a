#include "vrag.h"

#include "kino/task.h"

#include <string.h>

#define OPTION(field, ...) KINO_OPTION(vrag_training, field, __VA_ARGS__)
static const kino_option training_options[] = {
    OPTION(batch, .preset = "1", .range = "[1, 256]", .help = "triplets in a step"),
    OPTION(clip_frames, .preset = "64", .range = "[5, 1024]", .help = "the most frames in a clip"),
    OPTION(triplets, .preset = "1000", .range = "[1, 10000000]", .help = "from each pool in an epoch"),
    OPTION(pools, .preset = "both", .choices = "both|copies|augmented",
           .help = "positives are annotated copies, or crops and fast-forwards of the anchor"),
    OPTION(negatives, .preset = "listed", .choices = "listed|mined",
           .help = "listed: those of triplets.pk, if data.train has it"),
    OPTION(min_overlap, .preset = "0.8", .range = "[0, 1)", .help = "mining takes the pairs that overlap by more"),
    OPTION(nearest, .preset = "32", .range = "[1, 1024]",
           .help = "mined for an anchor with no distractor nearer than its positive"),
    OPTION(whitening_frames, .preset = "20000", .range = "[2, inf)", .help = "that model.whitening is fitted on"),
    {0},
};

#undef OPTION
#define OPTION(field, ...) KINO_OPTION(vrag_frames, field, __VA_ARGS__)
static const kino_option frame_options[] = {
    OPTION(frame_rates, .preset = "", .help = "VCDB's folder video-metadata; without it, a frame is a second"),
    OPTION(double_short, .preset = "false", .published = "true", .help = "repeat the frames of a clip of two"),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(vrag_task, data)},
    {"data", kino_retrieval_options, offsetof(vrag_task, retrieval)},
    {"data", frame_options, offsetof(vrag_task, reading)},
    {"model", kino_vrag_options, offsetof(vrag_task, model)},
    {"train", training_options, offsetof(vrag_task, training)},
    {"eval", kino_vrag_inference_options, offsetof(vrag_task, inference)},
    {0},
};

static const kino_feature_config layout = {.key = "rmac-features|features"};

static bool check_options(const vrag_task *task, kino_error *err)
{
    return !task->inference.expansion || task->inference.level == VRAG_VIDEO_LEVEL ||
           kino_fail(err, "eval.expansion: needs one vector for each video, but eval.level is shot");
}

bool kino_vrag_check_room(const kino_features *features, int frames, const char *options, kino_error *err)
{
    return (size_t)frames * kino_features_width(features) <= KINO_MAX_ARRAY_VALUES ||
           kino_fail(err, "%s: %d frames of %d values are more than the limit of %zu at once", options, frames,
                     kino_features_width(features), KINO_MAX_ARRAY_VALUES);
}

static bool has_two_families(const kino_retrieval_set *set)
{
    for (size_t video = 0; video < set->copies.videos.list.count; video++)
        if (set->families[video] != set->families[0])
            return true;
    return false;
}

static bool open_pools(vrag_task *task, kino_error *err)
{
    kino_arena *arena = task->request.arena;
    const vrag_training *cfg = &task->training;
    const kino_copies *copies = &task->set.copies;
    double *fps = KINO_NEW(arena, double, copies->videos.list.count);
    if (*task->reading.frame_rates &&
        !kino_read_frame_rates(kino_data_file(&task->data, task->reading.frame_rates, arena), copies, fps, err))
        return false;
    task->frames = KINO_NEW(arena, int, copies->videos.list.count);
    for (int video = 0; video < (int)copies->videos.list.count; video++)
        task->frames[video] = kino_features_steps(task->set.features, video);
    task->mines = cfg->negatives == VRAG_MINED || !copies->listed.count;

    const kino_pool_source source = {copies, task->frames, fps, !task->mines, cfg->min_overlap};
    if (cfg->pools != VRAG_AUGMENTED)
        task->pools[0] = kino_pool_of_copies(&source, arena);
    if (cfg->pools != VRAG_COPIES)
        task->pools[1] = kino_pool_of_videos(&source, arena);
    if (cfg->pools != VRAG_AUGMENTED && !task->pools[0].count)
        return kino_fail(
            err, "none of the %zu labelled pairs has %d copied frames and %s; train.pools=augmented needs none",
            copies->pairs.count, KINO_LEAST_OVERLAP, task->mines ? "more than train.min_overlap" : "a listed negative");
    if (cfg->pools != VRAG_COPIES && !task->pools[1].count)
        return kino_fail(err, "data.train: no video of pool2 has a listed negative; set train.negatives=mined");
    return has_two_families(&task->set) || kino_fail(err, "all training videos copy each other, so none is a negative");
}

static void free_draw(void *arena) { kino_arena_free(arena); }

static bool open_task(void *self, const kino_request *request, kino_findings *findings, kino_error *err)
{
    vrag_task *task = self;
    task->request = *request;
    if (!check_options(task, err) || !kino_retrieval_open(&task->data, &task->retrieval, layout, kino_vrag_retriever,
                                                          request, &task->set, findings, err))
        return false;
    if (!request->training)
        return true;
    task->channels = vrag_channels(task->set.features);
    task->regions = kino_features_width(task->set.features) / task->channels;
    const int frames = 3 * task->training.batch * task->training.clip_frames;
    if (!kino_vrag_check_room(task->set.features, frames, "train.batch and train.clip_frames", err) ||
        !open_pools(task, err))
        return false;
    task->draw.size = (long)task->training.triplets * (task->training.pools == VRAG_BOTH_POOLS ? 2 : 1);
    kino_defer(request->arena, free_draw, &task->draw.arena);
    findings->steps_per_epoch = KINO_MAX(task->draw.size / task->training.batch, 1);
    findings->summary = kino_format(
        request->arena, "%s\nVRAG on %d regions of %d channels; pools of %zu copies and %zu videos, with %s negatives",
        findings->summary, task->regions, task->channels, task->pools[0].count, task->pools[1].count,
        task->mines ? "mined" : "listed");
    return true;
}

static kino_objective objective(void *self, kino_graph *graph)
{
    const vrag_task *task = self;
    const int clips = 3 * task->training.batch, longest = task->training.clip_frames * task->regions;
    kino_tensor *x =
        kino_input(graph, "features", kino_packed(graph, "offsets", clips, clips * longest, longest, task->channels));
    kino_tensor *loss = kino_vrag_loss(&task->model, x, task->regions);
    kino_vrag_keep_negatives(task, graph);
    return (kino_objective){.loss = loss};
}

static bool begin_epoch(void *self, kino_weights *weights, long epoch __attribute__((unused)),
                        bool midway __attribute__((unused)), kino_error *err)
{
    vrag_task *task = self;
    task->prepared = task->prepared || kino_vrag_prepare(task, weights, err);
    return task->prepared;
}

/* Triplet `number` of the whole run. */
static kino_triplet triplet_at(vrag_task *task, long number)
{
    const long draw = number / task->draw.size;
    if (!task->draw.entries || task->draw.number != draw) {
        kino_random random = kino_random_stream(task->request.seed, "entries", (uint64_t)draw);
        kino_arena_free(&task->draw.arena);
        task->draw.entries = kino_draw_entries(task->pools, task->training.triplets, &random, &task->draw.arena);
        task->draw.number = draw;
    }
    kino_random random = kino_random_stream(task->request.seed, "clips", (uint64_t)number);
    return kino_draw_triplet(task->draw.entries[number % task->draw.size], task->frames, task->training.clip_frames,
                             &random);
}

/* Frame by frame, since other clips will share some. Without a cache, those that a fast-forward skips are read too. */
static bool add_clip(const vrag_task *task, kino_clip clip, int place, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    int *offsets = kino_batch_integers(batch, "offsets");
    const int times = vrag_doubles(task, clip.count) ? 2 : 1, spanned = (clip.count - 1) * clip.step + 1;
    const size_t size = (size_t)task->regions * task->channels;
    const float *cached = kino_features_cached(task->set.features, clip.video);
    float *read = cached ? NULL : kino_alloc(&scratch, spanned * size, sizeof *read);
    if (read && !kino_features_read(task->set.features, clip.video, clip.first, spanned, read, err))
        return false;
    const float *frames = read ? read : cached + clip.first * size;
    for (int t = 0; t < clip.count * times; t++)
        kino_batch_put(batch, "features",
                       (kino_piece){frames + t / times * size * clip.step, task->regions, task->channels,
                                    .row = offsets[place] + t * task->regions, .lasting = !read});
    offsets[place + 1] = offsets[place] + clip.count * times * task->regions;
    return true;
}

static bool fill(void *self, kino_progress moment, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    vrag_task *task = self;
    const int triplets = task->training.batch;
    kino_clip *clips = kino_alloc(&scratch, 3 * (size_t)triplets, sizeof *clips);
    for (int i = 0; i < triplets; i++) {
        const kino_triplet triplet = triplet_at(task, moment.step * triplets + i);
        clips[i] = triplet.anchor;
        clips[triplets + i] = triplet.positive;
        clips[2 * triplets + i] = triplet.negative;
    }
    for (int i = 0; i < 3 * triplets; i++)
        if (!add_clip(task, clips[i], i, batch, err))
            return false;
    return true;
}

static bool open_to_predict(void *self, const kino_request *request __attribute__((unused)), kino_input_format *format,
                            kino_error *err)
{
    format->video = layout;
    return check_options(self, err);
}

const kino_task kino_vrag_task = {
    .name = "vrag",
    .summary = "video-to-video retrieval with VRAG",
    .size = sizeof(vrag_task),
    .sections = sections,
    .open = open_task,
    .objective = objective,
    .begin_epoch = begin_epoch,
    .fill = fill,
    .validate = kino_retrieval_validate,
    .evaluate = kino_retrieval_evaluate,
    .open_to_predict = open_to_predict,
    .retriever = kino_vrag_retriever,
    .exchange = &kino_vrag_exchange,
};
