/* QD-DETR's options, encoder and losses, with the keys of the authors' checkpoints. */
#include "models/qd_detr/qd_detr.h"

#include "models/inputs.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_qd_detr_config, field, __VA_ARGS__)
#define PART(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
#define FAULT(field, ...) OPTION(field, .preset = "false", .published = "true", .reproduces_bug = true, __VA_ARGS__)
static const kino_option options[] = {
    PART(cross_layers, .preset = "2", .range = "[0, 64]",
         .help = "The clips attend to the words in so many layers; with 0, the encoder reads both together."),
    PART(saliency_token, .preset = "true",
         .help = "A clip's saliency is its product with an encoded token, and not a fixed linear function."),
    PART(anchors, .preset = "true",
         .help = "The decoder's queries are spans that each layer moves, and not positions."),
    OPTION(rank_weight, .preset = "1", .range = "[0, inf)",
           .help = "The weight of the contrastive loss that ranks the clips by their marks."),
    OPTION(temperature, .preset = "0.5", .range = "(0, inf)", .help = "The rank loss divides the saliency by this."),
    OPTION(mark_range, .preset = "[0, 4]",
           .help = "The lowest and the highest mark of a clip, between which the rank loss has its twelve levels."),
    OPTION(negative_weight, .preset = "1", .range = "[0, inf)",
           .help = "The weight of the loss on the saliency under another item's sentence; 0 leaves those pairs out."),
    FAULT(foreign_masks, .help = "Each head of the cross layers also obeys the padding of another item of the batch."),
    FAULT(false_negatives,
          .help = "Another item's sentence counts as wrong even if it is the same, or of the same video."),
    {0},
};

static const kino_section sections[] = {
    {"model", kino_grounding_model_options, 0}, {"model", kino_set_model_options, 0}, {"model", options, 0},
    {"eval", kino_grounding_eval_options, 0},   {"eval", kino_set_eval_options, 0},   {0},
};

static kino_transformer layer_of(const kino_set_config *cfg)
{
    return (kino_transformer){cfg->common.heads, cfg->common.ffn, .dropout = cfg->dropout, .prelu = true};
}

/* Videos, each with a sentence. */
typedef struct {
    kino_tensor *clips, *position; /* [clips, D] */
    kino_tensor *words;            /* [words, D] */
    kino_tensor *hidden_from;      /* with foreign_masks; see qd_detr.h */
} pairs;

static kino_tensor *foreign_masks(const kino_model_context *model, kino_tensor *words, const char *name)
{
    const kino_qd_detr_config *cfg = model->self;
    const kino_shape shape = kino_with_width(kino_per_item(words), cfg->set.common.heads * model->batch.words);
    return cfg->foreign_masks ? kino_model_input(model, kino_graph_of(words), name, shape) : NULL;
}

static pairs true_pairs(const kino_model_context *model, kino_graph *graph)
{
    const kino_grounding_batch in = kino_grounding_inputs(model, model->self, 0, graph);
    kino_tensor *clips = kino_project_video(model->self, in), *words = kino_project_text(model->self, in);
    return (pairs){clips, in.position, words, foreign_masks(model, words, "hidden_from")};
}

/* y = x + attention(x + P, words), and x = norm(y + ffn(norm(y))) */
static kino_tensor *read_words(const kino_qd_detr_config *cfg, pairs in)
{
    kino_graph *graph = kino_graph_of(in.clips);
    kino_transformer layer = layer_of(&cfg->set);
    kino_tensor *x = in.clips;
    if (in.hidden_from) {
        kino_tensor *seen = kino_greater(in.hidden_from, kino_row_places(graph, kino_shape_of(x)));
        layer.mask = kino_scale(kino_one_minus(seen), KINO_NO_SCORE);
    }
    for (int i = 0; i < cfg->cross_layers; i++) {
        const char *name = kino_format(kino_graph_arena(graph), "transformer.t2v_encoder.layers.%d", i);
        kino_tensor *read =
            kino_multihead(&layer, kino_add(x, in.position), in.words, in.words, kino_subname(x, name, "self_attn"));
        kino_tensor *y = kino_add(x, kino_dropout(read, layer.dropout));
        kino_tensor *fed = kino_feed_forward(&layer, kino_layer_norm(y, kino_subname(x, name, "norm1")), name);
        x = kino_layer_norm(kino_add(y, kino_dropout(fed, layer.dropout)), kino_subname(x, name, "norm2"));
    }
    return x;
}

/* Puts a learned row before each item's own. */
static kino_tensor *after_learned_row(kino_tensor *x, const char *name)
{
    kino_tensor *row = kino_parameter(kino_graph_of(x), name, .dims = {kino_width(x)}, .init.deviation = 1);
    return kino_join_rows(kino_broadcast(row, kino_with_length(kino_shape_of(x), 1, kino_width(x))), x);
}

typedef struct {
    kino_tensor *clips;    /* [clips, D] */
    kino_tensor *saliency; /* [clips, 1] */
} encoded;

static encoded encode(const kino_qd_detr_config *cfg, pairs in)
{
    const kino_transformer layer = layer_of(&cfg->set);
    const int d = cfg->set.common.width;
    kino_tensor *x = cfg->cross_layers ? read_words(cfg, in) : kino_join_rows(in.words, in.clips);
    kino_tensor *position = kino_fit_rows(in.position, kino_shape_of(x), KINO_FROM_END);
    if (cfg->saliency_token) {
        x = after_learned_row(x, "global_rep_token");
        position = after_learned_row(position, "global_rep_pos");
    }
    x = kino_encoder(&layer, x, "transformer.encoder", .layers = cfg->set.common.layers, .position = position);
    kino_tensor *clips = kino_fit_rows(x, kino_shape_of(in.clips), KINO_FROM_END);
    if (!cfg->saliency_token)
        return (encoded){clips, kino_linear(clips, "saliency_proj", .out = 1)};

    /* s_i = (W1 clip_i + b1) . (W2 token + b2) / sqrt(D) */
    kino_tensor *token = kino_fit_rows(x, kino_per_item(x), KINO_FROM_START);
    kino_tensor *of_clips = kino_linear(clips, "saliency_proj1", .out = d);
    kino_tensor *products = kino_multiply(of_clips, kino_linear(token, "saliency_proj2", .out = d));
    return (encoded){clips, kino_scale(kino_sum_to(products, kino_per_row(clips)), 1 / sqrtf((float)d))};
}

static kino_decoded *decode(const kino_qd_detr_config *cfg, kino_tensor *clips, kino_tensor *position)
{
    const kino_transformer layer = layer_of(&cfg->set);
    return cfg->anchors ? kino_anchor_decoder(&cfg->set, &layer, clips, position)
                        : kino_detr_decoder(&cfg->set, &layer, kino_add(clips, position), clips);
}

static bool finds_moments(const kino_model_context *model)
{
    return ((const kino_grounding_data *)model->task)->has_windows;
}

static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    const kino_qd_detr_config *cfg = model->self;
    const pairs in = true_pairs(model, graph);
    const encoded x = encode(cfg, in);
    if (!finds_moments(model))
        return (kino_model_outputs){{[KINO_LOGIT] = x.saliency, [KINO_SALIENCY] = x.saliency}};
    return kino_set_outputs(&cfg->set, decode(cfg, x.clips, in.position), x.saliency);
}

/* Each video's saliency [clips, 1] under a wrong sentence. A video that has none is not encoded again, and gets
 * KINO_NO_SCORE, which neither loss sees. */
static kino_tensor *mismatched_saliency(const kino_model_context *model, pairs in)
{
    kino_graph *graph = kino_graph_of(in.clips);
    const kino_shape one = kino_per_item(in.clips);
    kino_tensor *has_negative = kino_model_input(model, graph, "has_negative", one),
                *chosen = kino_select(has_negative);
    kino_tensor *words = kino_take(in.words, kino_model_integer_input(model, graph, "mismatched", one));
    kino_tensor *hidden_from = foreign_masks(model, words, "mismatched_hidden_from");

    pairs wrong = {.clips = kino_take(in.clips, chosen)};
    wrong.position = kino_take(in.position, chosen);
    wrong.words = kino_take(words, chosen);
    wrong.hidden_from = hidden_from ? kino_take(hidden_from, chosen) : NULL;
    kino_tensor *saliency = kino_put(encode(model->self, wrong).saliency, chosen, kino_shape_of(in.clips));
    return kino_where(has_negative, saliency, kino_scalar(graph, KINO_NO_SCORE));
}

/* sum_i w_i (-log softmax([s; s'] / temperature)_i), where the weights favour the clips of higher marks */
static kino_tensor *rank_loss(const kino_model_context *model, kino_tensor *own, kino_tensor *mismatched)
{
    const kino_qd_detr_config *cfg = model->self;
    const kino_shape one = kino_per_item(own);
    kino_tensor *all = mismatched ? kino_join_columns(own, mismatched) : own;
    all = kino_scale(all, (float)(1 / cfg->temperature));
    all = kino_subtract(all, kino_detach(kino_max_to(all, one)));
    kino_tensor *total = kino_at_least(kino_sum_to(kino_exp(all), one), 0.5F); /* only an empty place has under 1 */
    kino_tensor *surprise = kino_subtract(kino_log(total), kino_columns(all, 0, 1));
    kino_tensor *weights = kino_model_input(model, kino_graph_of(own), "rank_weights", kino_per_row(own));
    return kino_mean_of_present(model, kino_sum_to(kino_multiply(surprise, weights), one));
}

/* sum_i -log(1 - sigmoid(s'_i)) */
static kino_tensor *negative_loss(const kino_model_context *model, kino_tensor *mismatched)
{
    return kino_mean_of_present(model, kino_sum_to(kino_softplus(mismatched), kino_per_item(mismatched)));
}

/* Without windows the decoder is never run, but it names its parameters, since the authors' checkpoints hold them. */
static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    const kino_qd_detr_config *cfg = model->self;
    kino_unused_text_positions(&cfg->set.common, graph, KINO_SET_TEXT_POSITIONS);
    const pairs in = true_pairs(model, graph);
    const encoded x = encode(cfg, in);
    const kino_decoded *layers = decode(cfg, x.clips, in.position);
    kino_tensor *loss = NULL;
    if (finds_moments(model))
        loss = kino_moment_loss(model, layers);
    else
        kino_set_outputs(&cfg->set, layers, x.saliency);

    kino_tensor *mismatched = cfg->negative_weight > 0 ? mismatched_saliency(model, in) : NULL;
    loss = kino_add_term(loss, "margin", cfg->set.saliency_weight, kino_saliency_hinge(model, x.saliency));
    loss = kino_add_term(loss, "rank", cfg->rank_weight, rank_loss(model, x.saliency, mismatched));
    return mismatched ? kino_add_term(loss, "negative", cfg->negative_weight, negative_loss(model, mismatched)) : loss;
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    const kino_qd_detr_config *cfg = model->self;
    const kino_grounding_data *data = model->task;
    model->title = "QD-DETR";
    if (data->summarizes)
        return kino_fail(err, "data.benchmark: QD-DETR makes no summaries, as %s asks", data->benchmark);
    if (cfg->mark_range.count != 2 || cfg->mark_range.items[0] >= cfg->mark_range.items[1])
        return kino_fail(err, "model.mark_range: give the lowest mark and then the highest, such as [1, 5]");
    return kino_check_grounding_config(model, &cfg->set.common, err);
}

static bool study(const kino_model_context *model, kino_incoming *in, kino_error *err)
{
    kino_imply(in, "model.cross_layers=%d",
               kino_stored_layers(in, "transformer.t2v_encoder.layers.", 0, ".linear1.weight"));
    kino_imply_switch(in, "model.saliency_token", kino_has_tensors(&in->file, "global_rep_token"));
    kino_imply_switch(in, "model.anchors", kino_has_tensors(&in->file, "transformer.decoder.bbox_embed."));
    return kino_study_set_model(model, in, err);
}

const kino_model kino_qd_detr_model = {
    .name = "qd-detr",
    .summary = "QD-DETR: the clips read the query, and a decoder moves anchors to the moments",
    .task = "grounding",
    .size = sizeof(kino_qd_detr_config),
    .sections = sections,
    .defaults =
        (const char *const[]){"model.width=256", "model.layers=2", "model.foreground_weight=4", "eval.nms=1", NULL},
    .open = open_model,
    .forward = forward,
    .inputs = kino_fill_qd_detr_inputs,
    .objective = objective,
    .targets = kino_draw_qd_detr_targets,
    .decode = kino_decode_set,
    .checkpoints = &(const kino_checkpoint_names){study, .idle = kino_idle_text_positions, kino_prepare_grounding},
};
