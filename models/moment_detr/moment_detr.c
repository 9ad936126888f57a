/* Moment-DETR, with the keys of the authors' checkpoints: an encoder over the words and the clips, and a decoder that
 * turns learned queries into moments. */
#include "models/moment_detr/moment_detr.h"

#define OPTION(field, ...) KINO_OPTION(kino_moment_detr_config, field, __VA_ARGS__)
#define SIZE(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
static const kino_option options[] = {
    SIZE(moment_queries, .preset = "10", .range = "[1, 1000]", .help = "candidates for each query"),
    SIZE(decoder_layers, .preset = "2", .range = "[1, 64]", .help = "of the decoder"),
    OPTION(dropout, .preset = "0.1", .range = "[0, 1)", .help = "in the encoder and the decoder"),
    OPTION(loss_on_every_layer, .preset = "true", .help = "of the decoder, and not on the last alone"),
    {0},
};

static const kino_section sections[] = {
    {"model", kino_grounding_model_options, 0}, {"model", options, 0},
    {"model", kino_set_model_options, 0},       {"eval", kino_grounding_eval_options, 0},
    {"eval", kino_set_eval_options, 0},         {0},
};

enum { STORED_TEXT_POSITIONS = 32 };

static kino_transformer layer_of(const kino_moment_detr_config *cfg)
{
    return (kino_transformer){cfg->set.common.heads, cfg->set.common.ffn, kino_relu, .dropout = cfg->dropout};
}

typedef struct {
    kino_tensor *keys, *values; /* [words + clips, D]: the encoder's output, with and without positions */
    kino_tensor *saliency;      /* [clips, 1] */
} memory;

/* X = [Q; V]. Words have no position. */
static memory encode(const kino_model_context *model, kino_graph *graph)
{
    const kino_moment_detr_config *cfg = model->self;
    const kino_grounding_batch in = kino_grounding_inputs(model, &cfg->set.common, 0, graph);
    const kino_transformer layer = layer_of(cfg);
    kino_tensor *v = kino_project_video(&cfg->set.common, in),
                *x = kino_join_rows(kino_project_text(&cfg->set.common, in), v);
    const kino_shape all = kino_shape_of(x);
    kino_tensor *position = kino_fit_rows(in.position, all, KINO_FROM_END);
    x = kino_encoder(&layer, x, "transformer.encoder", .layers = cfg->set.common.layers, .position = position,
                     .keys = all, .wanted = all);
    kino_tensor *saliency = kino_linear(kino_fit_rows(x, kino_shape_of(v), KINO_FROM_END), "saliency_proj", .out = 1);
    return (memory){kino_add(x, position), x, saliency};
}

/* The learned positions E [moment queries, D], for each item. */
static kino_tensor *moment_queries(const kino_moment_detr_config *cfg, kino_shape items, kino_graph *graph)
{
    const kino_shape shape = kino_with_length(items, cfg->moment_queries, 1);
    int *rows = KINO_NEW(kino_graph_arena(graph), int, shape.rows);
    for (int row = 0; row < shape.rows; row++)
        rows[row] = row % cfg->moment_queries;
    kino_tensor *table = kino_parameter(graph, "query_embed.weight",
                                        .dims = {cfg->moment_queries, cfg->set.common.width}, .init.deviation = 1);
    return kino_gather(table, kino_integer_constant(graph, shape, rows));
}

/* Each layer's output, after the norm that they share. */
static kino_tensor **decoder(const kino_moment_detr_config *cfg, memory x)
{
    kino_graph *graph = kino_graph_of(x.values);
    const kino_transformer layer = layer_of(cfg);
    kino_tensor *e = moment_queries(cfg, kino_shape_of(x.values), graph), *y = kino_full(graph, kino_shape_of(e), 0);
    kino_tensor **outputs = KINO_NEW(kino_graph_arena(graph), kino_tensor *, cfg->decoder_layers);
    for (int i = 0; i < cfg->decoder_layers; i++) {
        const char *name = kino_format(kino_graph_arena(graph), "transformer.decoder.layers.%d", i);
        kino_tensor *placed = kino_add(y, e);
        y = kino_attention_block(&layer, y, name, placed, placed, y, "self_attn", "norm1");
        y = kino_attention_block(&layer, y, name, kino_add(y, e), x.keys, x.values, "multihead_attn", "norm2");
        y = kino_feed_forward_block(&layer, y, name, "norm3");
        outputs[i] = kino_layer_norm(y, "transformer.decoder.norm");
    }
    return outputs;
}

/* Class 0 is the foreground. A softmax over two classes is the sigmoid of their difference. */
static kino_tensor *logit_of(kino_tensor *y)
{
    kino_tensor *classes = kino_linear(y, "class_embed", .out = 2);
    return kino_subtract(kino_columns(classes, 0, 1), kino_columns(classes, 1, 1));
}

/* A centre and a width. */
static kino_tensor *span_of(kino_tensor *y)
{
    y = kino_relu(kino_linear(y, "span_embed.layers.0", .out = kino_width(y)));
    y = kino_relu(kino_linear(y, "span_embed.layers.1", .out = kino_width(y)));
    return kino_sigmoid(kino_linear(y, "span_embed.layers.2", .out = 2));
}

static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    const kino_moment_detr_config *cfg = model->self;
    const memory x = encode(model, graph);
    kino_tensor *y = decoder(cfg, x)[cfg->decoder_layers - 1], *logit = logit_of(y);
    return (kino_model_outputs){
        {[KINO_LOGIT] = logit, [KINO_SALIENCY] = x.saliency, [KINO_WINDOW] = kino_span_as_window(span_of(y))}};
}

static void add_layer_terms(const kino_model_context *model, kino_tensor *y, kino_set_terms *sum)
{
    kino_tensor *logit = logit_of(y);
    kino_add_set_terms(model, logit, span_of(y), sum);
}

static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    const kino_moment_detr_config *cfg = model->self;
    kino_unused_text_positions(&cfg->set.common, graph, STORED_TEXT_POSITIONS);
    const memory x = encode(model, graph);
    kino_tensor **layers = decoder(cfg, x);
    const int last = cfg->decoder_layers - 1;
    kino_set_terms sum = {0};
    add_layer_terms(model, layers[last], &sum);
    for (int i = 0; cfg->loss_on_every_layer && i < last; i++)
        add_layer_terms(model, layers[i], &sum);
    return kino_set_loss(model, sum, x.saliency);
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    model->title = "Moment-DETR";
    return kino_open_set_model(model, err);
}

static bool study(const kino_model_context *model, kino_incoming *in, kino_error *err)
{
    kino_imply_size(in, "model.decoder_layers",
                    kino_stored_layers(in, "transformer.decoder.layers.", 0, ".linear1.weight"));
    kino_imply_size(in, "model.moment_queries", kino_stored_size(in, "query_embed.weight", 0));
    return kino_study_grounding(model, in, err);
}

const kino_model kino_moment_detr_model = {
    .name = "moment-detr",
    .summary = "Moment-DETR: a decoder turns learned queries into moments",
    .task = "grounding",
    .size = sizeof(kino_moment_detr_config),
    .sections = sections,
    .open = open_model,
    .forward = forward,
    .inputs = kino_fill_set_inputs,
    .objective = objective,
    .targets = kino_draw_set_targets,
    .decode = kino_decode_set,
    .checkpoints = &(const kino_checkpoint_names){study, .idle = kino_idle_text_positions, kino_prepare_grounding},
};
