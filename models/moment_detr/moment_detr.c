#include "models/moment_detr/moment_detr.h"

#include "kino/layers.h"
#include "layers/matching.h"

#define OPTION(field, ...) KINO_OPTION(kino_moment_detr_config, field, __VA_ARGS__)
#define SIZE(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
#define WEIGHT(field, ...) OPTION(field, .range = "[0, inf)", __VA_ARGS__)
const kino_option kino_moment_detr_options[] = {
    SIZE(moment_queries, .preset = "10", .range = "[1, 1000]", .help = "moment-detr: candidates for each query"),
    SIZE(decoder_layers, .preset = "2", .range = "[1, 64]", .help = "moment-detr: of the decoder"),
    OPTION(max_windows, .preset = "5", .range = "[1, 1000]", .help = "moment-detr: a query with more draws so many"),
    OPTION(dropout, .preset = "0.1", .range = "[0, 1)", .help = "moment-detr: in the encoder and the decoder"),
    OPTION(loss_on_every_layer, .preset = "true", .help = "moment-detr: of the decoder, and not on the last alone"),
    WEIGHT(boundary_cost, .preset = "10", .help = "moment-detr: weight of the L1 distance in the matching"),
    WEIGHT(giou_cost, .preset = "1", .help = "moment-detr: that of the generalised IoU"),
    WEIGHT(foreground_cost, .preset = "4", .help = "moment-detr: that of the foreground's probability"),
    WEIGHT(saliency_weight, .preset = "1", .help = "moment-detr: of the hinge loss on pairs of clips"),
    WEIGHT(saliency_margin, .preset = "0.2", .help = "moment-detr: of that hinge"),
    {0},
};

enum { STORED_TEXT_POSITIONS = 32 };

static kino_transformer layer_of(const kino_moment_detr_config *cfg)
{
    return (kino_transformer){cfg->trunk.heads, cfg->trunk.ffn, kino_relu, .dropout = cfg->dropout};
}

typedef struct {
    kino_tensor *keys, *values; /* [words + clips, D]: the encoder's output, with and without positions */
    kino_tensor *saliency;      /* [clips, 1] */
} memory;

/* X = [Q; V]. Words have no position. */
static memory encode(const kino_moment_detr_config *cfg, kino_grounding_batch in)
{
    const kino_transformer layer = layer_of(cfg);
    kino_tensor *v = kino_project_video(&cfg->trunk, in), *x = kino_join_rows(kino_project_text(&cfg->trunk, in), v);
    const kino_shape all = kino_shape_of(x);
    kino_tensor *position = kino_fit_rows(in.position, all, KINO_FROM_END);
    x = kino_encoder(&layer, x, "transformer.encoder", .layers = cfg->trunk.layers, .position = position, .keys = all,
                     .wanted = all);
    kino_tensor *saliency = kino_linear(kino_fit_rows(x, kino_shape_of(v), KINO_FROM_END), "saliency_proj", .out = 1);
    return (memory){kino_add(x, position), x, saliency};
}

/* The learned positions E [moment queries, D], for each sample. */
static kino_tensor *moment_queries(const kino_moment_detr_config *cfg, kino_shape samples, kino_graph *graph)
{
    const kino_shape shape = kino_with_length(samples, cfg->moment_queries, 1);
    int *rows = KINO_NEW(kino_graph_arena(graph), int, shape.rows);
    for (int row = 0; row < shape.rows; row++)
        rows[row] = row % cfg->moment_queries;
    kino_tensor *table = kino_parameter(graph, "query_embed.weight", .dims = {cfg->moment_queries, cfg->trunk.width},
                                        .init.deviation = 1);
    return kino_gather(table, kino_integer_constant(graph, shape, rows));
}

/* Each layer's output, after the norm that they share. */
static kino_tensor **decode(const kino_moment_detr_config *cfg, memory x)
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

/* A span is a centre and a width; a window is a start and an end. */
static kino_tensor *span_of(kino_tensor *y)
{
    y = kino_relu(kino_linear(y, "span_embed.layers.0", .out = kino_width(y)));
    y = kino_relu(kino_linear(y, "span_embed.layers.1", .out = kino_width(y)));
    return kino_sigmoid(kino_linear(y, "span_embed.layers.2", .out = 2));
}

static const float to_window[] = {1, 1, -0.5F, 0.5F}, to_span[] = {0.5F, -1, 0.5F, 1};

static kino_tensor *converted(kino_tensor *x, const float matrix[4])
{
    return kino_matmul(x, kino_constant(kino_graph_of(x), kino_matrix(2, 2), matrix));
}

kino_grounding_prediction kino_moment_detr(const kino_moment_detr_config *cfg, kino_grounding_batch in)
{
    const memory x = encode(cfg, in);
    kino_tensor *y = decode(cfg, x)[cfg->decoder_layers - 1], *logit = logit_of(y);
    return (kino_grounding_prediction){logit, converted(span_of(y), to_window), .saliency = x.saliency};
}

typedef struct {
    kino_tensor *boundary, *giou, *foreground;
} set_terms;

static set_terms set_loss(const kino_moment_detr_config *cfg, kino_tensor *y, const kino_moment_labels *labels)
{
    /* Every candidate against every window. */
    kino_tensor *logit = logit_of(y), *span = kino_pair_predictions(span_of(y), cfg->max_windows);
    kino_tensor *window = kino_pair_targets(labels->windows, cfg->moment_queries);
    kino_tensor *distance = kino_sum_to(kino_abs(kino_subtract(span, converted(window, to_span))), kino_per_row(span));
    kino_tensor *giou = kino_window_giou(converted(span, to_window), window);

    kino_tensor *cost = kino_subtract(kino_scale(distance, cfg->boundary_cost), kino_scale(giou, cfg->giou_cost));
    kino_tensor *sure = kino_pair_predictions(kino_sigmoid(logit), cfg->max_windows);
    cost = kino_subtract(cost, kino_scale(sure, cfg->foreground_cost));
    kino_tensor *match = kino_match(cost, cfg->max_windows, labels->window_count);

    kino_tensor *matched = kino_sum_to(kino_reshape(match, cfg->max_windows), kino_per_row(logit));
    kino_tensor *entropy = kino_foreground_entropy(logit, matched, cfg->background_weight);
    set_terms terms;
    terms.boundary = kino_scale(kino_mean_where(distance, match), 0.5F);
    terms.giou = kino_mean_where(kino_one_minus(giou), match);
    terms.foreground = kino_mean_where(kino_mean_to(entropy, kino_per_item(entropy)), labels->present);
    return terms;
}

/* The sum over a sample's pairs of max(0, margin + s_lower - s_higher). */
static kino_tensor *saliency_loss(const kino_moment_detr_config *cfg, kino_tensor *s, const kino_moment_labels *labels)
{
    kino_tensor *lower = kino_gather(s, labels->lower);
    kino_tensor *hinge =
        kino_relu(kino_plus(kino_subtract(lower, kino_gather(s, labels->higher)), cfg->saliency_margin));
    return kino_mean_where(kino_sum_to(hinge, kino_per_item(hinge)), labels->has_pairs);
}

kino_tensor *kino_moment_detr_loss(const kino_moment_detr_config *cfg, kino_grounding_batch in)
{
    kino_unused_text_positions(&cfg->trunk, kino_graph_of(in.text), STORED_TEXT_POSITIONS);
    const kino_moment_labels labels = kino_moment_label_inputs(cfg, in);
    const memory x = encode(cfg, in);
    kino_tensor **layers = decode(cfg, x);
    const int last = cfg->decoder_layers - 1;

    set_terms sum = set_loss(cfg, layers[last], &labels);
    for (int i = 0; cfg->loss_on_every_layer && i < last; i++) {
        const set_terms terms = set_loss(cfg, layers[i], &labels);
        sum.boundary = kino_add(sum.boundary, terms.boundary);
        sum.giou = kino_add(sum.giou, terms.giou);
        sum.foreground = kino_add(sum.foreground, terms.foreground);
    }
    kino_tensor *loss = kino_add_term(NULL, "boundary", cfg->boundary_weight, sum.boundary);
    loss = kino_add_term(loss, "giou", cfg->giou_weight, sum.giou);
    loss = kino_add_term(loss, "foreground", cfg->foreground_weight, sum.foreground);
    return kino_add_term(loss, "saliency", cfg->saliency_weight, saliency_loss(cfg, x.saliency, &labels));
}
