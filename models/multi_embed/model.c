#include "multi_embed.h"

#include "kino/task.h"

#define OPTION(field, ...) KINO_OPTION(multi_variant, field, __VA_ARGS__)
static const kino_option variant_options[] = {
    OPTION(variant, .preset = "multi-2", .choices = "uni|multi-1|multi-2",
           .help = "the cosine at the high scale, the mean of both scales' cosines, or the scorer"),
    OPTION(high, .preset = "64", .range = "[4, 512]", .fixes_weights = true,
           .help = "pixels each way at the high scale; a multiple of 4"),
    OPTION(low, .preset = "32", .range = "[4, 512]", .fixes_weights = true, .help = "the same at the low scale"),
    OPTION(first_and_last, .preset = "false", .fixes_weights = true,
           .help = "2h: the low scale, or Uni's only one, sees each shot's first and last frame, not its middle"),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(multi_denoising, field, __VA_ARGS__)
static const kino_option denoising_options[] = {
    OPTION(epochs, .preset = "20", .range = "[0, 1000000]", .help = "length of each autoencoder's stage"),
    OPTION(steps_per_epoch, .preset = "0", .range = "[0, inf)", .help = "0 for one pass over the videos"),
    OPTION(lr, .preset = "0.001", .range = "[0, inf)", .help = "their learning rate"),
    OPTION(batch, .preset = "8", .range = "[1, 1024]", .help = "videos in a step"),
    OPTION(frames, .preset = "16", .range = "[1, 256]", .help = "most consecutive keyframes of a video in a step"),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(multi_training, field, __VA_ARGS__)
static const kino_option training_options[] = {
    OPTION(stage, .preset = "final", .choices = "high|low|final", .fixes_weights = true,
           .help = "one autoencoder alone, or the whole model after both"),
    OPTION(batch, .preset = "128", .range = "[1, 4096]", .help = "pairs in a step of the scorer"),
    OPTION(balance, .preset = "1", .range = "[1, 64]",
           .help = "k of k:k; an epoch has k related and k unrelated pairs for each pair of copies"),
    {0},
};

static const kino_option pixel_options[] = {
    KINO_OPTION(kino_feature_config, white, .preset = "255", .range = "[1, 65535]",
                .help = "the stored value of white: 255 for bytes, or 1"),
    {0},
};

static const kino_option overlap_options[] = {
    KINO_OPTION(kino_retrieval_config, allow_overlap, .preset = "false", .published = "true",
                .help = "let test videos and their labels train, as the paper seems to"),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(multi_task, data)},
    {"data", kino_retrieval_options, offsetof(multi_task, retrieval)},
    {"data", overlap_options, offsetof(multi_task, retrieval)},
    {"data", pixel_options, offsetof(multi_task, layout)},
    {"model", variant_options, offsetof(multi_task, variant)},
    {"model", kino_multi_embed_options, offsetof(multi_task, model)},
    {"autoencoder", denoising_options, offsetof(multi_task, denoising)},
    {"train", training_options, offsetof(multi_task, training)},
    {0},
};

static bool choose_scales(multi_task *task, kino_error *err)
{
    const multi_variant *v = &task->variant;
    const bool uni = v->variant == MULTI_UNI, final = task->training.stage == MULTI_FINAL;
    const multi_scale all[] = {
        {"high", {&task->model, "high.", v->high, v->high}, {v->high, v->first_and_last && uni}},
        {"low", {&task->model, "low.", v->low, v->low}, {v->low, v->first_and_last}},
    };
    task->layout.key = "keyframes|frames|features";
    task->scale_count = final && !uni ? KINO_MULTI_EMBED_SCALES : 1;
    for (int s = 0; s < task->scale_count; s++) {
        const multi_scale scale = task->scales[s] = all[final ? s : (int)task->training.stage];
        if (scale.view.size % KINO_MULTI_EMBED_STRIDE)
            return kino_fail(err, "model.%s: %d is no multiple of %d", scale.name, scale.view.size,
                             KINO_MULTI_EMBED_STRIDE);
    }
    return true;
}

static bool divide(void *self, kino_arena *arena, kino_parts *parts, kino_error *err)
{
    multi_task *task = self;
    if (!choose_scales(task, err))
        return false;
    for (int s = 0; task->training.stage == MULTI_FINAL && s < task->scale_count; s++) {
        const char *overrides[] = {
            kino_format(arena, "train.stage=%s", task->scales[s].name),
            kino_format(arena, "train.epochs=%d", task->denoising.epochs),
            kino_format(arena, "train.steps_per_epoch=%d", task->denoising.steps_per_epoch),
            kino_format(arena, "train.lr=%s", kino_json_digits(task->denoising.lr).text),
            "train.keep=last",
        };
        kino_subrun stage = {.name = task->scales[s].name};
        for (size_t i = 0; i < KINO_COUNT(overrides); i++)
            KINO_PUSH(arena, &stage.overrides, overrides[i]);
        KINO_PUSH(arena, &parts->stages, stage);
    }
    return true;
}

static bool open_task(void *self, const kino_request *request, kino_findings *findings, kino_error *err)
{
    multi_task *task = self;
    const bool final = task->training.stage == MULTI_FINAL;
    task->request = *request;
    /* The scorer keeps embeddings, not keyframes, so the cache is left to the stages before it. */
    kino_data_config *data = kino_copy(request->arena, &task->data, 1, sizeof *data);
    data->cache = final ? 0 : data->cache;
    if (!choose_scales(task, err) || !kino_retrieval_open(data, &task->retrieval, task->layout, kino_multi_retriever,
                                                          request, &task->set, findings, err))
        return false;
    if (!request->training)
        return true;
    if (!kino_multi_check_shots(task, task->set.features, err))
        return kino_fail_at(err, "data.features");
    if (!final)
        kino_multi_plan_denoising(task, findings);
    return !multi_has_scorer(task) || kino_multi_plan_pairs(task, findings, err);
}

/* The last stage names the encoders but does not train them, and so keeps them in its model. */
static kino_objective objective(void *self, kino_graph *graph)
{
    const multi_task *task = self;
    if (task->training.stage != MULTI_FINAL)
        return (kino_objective){.loss = kino_multi_denoising_loss(task, graph)};
    for (int s = 0; s < task->scale_count; s++)
        kino_name_encoder(&task->scales[s].net, graph);
    return (kino_objective){.loss = multi_has_scorer(task) ? kino_multi_pair_loss(task, graph) : NULL};
}

static bool begin_epoch(void *self, kino_weights *weights, long epoch, bool midway __attribute__((unused)),
                        kino_error *err)
{
    return !multi_has_scorer(self) || kino_multi_draw_pairs(self, weights, epoch, err);
}

static bool fill(void *self, kino_progress moment, kino_batch *batch, kino_error *err)
{
    if (!multi_has_scorer(self))
        return kino_multi_fill_frames(self, moment.step, batch, err);
    kino_multi_fill_pairs(self, moment.step, batch);
    return true;
}

static bool open_to_predict(void *self, const kino_request *request __attribute__((unused)), kino_input_format *format,
                            kino_error *err)
{
    multi_task *task = self;
    if (!choose_scales(task, err))
        return false;
    format->video = task->layout;
    return true;
}

const kino_task kino_multi_embed_task = {
    .name = "multi-embed",
    .summary = "video-to-video retrieval with ConvLSTM autoencoders at two scales",
    .size = sizeof(multi_task),
    .sections = sections,
    .divide = divide,
    .open = open_task,
    .objective = objective,
    .begin_epoch = begin_epoch,
    .fill = fill,
    .validate = kino_retrieval_validate,
    .evaluate = kino_retrieval_evaluate,
    .open_to_predict = open_to_predict,
    .retriever = kino_multi_retriever,
    .exchange = &kino_multi_exchange,
};
