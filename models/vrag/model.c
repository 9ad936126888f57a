/* VRAG's options, its batches of triplets, and the names of its checkpoints. */
#include "models/vrag/model.h"

#include "base/files.h"
#include "models/checkpoints.h"
#include "models/contrast.h"
#include "models/retrieval_data.h"

#define OPTION(field, ...) KINO_OPTION(vrag_model, field, __VA_ARGS__)
static const kino_option data_options[] = {
    OPTION(frame_rates, .preset = "", .help = "VCDB's folder video-metadata; without it, a frame is a second."),
    OPTION(double_short, .preset = "false", .published = "true", .reproduces_bug = true,
           .help = "Repeat the frames of a clip of two."),
    {0},
};

static const kino_option training_options[] = {
    OPTION(batch, .preset = "1", .range = "[1, 256]", .help = "The triplets in a step."),
    OPTION(
        loss, .preset = "triplet", .choices = "triplet|contrastive",
        .help =
            "An anchor meets its own negative in a hinge (triplet), or all clips of the step in a softmax (InfoNCE)."),
    OPTION(temperature, .preset = "0.05", .range = "[0.001, inf)",
           .help = "The contrastive loss divides the cosines by this."),
    OPTION(clip_frames, .preset = "64", .range = "[5, 1024]", .help = "The most frames in a clip."),
    OPTION(triplets, .preset = "1000", .range = "[1, 10000000]",
           .help = "An epoch has so many triplets from each pool."),
    OPTION(pools, .preset = "both", .choices = "both|copies|augmented", .may_be_auto = true,
           .help = "Positives are annotated copies, or crops and fast-forwards of the anchor."),
    OPTION(negatives, .preset = "listed", .choices = "listed|mined",
           .help = "Negatives are mined; or, with listed, are those of triplets.pk if data.train has it."),
    OPTION(min_overlap, .preset = "0.8", .range = "[0, 1)",
           .help = "Mining takes the pairs of copies that overlap by more than this share."),
    OPTION(nearest, .preset = "32", .range = "[1, 1024]",
           .help = "An anchor with no distractor nearer than its positive gets so many nearest videos as negatives."),
    OPTION(whitening_frames, .preset = "20000", .range = "[2, inf)",
           .help = "The whitening of model.whitening is fitted on so many frames."),
    {0},
};

static const kino_option inference_options[] = {
    OPTION(level, .preset = "video", .choices = "video|shot",
           .help = "Embed a video as one vector, or as one for each shot."),
    OPTION(shot_threshold, .preset = "0.75", .range = "[-1, 1]",
           .help = "A shot starts where the cosine of two frames is below this."),
    OPTION(similarity, .preset = "chamfer", .choices = "chamfer|symmetric",
           .help = "How the shots of two videos are compared."),
    OPTION(input_share, .preset = "0", .range = "[0, 1]",
           .help = "This share of a similarity is the cosine of the clips' mean regions, which keeps what training "
                   "learns to ignore."),
    OPTION(expansion, .preset = "0", .range = "[0, 1000]",
           .help = "Average a query's embedding with so many of its nearest videos."),
    OPTION(frames_at_once, .preset = "320", .range = "[4, 16384]",
           .help = "At most so many frames are in memory; a longer clip takes twice the time for each frame."),
    {0},
};

static const kino_section sections[] = {
    {"data", data_options, 0},
    {"model", kino_vrag_options, offsetof(vrag_model, net)},
    {"train", training_options, 0},
    {"eval", inference_options, 0},
    {0},
};

static bool open_model(kino_model_context *model, kino_error *err)
{
    const vrag_model *vrag = model->self;
    kino_retrieval_data *data = model->task;
    data->key = "rmac-features|features";
    if (vrag->net.shortcut && vrag->net.parts != KINO_VRAG_ALL)
        return kino_fail(err, "model.shortcut: adds the pooled input, which needs model.parts=all");
    return !vrag->expansion || vrag->level == VRAG_VIDEO_LEVEL ||
           kino_fail(err, "eval.expansion: needs one vector for each video, but eval.level is shot");
}

bool kino_vrag_check_capacity(int frames, int width, const char *options, kino_error *err)
{
    return (size_t)frames * width <= KINO_MAX_ARRAY_VALUES ||
           kino_fail(err, "%s: %d frames of %d values are more than the limit of %zu at once", options, frames, width,
                     KINO_MAX_ARRAY_VALUES);
}

static bool open_pools(vrag_model *vrag, const kino_annotations *copies, kino_error *err)
{
    vrag->mines = vrag->negatives == VRAG_MINED || !kino_copies_detail_of(copies)->listed.count;
    if (vrag->pools != VRAG_AUGMENTED)
        vrag->pool[0] = kino_pool_of_copies(copies, !vrag->mines, vrag->min_overlap, copies->arena);
    if (vrag->pools != VRAG_COPIES)
        vrag->pool[1] = kino_pool_of_videos(copies, !vrag->mines, copies->arena);
    if (vrag->pools != VRAG_AUGMENTED && !vrag->pool[0].count)
        return kino_fail(err,
                         "none of the %zu labelled pairs has %d copied frames and %s; train.pools=augmented needs none",
                         copies->queries.count, KINO_LEAST_OVERLAP,
                         vrag->mines ? "more than train.min_overlap" : "a listed negative");
    if (vrag->pools != VRAG_COPIES && !vrag->pool[1].count)
        return kino_fail(err, "data.train: no video of pool2 has a listed negative; set train.negatives=mined");
    return kino_has_two_families(copies) ||
           kino_fail(err, "all training videos copy each other, so none is a negative");
}

static void free_draw(void *arena) { kino_arena_free(arena); }

/* A covariance needs many more samples than directions, and a frame's regions are too alike to count apart. */
static void settle_options(const kino_model_context *model)
{
    enum { FRAMES_FOR_A_DIRECTION = 4 };
    const vrag_model *vrag = model->self;
    const kino_annotations *copies = model->training;
    long frames = 0;
    for (size_t v = 0; v < copies->videos.count; v++)
        frames += copies->videos.items[v].features.count;
    const long directions = KINO_MAX(KINO_MIN(frames, vrag->whitening_frames) / FRAMES_FOR_A_DIRECTION, 1);
    kino_settle(model, "model.whitening", (double)KINO_MIN(directions, KINO_MIN(vrag->channels, vrag->net.embedding)),
                "there are %ld frames, with regions of %d channels", frames, vrag->channels);
    kino_settle_text(model, "train.pools", copies->queries.count ? "both" : "augmented",
                     "there are %zu pairs of copies", copies->queries.count);
}

static bool plan(kino_model_context *model, long *steps_per_epoch, kino_error *err)
{
    vrag_model *vrag = model->self;
    const kino_retrieval_data *data = model->task;
    const kino_annotations *copies = model->training;
    vrag->channels = vrag_channels(&copies->videos.items->features);
    vrag->regions = model->width / vrag->channels;
    vrag->families = kino_families(copies, copies->arena);
    settle_options(model);
    const int frames = 3 * vrag->batch * vrag->clip_frames;
    if (!kino_vrag_check_capacity(frames, model->width, "train.batch and train.clip_frames", err))
        return false;
    const char *rates = kino_join_path(model->arena, data->root, vrag->frame_rates);
    if ((*vrag->frame_rates && !kino_read_frame_rates(rates, copies, err)) || !open_pools(vrag, copies, err))
        return false;
    vrag->draw.size = (long)vrag->triplets * (vrag->pools == VRAG_BOTH_POOLS ? 2 : 1);
    kino_defer(copies->arena, free_draw, &vrag->draw.arena);
    *steps_per_epoch = KINO_MAX(vrag->draw.size / vrag->batch, 1);
    model->title = kino_format(
        model->arena, "VRAG on %d regions of %d channels; pools of %zu copies and %zu videos, with %s negatives",
        vrag->regions, vrag->channels, vrag->pool[0].count, vrag->pool[1].count, vrag->mines ? "mined" : "listed");
    return true;
}

static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    const vrag_model *vrag = model->self;
    kino_tensor *x = kino_vrag_input(graph, 3 * vrag->batch, vrag->clip_frames * vrag->regions, vrag->channels);
    kino_tensor *loss = vrag->loss == VRAG_TRIPLET ? kino_vrag_loss(&vrag->net, x, vrag->regions)
                                                   : kino_contrast_pairs(kino_vrag(&vrag->net, x, vrag->regions),
                                                                         vrag->batch, vrag->temperature);
    kino_vrag_keep_negatives(vrag, graph);
    return loss;
}

/* Triplet `number` of the whole run. */
static kino_triplet triplet_at(const kino_model_context *model, long number)
{
    vrag_model *vrag = model->self;
    const long draw = number / vrag->draw.size;
    if (!vrag->draw.entries || vrag->draw.number != draw) {
        kino_random random = kino_random_stream(model->seed, "entries", (uint64_t)draw);
        kino_arena_free(&vrag->draw.arena);
        vrag->draw.entries = kino_draw_entries(vrag->pool, vrag->triplets, &random, &vrag->draw.arena);
        vrag->draw.number = draw;
    }
    kino_random random = kino_random_stream(model->seed, "clips", (uint64_t)number);
    return kino_draw_triplet(vrag->draw.entries[number % vrag->draw.size], model->training->videos.items,
                             vrag->clip_frames, &random);
}

/* Frame by frame, since other clips will share some. Without a cache, those that a fast-forward skips are read too. */
static bool add_clip(const kino_model_context *model, kino_clip clip, int place, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const vrag_model *vrag = model->self;
    const kino_rows *video = &model->training->videos.items[clip.video].features;
    const float *frames = kino_read_rows(video, clip.first, (clip.count - 1) * clip.step + 1, &scratch, err);
    if (!frames)
        return false;
    int *offsets = kino_batch_integers(batch, "offsets");
    const int times = vrag_doubles(vrag, clip.count) ? 2 : 1;
    for (int t = 0; t < clip.count * times; t++)
        kino_batch_put(batch, "features",
                       (kino_piece){frames + (size_t)(t / times) * clip.step * video->width, vrag->regions,
                                    vrag->channels, .row = offsets[place] + t * vrag->regions,
                                    .lasting = video->values && !video->standard});
    offsets[place + 1] = offsets[place] + clip.count * times * vrag->regions;
    return true;
}

static bool fill(kino_model_context *model, kino_progress progress, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const vrag_model *vrag = model->self;
    const int triplets = vrag->batch;
    kino_clip *clips = kino_alloc(&scratch, 3 * (size_t)triplets, sizeof *clips);
    for (int i = 0; i < triplets; i++) {
        const kino_triplet triplet = triplet_at(model, progress.step * triplets + i);
        clips[i] = triplet.anchor;
        clips[triplets + i] = triplet.positive;
        clips[2 * triplets + i] = triplet.negative;
    }
    int *videos = kino_alloc(&scratch, 3 * (size_t)triplets, sizeof *videos);
    for (int i = 0; i < 3 * triplets; i++) {
        videos[i] = clips[i].video;
        if (!add_clip(model, clips[i], i, batch, err))
            return false;
    }
    if (vrag->loss == VRAG_CONTRASTIVE)
        kino_fill_contrast(videos, 3 * triplets, triplets, vrag->families, batch);
    return true;
}

#define FIRST_LAYER "downsample_net.net.net.0.weight"

static bool study(const kino_model_context *model __attribute__((unused)), kino_incoming *in,
                  kino_error *err __attribute__((unused)))
{
    kino_imply_size(in, "model.hidden", kino_stored_size(in, FIRST_LAYER, 0));
    kino_imply_size(in, "model.keys", kino_stored_size(in, "gnn.batch_similarity_fn1.query_net.weight", 0));
    kino_imply_size(in, "model.layers", kino_stored_layers(in, "gnn.gc_layer", 1, ".net.net.0.weight"));
    kino_imply_size(in, "model.embedding", kino_stored_size(in, "embedding_net.2.weight", 0));
    kino_imply(in, "model.whitening=%d", kino_stored_size(in, KINO_WHITENING_MATRIX, 0));
    return true;
}

/* The width of a region is no option: it comes with the features. */
static void declare(const kino_model_context *model, const kino_incoming *in, kino_graph *graph)
{
    const kino_vrag_config *net = &((const vrag_model *)model->self)->net;
    const int channels = KINO_MAX(kino_stored_size(in, net->whitening ? KINO_WHITENING_MATRIX : FIRST_LAYER, 1), 1);
    kino_vrag(net, kino_vrag_input(graph, 1, 1, channels), 1);
}

static void prepare_export(const kino_model_context *model __attribute__((unused)), kino_outgoing *out)
{
    static const char *assumed[] = {
        "model.mixing=attention",        "model.pooling=attention",      "model.parts=all",
        "model.shared_projection=false", "model.normalize_inputs=false", "model.whitening=0",
        "model.shortcut=false"};
    out->assumed = (kino_strings){assumed, KINO_COUNT(assumed), KINO_COUNT(assumed)};
}

const kino_model kino_vrag_model = {
    .name = "vrag",
    .summary = "VRAG, which attends over a video's regions and pools them into one vector",
    .task = "retrieval",
    .size = sizeof(vrag_model),
    .sections = sections,
    .open = open_model,
    .objective = objective,
    .own_batches =
        &(const kino_own_batches){
            .plan = plan, .begin_epoch = kino_vrag_mine, .fill = fill, .fit = kino_vrag_fit_whitening},
    .retriever = kino_vrag_retriever,
    .checkpoints = &(const kino_checkpoint_names){study, declare, .prepare = prepare_export},
};
