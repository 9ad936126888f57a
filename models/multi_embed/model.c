/* The multi-embedding model's options, and its stages: an autoencoder for each scale, and then the scorer. */
#include "models/multi_embed/model.h"

#include "data/formats/json.h"
#include "models/contrast.h"
#include "models/retrieval_data.h"

#define OPTION(field, ...) KINO_OPTION(multi_encoder_stage, field, __VA_ARGS__)
static const kino_option encoder_options[] = {
    OPTION(loss, .preset = "denoising", .choices = "denoising|contrastive",
           .help = "An encoder learns through a decoder that restores noisy keyframes, as in the paper; or by finding "
                   "each video's edited copy among the videos of a step."),
    OPTION(temperature, .preset = "0.1", .range = "[0.001, inf)",
           .help = "The encoders' contrastive loss divides the cosines by this."),
    OPTION(epochs, .preset = "20", .range = "[0, 1000000]", .help = "Each encoder trains for so many epochs."),
    OPTION(steps_per_epoch, .preset = "0", .range = "[0, inf)",
           .help = "The steps in an encoder's epoch; 0 for one pass over the videos."),
    OPTION(lr, .preset = "0.001", .range = "[0, inf)", .help = "The encoders' learning rate."),
    OPTION(batch, .preset = "8", .range = "[1, 1024]", .help = "The videos in one step of an encoder."),
    OPTION(frames, .preset = "16", .range = "[1, 256]",
           .help = "An encoder sees at most so many consecutive keyframes of a video in a step."),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(multi_model, field, __VA_ARGS__)
static const kino_option data_options[] = {
    OPTION(allow_overlap, .preset = "false", .published = "true",
           .help = "Let test videos and their labels train, as the paper seems to."),
    OPTION(white, .preset = "255", .range = "[1, 65535]", .help = "The stored value of white: 255 for bytes, or 1."),
    {0},
};

static const kino_option variant_options[] = {
    OPTION(variant, .preset = "multi-2", .choices = "uni|multi-1|multi-2",
           .help = "Videos are compared by the cosine at the high scale, by the mean of both scales' cosines, or by "
                   "the scorer."),
    OPTION(high, .preset = "64", .range = "[4, 512]", .fixes_weights = true,
           .help = "The high scale has so many pixels each way, a multiple of 4."),
    OPTION(low, .preset = "32", .range = "[4, 512]", .fixes_weights = true,
           .help = "The low scale has so many pixels each way, a multiple of 4."),
    OPTION(
        first_and_last, .preset = "false", .fixes_weights = true,
        .help =
            "The low scale, or Uni's only one, sees each shot's first and last frame in place of its middle one (2h)."),
    {0},
};

static const kino_option training_options[] = {
    OPTION(stage, .preset = "final", .choices = "high|low|final", .fixes_weights = true,
           .help = "Train one scale's encoder alone, or the whole model after both."),
    OPTION(batch, .preset = "128", .range = "[1, 4096]", .help = "The pairs in a step of the scorer."),
    OPTION(balance, .preset = "1", .range = "[1, 64]",
           .help = "An epoch has so many related pairs, and as many unrelated ones, for each pair of copies (the "
                   "paper's k:k)."),
    {0},
};

static const kino_section sections[] = {
    {"data", data_options, 0},
    {"model", variant_options, 0},
    {"model", kino_multi_embed_options, offsetof(multi_model, net)},
    {"autoencoder", encoder_options, offsetof(multi_model, encoder)},
    {"train", training_options, 0},
    {0},
};

static bool open_model(kino_model_context *model, kino_error *err)
{
    multi_model *multi = model->self;
    const bool uni = multi->variant == MULTI_UNI, final = multi->stage == MULTI_FINAL;
    /* The scorer keeps embeddings, not keyframes, so the cache is left to the stages before it. */
    *(kino_retrieval_data *)model->task = (kino_retrieval_data){.key = "keyframes|frames|features",
                                                                .white = multi->white,
                                                                .reads_once = final,
                                                                .allow_overlap = multi->allow_overlap};
    const multi_scale all[] = {
        {"high", {&multi->net, "high.", multi->high, multi->high}, multi->first_and_last && uni},
        {"low", {&multi->net, "low.", multi->low, multi->low}, multi->first_and_last},
    };
    multi->scale_count = final && !uni ? KINO_MULTI_EMBED_SCALES : 1;
    multi->width = 0;
    for (int s = 0; s < multi->scale_count; s++) {
        const multi_scale scale = multi->scales[s] = all[final ? s : (int)multi->stage];
        if (scale.net.width % KINO_MULTI_EMBED_STRIDE)
            return kino_fail(err, "model.%s: %d is no multiple of %d", scale.name, scale.net.width,
                             KINO_MULTI_EMBED_STRIDE);
        multi->widths[s] = kino_embedding_width(&scale.net);
        multi->width += multi->widths[s];
    }
    return true;
}

static bool list_stages(kino_model_context *model, kino_subruns *stages, kino_error *err __attribute__((unused)))
{
    const multi_model *multi = model->self;
    kino_arena *arena = model->arena;
    for (int s = 0; multi->stage == MULTI_FINAL && s < multi->scale_count; s++) {
        kino_strings overrides = {0};
        KINO_PUSH(arena, &overrides, kino_format(arena, "train.stage=%s", multi->scales[s].name));
        KINO_PUSH(arena, &overrides, kino_format(arena, "train.epochs=%d", multi->encoder.epochs));
        KINO_PUSH(arena, &overrides, kino_format(arena, "train.steps_per_epoch=%d", multi->encoder.steps_per_epoch));
        KINO_PUSH(arena, &overrides, kino_format(arena, "train.lr=%s", kino_json_digits(multi->encoder.lr).text));
        KINO_PUSH(arena, &overrides, "train.keep=last");
        KINO_PUSH(arena, stages, (kino_subrun){multi->scales[s].name, overrides});
    }
    return true;
}

static bool plan(kino_model_context *model, long *steps_per_epoch, kino_error *err)
{
    const multi_model *multi = model->self;
    const kino_array shot = kino_features_step_shape(model->training->videos.items->features.store);
    if (!kino_check_shots(shot, multi->scales, multi->scale_count, err))
        return kino_fail_at(err, "data.features");
    if (multi->stage != MULTI_FINAL)
        *steps_per_epoch = kino_plan_encoder(model);
    return !multi_has_scorer(multi) || kino_plan_pairs(model, steps_per_epoch, err);
}

static kino_tensor *encoder_loss(const multi_model *multi, kino_graph *graph)
{
    const kino_autoencoder *net = &multi->scales->net;
    const int videos = multi->videos.batch, frames = multi->encoder.frames;
    if (multi->encoder.loss == MULTI_DENOISING) {
        const kino_keyframe_batch clean = kino_keyframe_inputs(net, graph, videos, frames);
        return kino_autoencoder_loss(net, &clean);
    }
    const kino_keyframe_batch edited = kino_keyframe_inputs(net, graph, 2 * videos, frames);
    return kino_contrast_pairs(kino_encode(net, &edited, (kino_lstm_state){0}).embeddings, videos,
                               multi->encoder.temperature);
}

/* The last stage names the encoders but does not train them, and so keeps them in its model. */
static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    const multi_model *multi = model->self;
    if (multi->stage != MULTI_FINAL)
        return encoder_loss(multi, graph);
    for (int s = 0; s < multi->scale_count; s++)
        kino_name_encoder(&multi->scales[s].net, graph);
    if (!multi_has_scorer(multi))
        return NULL;
    return kino_scorer_loss(kino_score_pairs(&multi->net, graph, kino_pairs_in_step(model), multi->widths));
}

static bool fill(kino_model_context *model, kino_progress progress, kino_batch *batch, kino_error *err)
{
    const multi_model *multi = model->self;
    if (multi_has_scorer(multi)) {
        kino_fill_pairs(model, progress.step, batch);
        return true;
    }
    if (multi->encoder.loss == MULTI_DENOISING)
        return kino_fill_denoising(model, progress.step, batch, err);
    return kino_fill_edited_copies(model, progress.step, batch, err);
}

const kino_model kino_multi_embed_model = {
    .name = "multi-embed",
    .summary = "ConvLSTM autoencoders of keyframes at two scales, and a scorer of pairs",
    .task = "retrieval",
    .size = sizeof(multi_model),
    .sections = sections,
    .open = open_model,
    .objective = objective,
    .own_batches =
        &(const kino_own_batches){.stages = list_stages, .plan = plan, .begin_epoch = kino_draw_pairs, .fill = fill},
    .retriever = kino_multi_retriever,
    .checkpoints = &kino_multi_checkpoints,
};
