#include "models/univtg/univtg.h"

#include "kino/layers.h"

#define OPTION(field, ...) KINO_OPTION(kino_univtg_config, field, __VA_ARGS__)
#define WEIGHT(field, ...) OPTION(field, .range = "[0, inf)", __VA_ARGS__)
const kino_option kino_univtg_options[] = {
    OPTION(drop_path, .preset = "0.1", .range = "[0, 1)", .help = "share of samples that skip each encoder branch"),
    OPTION(mask_padding, .preset = "true", .published = "false",
           .help = "the heads read zeros past a video's end, whatever else is in the batch"),
    OPTION(temperature, .preset = "0.07", .range = "[0.02, inf)", .help = "of the contrastive losses"),
    OPTION(intra_columns, .preset = "true", .help = "the intra loss also compares videos at the positive's place"),
    WEIGHT(background_weight, .preset = "0.1", .help = "of a background clip in the foreground loss"),
    WEIGHT(boundary_weight, .preset = "10", .help = "of the smooth L1 loss on the windows"),
    WEIGHT(giou_weight, .preset = "1", .help = "of the generalised IoU loss on the windows"),
    WEIGHT(foreground_weight, .preset = "10", .help = "of the foreground loss"),
    WEIGHT(intra_weight, .preset = "0.1", .help = "of the contrast between the clips of a video"),
    WEIGHT(inter_weight, .preset = "0.1", .help = "of the contrast between the samples of a batch"),
    {0},
};

enum { STORED_TEXT_POSITIONS = 75 };

int kino_univtg_padding(const kino_univtg_config *cfg) { return cfg->mask_padding ? 0 : KINO_UNIVTG_REACH; }

typedef struct {
    kino_tensor *fused;            /* [clips + padding, D]: the encoder's output */
    kino_tensor *clips, *sentence; /* [clips, D] and [1, D], of unit length; they do not pass the encoder */
} encoding;

static kino_tensor *without_padding(kino_tensor *x, kino_grounding_batch in)
{
    return kino_fit_rows(x, kino_shape_of(in.anchor), KINO_FROM_START);
}

static encoding encode(const kino_univtg_config *cfg, kino_grounding_batch in)
{
    const kino_grounding_trunk *trunk = &cfg->trunk;
    kino_graph *graph = kino_graph_of(in.text);
    kino_tensor *types =
        kino_parameter(graph, "token_type_embeddings.weight", .dims = {2, trunk->width}, .init.deviation = 0.02F);
    kino_tensor *v = kino_add(kino_project_video(trunk, in), kino_items(types, 1, 1));
    kino_tensor *q = kino_add(kino_project_text(trunk, in), kino_items(types, 0, 1));
    kino_tensor *clips = without_padding(v, in);

    /* X = [Q; V], so that the padding, which is never a key, comes last. Words have no position. */
    const kino_transformer layer = {trunk->heads, trunk->ffn, kino_gelu, .drop_path = cfg->drop_path};
    kino_tensor *x = kino_join_rows(q, v), *position = kino_fit_rows(in.position, kino_shape_of(x), KINO_FROM_END);
    if (cfg->encoder.network)
        x = kino_fit_rows(kino_apply_module(cfg->encoder, kino_add(x, position), trunk->width), kino_shape_of(v),
                          KINO_FROM_END);
    else
        x = kino_encoder(&layer, x, "transformer.encoder", .layers = trunk->layers, .position = position,
                         .keys = kino_shape_of(kino_join_rows(q, clips)), .wanted = kino_shape_of(v));

    /* S = sum_t softmax_t(Q_t . w) Q_t */
    kino_tensor *w = kino_parameter(graph, "weightedpool.weight", .dims = {trunk->width, 1},
                                    .init = kino_xavier(1, trunk->width, 1));
    kino_tensor *sentence = kino_pool(q, kino_item_softmax(kino_matmul(q, w)));
    return (encoding){x, kino_unit_rows(clips, 1e-8F), kino_unit_rows(sentence, 1e-8F)};
}

static kino_tensor *head(kino_tensor *x, const char *name, int outputs)
{
    x = kino_relu(kino_conv(x, kino_subname(x, name, "layers.0"), .out = kino_width(x), .size = 3));
    x = kino_relu(kino_conv(x, kino_subname(x, name, "layers.1"), .out = kino_width(x), .size = 3));
    return kino_conv(x, kino_subname(x, name, "layers.2"), .out = outputs, .size = 3);
}

static kino_tensor *dot(kino_tensor *a, kino_tensor *b) { return kino_sum_to(kino_multiply(a, b), kino_per_row(a)); }

/* Given labels, the windows are right only at the clips that are regressed: their head runs near those alone. */
static kino_grounding_prediction predict(encoding e, kino_grounding_batch in, const kino_univtg_labels *labels)
{
    kino_tensor *reach = head(labels ? kino_gather(e.fused, labels->near_rows) : e.fused, "span_embed", 2);
    reach = kino_sigmoid(labels ? kino_gather(reach, labels->place_near) : reach);
    kino_tensor *outwards = kino_constant(kino_graph_of(reach), kino_matrix(1, 2), (const float[]){-1, 1});
    kino_tensor *window = kino_add(kino_multiply(without_padding(reach, in), outwards), in.anchor);
    kino_tensor *logit = without_padding(head(e.fused, "class_embed", 1), in);
    return (kino_grounding_prediction){kino_name(logit, "predicted_logit"), kino_name(window, "predicted_window"),
                                       kino_name(dot(e.clips, e.sentence), "predicted_saliency"), reach};
}

kino_grounding_prediction kino_univtg(const kino_univtg_config *cfg, kino_grounding_batch in)
{
    return predict(encode(cfg, in), in, NULL);
}

/* x^2 / 2 up to |x| = 1, and |x| - 1/2 from there. */
static kino_tensor *smooth_l1(kino_tensor *x)
{
    kino_tensor *size = kino_abs(x);
    return kino_where(kino_below(size, 1), kino_scale(kino_square(x), 0.5F), kino_plus(size, -0.5F));
}

/* Cosines over the temperature are small enough for exp as they are. */
static kino_tensor *odds(const kino_univtg_config *cfg, kino_tensor *cosine)
{
    return kino_exp(kino_scale(cosine, 1 / cfg->temperature));
}

/* The mean of -ln(own / total) over the samples that have a positive. */
static kino_tensor *contrast(kino_tensor *own, kino_tensor *total, kino_tensor *graded)
{
    kino_tensor *one = kino_scalar(kino_graph_of(own), 1);
    return kino_mean_where(kino_log(kino_divide(kino_where(graded, total, one), own)), graded);
}

static kino_tensor *add_term(kino_tensor *loss, kino_grounding_batch in, const char *name, double weight,
                             kino_tensor *term)
{
    name = kino_grounding_name(in.room, name, kino_graph_arena(kino_graph_of(term)));
    return weight ? kino_add_term(loss, name, weight, term) : loss;
}

static kino_tensor *add_contrasts(kino_tensor *loss, const kino_univtg_config *cfg, kino_grounding_batch in, encoding e,
                                  kino_tensor *saliency, const kino_univtg_labels *labels)
{
    kino_tensor *graded = kino_sum_to(labels->positive, kino_per_item(saliency));
    kino_tensor *own = odds(cfg, kino_pool(saliency, labels->positive));

    /* A positive against the lower clips of its video; and against those of all videos at its place. */
    kino_tensor *rivals = kino_multiply(odds(cfg, saliency), labels->rival);
    kino_tensor *intra = contrast(own, kino_sum_to(rivals, kino_per_item(rivals)), graded);
    if (cfg->intra_columns)
        intra = kino_add(intra, contrast(own, kino_matmul(labels->same_place, rivals, .transpose_a = true), graded));
    loss = add_term(loss, in, "intra", cfg->intra_weight, intra);

    /* A positive against the batch's sentences, and a sentence against its positives. */
    kino_tensor *pairs = odds(cfg, kino_matmul(kino_pool(e.clips, labels->positive), e.sentence, .transpose_b = true));
    kino_tensor *inter = contrast(own, kino_matmul(pairs, graded), graded);
    inter = kino_add(inter, contrast(own, kino_matmul(pairs, graded, .transpose_a = true), graded));
    return add_term(loss, in, "inter", cfg->inter_weight, inter);
}

kino_tensor *kino_univtg_loss(const kino_univtg_config *cfg, kino_grounding_batch in)
{
    kino_graph *graph = kino_graph_of(in.text);
    kino_unused_text_positions(&cfg->trunk, graph, STORED_TEXT_POSITIONS);
    const kino_univtg_labels labels = kino_univtg_label_inputs(in);
    const encoding e = encode(cfg, in);
    const kino_grounding_prediction p = predict(e, in, &labels);

    kino_tensor *boundary = kino_mean_where(smooth_l1(kino_subtract(p.window, labels.window)), labels.regressed);
    kino_tensor *loss = add_term(NULL, in, "boundary", cfg->boundary_weight, boundary);
    kino_tensor *giou = kino_mean_where(kino_one_minus(kino_window_giou(p.window, labels.window)), labels.regressed);
    loss = add_term(loss, in, "giou", cfg->giou_weight, giou);

    kino_tensor *entropy = kino_foreground_entropy(p.logit, labels.foreground, cfg->background_weight);
    loss = add_term(loss, in, "foreground", cfg->foreground_weight, kino_mean_where(entropy, labels.classified));
    loss = add_contrasts(loss, cfg, in, e, p.saliency, &labels);
    return loss ? loss : kino_reject(graph, "the weights of all five losses are 0");
}

kino_tensor *kino_univtg_summary_loss(const kino_univtg_config *cfg, kino_grounding_batch in)
{
    kino_graph *graph = kino_graph_of(in.text);
    kino_unused_text_positions(&cfg->trunk, graph, STORED_TEXT_POSITIONS);
    kino_tensor *chosen = kino_univtg_label_inputs(in).foreground;
    const kino_grounding_prediction p = kino_univtg(cfg, in);

    kino_tensor *entropy = kino_sum(kino_binary_cross_entropy(p.logit, chosen));
    kino_tensor *loss = add_term(NULL, in, "foreground", cfg->foreground_weight,
                                 kino_divide(entropy, kino_at_least(kino_sum(chosen), 1)));
    kino_tensor *all = odds(cfg, p.saliency);
    loss = add_term(loss, in, "intra", cfg->intra_weight, contrast(all, kino_sum(all), chosen));
    return loss ? loss : kino_reject(graph, "the weights of the foreground and intra losses are both 0");
}

/* Windows count as far as the teacher takes their clips for foreground, and only if a loss gives them a meaning. */
kino_tensor *kino_univtg_consistency(const kino_univtg_config *cfg, kino_grounding_batch in)
{
    const kino_grounding_prediction student = kino_univtg(cfg, in);
    kino_set_scope(kino_graph_of(in.text), KINO_TEACHER);
    const kino_grounding_prediction teacher = kino_univtg(cfg, in);
    kino_set_scope(kino_graph_of(in.text), "");

    kino_tensor *foreground = kino_detach(kino_sigmoid(teacher.logit));
    kino_tensor *distance = kino_mean(kino_squared_error(kino_sigmoid(student.logit), foreground));
    distance = kino_add(distance, kino_mean(kino_squared_error(student.saliency, kino_detach(teacher.saliency))));
    if (!cfg->boundary_weight && !cfg->giou_weight)
        return distance;
    return kino_add(distance,
                    kino_mean_where(kino_squared_error(student.window, kino_detach(teacher.window)), foreground));
}
