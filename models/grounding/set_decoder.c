/* DETR's decoder, the heads that turn a decoder's rows into moments, and the losses on those and on the saliency. */
#include "layers/matching.h"
#include "models/grounding/set_prediction.h"
#include "models/inputs.h"

kino_tensor *kino_moment_queries(const kino_set_config *cfg, kino_tensor *items, int width)
{
    kino_graph *graph = kino_graph_of(items);
    const kino_shape shape = kino_with_length(kino_shape_of(items), cfg->moment_queries, 1);
    int *rows = KINO_NEW(kino_graph_arena(graph), int, shape.rows);
    for (int row = 0; row < shape.rows; row++)
        rows[row] = row % cfg->moment_queries;
    kino_tensor *table =
        kino_parameter(graph, "query_embed.weight", .dims = {cfg->moment_queries, width}, .init.deviation = 1);
    return kino_gather(table, kino_integer_constant(graph, shape, rows));
}

kino_decoded *kino_detr_decoder(const kino_set_config *cfg, const kino_transformer *layer, kino_tensor *keys,
                                kino_tensor *values)
{
    kino_graph *graph = kino_graph_of(values);
    kino_tensor *e = kino_moment_queries(cfg, values, cfg->common.width), *y = kino_full(graph, kino_shape_of(e), 0);
    kino_decoded *layers = KINO_NEW(kino_graph_arena(graph), kino_decoded, cfg->decoder_layers);
    for (int i = 0; i < cfg->decoder_layers; i++) {
        const char *name = kino_format(kino_graph_arena(graph), "transformer.decoder.layers.%d", i);
        kino_tensor *placed = kino_add(y, e);
        y = kino_attention_block(layer, y, name, placed, placed, y, "self_attn", "norm1");
        y = kino_attention_block(layer, y, name, kino_add(y, e), keys, values, "multihead_attn", "norm2");
        y = kino_feed_forward_block(layer, y, name, "norm3");
        layers[i].y = kino_layer_norm(y, "transformer.decoder.norm");
    }
    return layers;
}

kino_tensor *kino_perceptron(kino_tensor *x, const char *name, int layers, kino_linear_args last)
{
    kino_arena *arena = kino_graph_arena(kino_graph_of(x));
    for (int i = 0; i < layers - 1; i++)
        x = kino_relu(kino_linear(x, kino_format(arena, "%s.layers.%d", name, i), .out = kino_width(x),
                                  .xavier_gain = last.xavier_gain));
    return kino_linear_with(x, kino_format(arena, "%s.layers.%d", name, layers - 1), last);
}

/* Class 0 is the foreground. A softmax over two classes is the sigmoid of their difference. */
static kino_tensor *logit_of(kino_decoded layer)
{
    kino_tensor *classes = kino_linear(layer.y, "class_embed", .out = 2);
    return kino_subtract(kino_columns(classes, 0, 1), kino_columns(classes, 1, 1));
}

static kino_tensor *span_of(kino_decoded layer)
{
    kino_tensor *logits = kino_perceptron(layer.y, "span_embed", 3, (kino_linear_args){.out = 2});
    return kino_sigmoid(layer.anchor ? kino_add(logits, layer.anchor) : logits);
}

/* A span is a centre and a width; a window is a start and an end. */
static const float to_window[] = {1, 1, -0.5F, 0.5F}, to_span[] = {0.5F, -1, 0.5F, 1};

static kino_tensor *converted(kino_tensor *x, const float matrix[4])
{
    return kino_matmul(x, kino_constant(kino_graph_of(x), kino_matrix(2, 2), matrix));
}

kino_model_outputs kino_set_outputs(const kino_set_config *cfg, const kino_decoded *layers, kino_tensor *saliency)
{
    const kino_decoded last = layers[cfg->decoder_layers - 1];
    kino_tensor *logit = logit_of(last), *window = converted(span_of(last), to_window);
    return (kino_model_outputs){{[KINO_LOGIT] = logit, [KINO_SALIENCY] = saliency, [KINO_WINDOW] = window}};
}

kino_tensor *kino_mean_of_present(const kino_model_context *model, kino_tensor *values)
{
    return kino_mean_where(values, kino_model_input(model, kino_graph_of(values), "present", kino_per_item(values)));
}

typedef struct {
    kino_tensor *boundary, *giou, *foreground;
} terms;

/* Matches one layer's candidates, and adds its terms to the sum, which starts zeroed. */
static void add_terms(const kino_model_context *model, kino_decoded layer, terms *sum)
{
    const kino_set_config *cfg = model->self;
    kino_graph *graph = kino_graph_of(layer.y);
    kino_tensor *logit = logit_of(layer), *span = span_of(layer);
    const kino_shape one = kino_per_item(logit);

    /* Every candidate against every window. */
    span = kino_pair_predictions(span, cfg->max_windows);
    kino_tensor *window = kino_model_input(model, graph, "windows", kino_with_length(one, cfg->max_windows, 2));
    window = kino_pair_targets(window, kino_shape_of(logit).length);
    kino_tensor *distance = kino_sum_to(kino_abs(kino_subtract(span, converted(window, to_span))), kino_per_row(span));
    kino_tensor *giou = kino_window_giou(converted(span, to_window), window);

    kino_tensor *cost = kino_subtract(kino_scale(distance, cfg->boundary_cost), kino_scale(giou, cfg->giou_cost));
    kino_tensor *sure = kino_pair_predictions(kino_sigmoid(logit), cfg->max_windows);
    cost = kino_subtract(cost, kino_scale(sure, cfg->foreground_cost));
    kino_tensor *match = kino_match(cost, cfg->max_windows, kino_model_input(model, graph, "window_count", one));

    kino_tensor *matched = kino_sum_to(kino_reshape(match, cfg->max_windows), kino_per_row(logit));
    kino_tensor *entropy = kino_foreground_entropy(logit, matched, cfg->common.background_weight);
    kino_tensor *boundary = kino_scale(kino_mean_where(distance, match), 0.5F);
    giou = kino_mean_where(kino_one_minus(giou), match);
    entropy = kino_mean_of_present(model, kino_mean_to(entropy, one));
    sum->boundary = sum->boundary ? kino_add(sum->boundary, boundary) : boundary;
    sum->giou = sum->giou ? kino_add(sum->giou, giou) : giou;
    sum->foreground = sum->foreground ? kino_add(sum->foreground, entropy) : entropy;
}

kino_tensor *kino_moment_loss(const kino_model_context *model, const kino_decoded *layers)
{
    const kino_set_config *cfg = model->self;
    const int last = cfg->decoder_layers - 1;
    terms sum = {0};
    add_terms(model, layers[last], &sum);
    for (int i = 0; cfg->loss_on_every_layer && i < last; i++)
        add_terms(model, layers[i], &sum);
    kino_tensor *loss = kino_add_term(NULL, "boundary", cfg->common.boundary_weight, sum.boundary);
    loss = kino_add_term(loss, "giou", cfg->common.giou_weight, sum.giou);
    return kino_add_term(loss, "foreground", cfg->common.foreground_weight, sum.foreground);
}

kino_tensor *kino_saliency_hinge(const kino_model_context *model, kino_tensor *saliency)
{
    const kino_set_config *cfg = model->self;
    kino_graph *graph = kino_graph_of(saliency);
    const kino_shape one = kino_per_item(saliency), pairs = kino_with_length(one, KINO_SALIENCY_PAIRS, 1);
    kino_tensor *lower = kino_gather(saliency, kino_model_integer_input(model, graph, "lower", pairs));
    kino_tensor *higher = kino_gather(saliency, kino_model_integer_input(model, graph, "higher", pairs));
    kino_tensor *hinge = kino_relu(kino_plus(kino_subtract(lower, higher), cfg->saliency_margin));
    return kino_mean_where(kino_sum_to(hinge, one), kino_model_input(model, graph, "has_pairs", one));
}
