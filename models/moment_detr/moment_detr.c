/* Moment-DETR, with the keys of the authors' checkpoints: an encoder over the words and the clips, and DETR's decoder,
 * which turns learned queries into moments. */
#include "models/moment_detr/moment_detr.h"

static const kino_section sections[] = {
    {"model", kino_grounding_model_options, 0},
    {"model", kino_set_model_options, 0},
    {"eval", kino_grounding_eval_options, 0},
    {"eval", kino_set_eval_options, 0},
    {0},
};

typedef struct {
    const kino_decoded *layers;
    kino_tensor *saliency; /* [clips, 1] */
} prediction;

static prediction predict(const kino_model_context *model, kino_graph *graph)
{
    const kino_set_config *cfg = model->self;
    const kino_grounding_batch in = kino_grounding_inputs(model, &cfg->common, 0, graph);
    const kino_transformer layer = {cfg->common.heads, cfg->common.ffn, kino_relu, .dropout = cfg->dropout};

    /* X = [Q; V]. Words have no position. */
    kino_tensor *v = kino_project_video(&cfg->common, in), *x = kino_join_rows(kino_project_text(&cfg->common, in), v);
    kino_tensor *position = kino_fit_rows(in.position, kino_shape_of(x), KINO_FROM_END);
    x = kino_encoder(&layer, x, "transformer.encoder", .layers = cfg->common.layers, .position = position);

    kino_tensor *saliency = kino_linear(kino_fit_rows(x, kino_shape_of(v), KINO_FROM_END), "saliency_proj", .out = 1);
    return (prediction){kino_detr_decoder(cfg, &layer, kino_add(x, position), x), saliency};
}

static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    const prediction found = predict(model, graph);
    return kino_set_outputs(model->self, found.layers, found.saliency);
}

static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    const kino_set_config *cfg = model->self;
    kino_unused_text_positions(&cfg->common, graph, KINO_SET_TEXT_POSITIONS);
    const prediction found = predict(model, graph);
    kino_tensor *loss = kino_moment_loss(model, found.layers);
    return kino_add_term(loss, "saliency", cfg->saliency_weight, kino_saliency_hinge(model, found.saliency));
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    const kino_grounding_data *data = model->task;
    model->title = "Moment-DETR";
    if (!data->has_windows)
        return kino_fail(err, "data.benchmark: Moment-DETR learns from windows, and %s has none", data->benchmark);
    return kino_check_grounding_config(model, model->self, err);
}

const kino_model kino_moment_detr_model = {
    .name = "moment-detr",
    .summary = "Moment-DETR: a decoder turns learned queries into moments",
    .task = "grounding",
    .size = sizeof(kino_set_config),
    .sections = sections,
    .open = open_model,
    .forward = forward,
    .inputs = kino_fill_set_inputs,
    .objective = objective,
    .targets = kino_draw_set_targets,
    .decode = kino_decode_set,
    .checkpoints =
        &(const kino_checkpoint_names){kino_study_set_model, .idle = kino_idle_text_positions, kino_prepare_grounding},
};
