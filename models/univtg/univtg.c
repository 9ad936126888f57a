/* UniVTG, with the keys of the authors' checkpoints. For each clip it gives a foreground, a window and a saliency. */
#include "models/univtg/univtg.h"

#include "models/inputs.h"

#define OPTION(field, ...) KINO_OPTION(kino_univtg_config, field, __VA_ARGS__)
#define WEIGHT(field, ...) OPTION(field, .range = "[0, inf)", __VA_ARGS__)
static const kino_option model_options[] = {
    OPTION(drop_path, .preset = "0.1", .range = "[0, 1)", .of_trunk = true,
           .help = "The share of items that skip each encoder branch."),
    OPTION(mask_padding, .preset = "true", .published = "false", .reproduces_bug = true,
           .help = "The heads read zeros past a video's end, whatever else is in the batch."),
    OPTION(temperature, .preset = "0.07", .range = "[0.02, inf)",
           .help = "The contrastive losses divide the cosines by this."),
    OPTION(intra_columns, .preset = "true",
           .help = "The intra-video loss also compares the other videos at the positive clip's place."),
    WEIGHT(intra_weight, .preset = "0.1", .help = "The weight of the contrast between the clips of a video."),
    WEIGHT(intra_by_fold, .preset = "[]", .help = "A weight for each of data.folds, in place of intra_weight."),
    WEIGHT(inter_weight, .preset = "0.1", .help = "The weight of the contrast between the items of a batch."),
    {0},
};

static const kino_option data_options[] = {
    OPTION(shifted_anchor, .preset = "false", .published = "true", .learned = true, .reproduces_bug = true,
           .help = "Anchor clip i at i + clip_seconds / 2, not at its centre."),
    {0},
};

static const kino_option train_options[] = {
    OPTION(labels, .preset = "unified", .choices = "unified|native",
           .help = "With native, a corpus teaches only the losses of its own data.kinds."),
    {0},
};

static const kino_option eval_options[] = {
    OPTION(highlight, .preset = "sum", .choices = "sum|saliency|foreground",
           .help = "The output that scores a clip as a highlight."),
    OPTION(padded_windows, .preset = "false", .published = "true", .reproduces_bug = true,
           .help = "Without model.mask_padding, the rows that pad a video give windows too, of score 0."),
    {0},
};

static const kino_section sections[] = {
    {"model", kino_grounding_model_options, 0},
    {"model", model_options, 0},
    {"data", data_options, 0},
    {"train", train_options, 0},
    {"eval", kino_grounding_eval_options, 0},
    {"eval", eval_options, 0},
    {0},
};

enum { STORED_TEXT_POSITIONS = 75 };

/* One more output, [clips + padding, 2]: how far each row's window reaches to each side. */
enum { REACH = KINO_USUAL_OUTPUTS };

static bool has_padded_windows(const kino_model_context *model)
{
    const kino_univtg_config *cfg = model->self;
    const kino_grounding_data *data = model->task;
    return model->batch.predicts && cfg->padded_windows && !cfg->mask_padding && data->has_windows;
}

/* Padded rows are all alike, so with one more than twice the reach the heads give every value that they would with
 * more. */
static int padding_of(const kino_model_context *model)
{
    const kino_univtg_config *cfg = model->self;
    if (has_padded_windows(model))
        return 2 * KINO_UNIVTG_REACH + 1;
    return cfg->mask_padding ? 0 : KINO_UNIVTG_REACH;
}

static void fill_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch)
{
    kino_fill_grounding(model, model->self, padding_of(model), items, count, batch);
    const int *starts = kino_grounding_starts(model, false, batch),
              *video_of = kino_model_integers(model, batch, "video_of");
    float *anchors = kino_model_floats(model, batch, "anchor");
    for (int i = 0; i < count; i++)
        for (int clip = 0; clip < items[i].timeline.steps; clip++)
            anchors[starts[video_of ? video_of[i] : i] + clip] = kino_clip_anchor(model->self, &items[i], clip);
}

typedef struct {
    kino_grounding_batch in;
    kino_tensor *anchor;           /* [clips, 1] */
    kino_tensor *fused;            /* [clips + padding, D]: the encoder's output */
    kino_tensor *clips, *sentence; /* [clips, D] and [1, D], of unit length; they do not pass the encoder */
} encoding;

static kino_tensor *without_padding(kino_tensor *x, const kino_tensor *anchor)
{
    return kino_fit_rows(x, kino_shape_of(anchor), KINO_FROM_START);
}

static encoding encode(const kino_model_context *model, kino_graph *graph)
{
    const kino_univtg_config *cfg = model->self;
    const kino_grounding_config *trunk = &cfg->common;
    const kino_grounding_batch in = kino_grounding_inputs(model, trunk, padding_of(model), graph);
    kino_tensor *anchor = kino_model_input(model, graph, "anchor", in.clips);
    if (in.video_of)
        anchor = kino_take(anchor, in.video_of);

    kino_tensor *types =
        kino_parameter(graph, "token_type_embeddings.weight", .dims = {2, trunk->width}, .init.deviation = 0.02F);
    kino_tensor *v = kino_add(kino_project_video(trunk, in), kino_items(types, 1, 1));
    kino_tensor *q = kino_add(kino_project_text(trunk, in), kino_items(types, 0, 1));
    kino_tensor *clips = without_padding(v, anchor);

    /* X = [Q; V], so that the padding, which is never a key, comes last. Words have no position. */
    const kino_transformer layer = {trunk->heads, trunk->ffn, kino_gelu, .drop_path = cfg->drop_path};
    kino_tensor *x = kino_join_rows(q, v), *position = kino_fit_rows(in.position, kino_shape_of(x), KINO_FROM_END);
    if (model->trunk.network)
        x = kino_fit_rows(kino_apply_module(model->trunk, kino_add(x, position), trunk->width), kino_shape_of(v),
                          KINO_FROM_END);
    else
        x = kino_encoder(&layer, x, "transformer.encoder", .layers = trunk->layers, .position = position,
                         .keys = kino_shape_of(kino_join_rows(q, clips)), .wanted = kino_shape_of(v));

    /* S = sum_t softmax_t(Q_t . w) Q_t */
    kino_tensor *w = kino_parameter(graph, "weightedpool.weight", .dims = {trunk->width, 1},
                                    .init = kino_xavier(1, trunk->width, 1));
    kino_tensor *sentence = kino_pool(q, kino_item_softmax(kino_matmul(q, w)));
    return (encoding){in, anchor, kino_name(x, "encoded_clips"), kino_unit_rows(clips, 1e-8F),
                      kino_unit_rows(sentence, 1e-8F)};
}

static kino_tensor *head(kino_tensor *x, const char *name, int outputs)
{
    x = kino_relu(kino_conv(x, kino_subname(x, name, "layers.0"), .out = kino_width(x), .size = 3));
    x = kino_relu(kino_conv(x, kino_subname(x, name, "layers.1"), .out = kino_width(x), .size = 3));
    return kino_conv(x, kino_subname(x, name, "layers.2"), .out = outputs, .size = 3);
}

static kino_tensor *dot(kino_tensor *a, kino_tensor *b) { return kino_sum_to(kino_multiply(a, b), kino_per_row(a)); }

/* Given labels, the windows are right only at the clips that are regressed: their head runs near those alone. */
static kino_model_outputs predict(encoding e, const kino_univtg_labels *labels)
{
    kino_tensor *reach = head(labels ? kino_gather(e.fused, labels->near_rows) : e.fused, "span_embed", 2);
    reach = kino_sigmoid(labels ? kino_gather(reach, labels->place_near) : reach);
    kino_tensor *outwards = kino_constant(kino_graph_of(reach), kino_matrix(1, 2), (const float[]){-1, 1});
    kino_tensor *window = kino_add(kino_multiply(without_padding(reach, e.anchor), outwards), e.anchor);
    kino_tensor *logit = without_padding(head(e.fused, "class_embed", 1), e.anchor);
    kino_tensor *saliency = kino_name(dot(e.clips, e.sentence), "predicted_saliency");
    return (kino_model_outputs){{[KINO_LOGIT] = kino_name(logit, "predicted_logit"),
                                 [KINO_SALIENCY] = saliency,
                                 [KINO_WINDOW] = kino_name(window, "predicted_window"),
                                 [REACH] = reach}};
}

/* Where nobody reads the windows, their head is not computed. */
static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    const kino_grounding_data *data = model->task;
    kino_model_outputs outputs = predict(encode(model, graph), NULL);
    if (!data->has_windows)
        outputs.at[KINO_WINDOW] = NULL;
    if (!has_padded_windows(model))
        outputs.at[REACH] = NULL;
    return outputs;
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

/* The mean of -ln(own / total) over the items that have a positive. */
static kino_tensor *contrast(kino_tensor *own, kino_tensor *total, kino_tensor *graded)
{
    kino_tensor *one = kino_scalar(kino_graph_of(own), 1);
    return kino_mean_where(kino_log(kino_divide(kino_where(graded, total, one), own)), graded);
}

static kino_tensor *add_term(kino_tensor *loss, const kino_model_context *model, const char *name, double weight,
                             kino_tensor *term)
{
    name = kino_input_name(model, name, kino_graph_arena(kino_graph_of(term)));
    return weight ? kino_add_term(loss, name, weight, term) : loss;
}

static double intra_weight(const kino_model_context *model)
{
    const kino_univtg_config *cfg = model->self;
    const kino_grounding_data *data = model->task;
    return cfg->intra_by_fold.count && data->fold >= 0 ? cfg->intra_by_fold.items[data->fold] : cfg->intra_weight;
}

static kino_tensor *add_contrasts(kino_tensor *loss, const kino_model_context *model, encoding e, kino_tensor *saliency,
                                  const kino_univtg_labels *labels)
{
    const kino_univtg_config *cfg = model->self;
    kino_tensor *graded = kino_sum_to(labels->positive, kino_per_item(saliency));
    kino_tensor *own = odds(cfg, kino_pool(saliency, labels->positive));

    /* A positive against the lower clips of its video; and against those of all videos at its place. */
    kino_tensor *rivals = kino_multiply(odds(cfg, saliency), labels->rival);
    kino_tensor *intra = contrast(own, kino_sum_to(rivals, kino_per_item(rivals)), graded);
    if (cfg->intra_columns)
        intra = kino_add(intra, contrast(own, kino_matmul(labels->same_place, rivals, .transpose_a = true), graded));
    loss = add_term(loss, model, "intra", intra_weight(model), intra);

    /* A positive against the batch's sentences, and a sentence against its positives. */
    kino_tensor *pairs = odds(cfg, kino_matmul(kino_pool(e.clips, labels->positive), e.sentence, .transpose_b = true));
    kino_tensor *inter = contrast(own, kino_matmul(pairs, graded), graded);
    inter = kino_add(inter, contrast(own, kino_matmul(pairs, graded, .transpose_a = true), graded));
    return add_term(loss, model, "inter", cfg->inter_weight, inter);
}

/* The five terms. One whose weight is 0 is not computed, and what only it would train stays as it is. */
static kino_tensor *grounding_loss(const kino_model_context *model, encoding e, const kino_univtg_labels *labels)
{
    const kino_grounding_config *cfg = model->self;
    const kino_model_outputs p = predict(e, labels);
    kino_tensor *window = p.at[KINO_WINDOW];

    kino_tensor *boundary = kino_mean_where(smooth_l1(kino_subtract(window, labels->window)), labels->regressed);
    kino_tensor *loss = add_term(NULL, model, "boundary", cfg->boundary_weight, boundary);
    kino_tensor *giou = kino_mean_where(kino_one_minus(kino_window_giou(window, labels->window)), labels->regressed);
    loss = add_term(loss, model, "giou", cfg->giou_weight, giou);

    kino_tensor *entropy = kino_foreground_entropy(p.at[KINO_LOGIT], labels->foreground, cfg->background_weight);
    loss = add_term(loss, model, "foreground", cfg->foreground_weight, kino_mean_where(entropy, labels->classified));
    loss = add_contrasts(loss, model, e, p.at[KINO_SALIENCY], labels);
    return loss ? loss : kino_reject(kino_graph_of(window), "the weights of all five losses are 0");
}

/* The batch is the segments of one video, and `chosen` its summary. */
static kino_tensor *summary_loss(const kino_model_context *model, encoding e, kino_tensor *chosen)
{
    const kino_univtg_config *cfg = model->self;
    const kino_model_outputs p = predict(e, NULL);
    kino_tensor *entropy = kino_sum(kino_binary_cross_entropy(p.at[KINO_LOGIT], chosen));
    kino_tensor *loss = add_term(NULL, model, "foreground", cfg->common.foreground_weight,
                                 kino_divide(entropy, kino_at_least(kino_sum(chosen), 1)));
    kino_tensor *all = odds(cfg, p.at[KINO_SALIENCY]);
    loss = add_term(loss, model, "intra", intra_weight(model), contrast(all, kino_sum(all), chosen));
    return loss ? loss
                : kino_reject(kino_graph_of(chosen), "the weights of the foreground and intra losses are both 0");
}

static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    const kino_grounding_data *data = model->task;
    kino_unused_text_positions(model->self, graph, STORED_TEXT_POSITIONS);
    const encoding e = encode(model, graph);
    const kino_univtg_labels labels = kino_univtg_label_inputs(model, e.in);
    return data->summarizes ? summary_loss(model, e, labels.foreground) : grounding_loss(model, e, &labels);
}

/* Windows count as far as the teacher takes their clips for foreground, and only if a loss gives them a meaning. */
static kino_tensor *consistency(const kino_model_context *model, kino_graph *graph)
{
    const kino_grounding_config *cfg = model->self;
    const kino_model_outputs student = predict(encode(model, graph), NULL);
    kino_set_scope(graph, KINO_TEACHER);
    const kino_model_outputs teacher = predict(encode(model, graph), NULL);
    kino_set_scope(graph, "");

    kino_tensor *foreground = kino_detach(kino_sigmoid(teacher.at[KINO_LOGIT]));
    kino_tensor *distance = kino_mean(kino_squared_error(kino_sigmoid(student.at[KINO_LOGIT]), foreground));
    kino_tensor *error = kino_squared_error(student.at[KINO_SALIENCY], kino_detach(teacher.at[KINO_SALIENCY]));
    distance = kino_add(distance, kino_mean(error));
    if (!cfg->boundary_weight && !cfg->giou_weight)
        return distance;
    error = kino_squared_error(student.at[KINO_WINDOW], kino_detach(teacher.at[KINO_WINDOW]));
    return kino_add(distance, kino_mean_where(error, foreground));
}

/* A foreground that stands alone ranks by its logit, which never saturates. */
static double highlight_score(const kino_model_context *model, double logit, double saliency)
{
    const kino_univtg_config *cfg = model->self;
    const kino_grounding_data *data = model->task;
    if (cfg->highlight == KINO_BY_SALIENCY)
        return saliency;
    if (cfg->highlight == KINO_BY_FOREGROUND && !cfg->common.rounded_scores && !data->adds_curves)
        return logit;
    const double score = kino_probability(logit) + (cfg->highlight == KINO_BY_SUM ? saliency : 0);
    return cfg->common.rounded_scores ? (float)score : score;
}

static kino_labels decode(const kino_model_context *model, const kino_item *item, const kino_values *outputs,
                          kino_arena *arena)
{
    const kino_grounding_data *data = model->task;
    const kino_timeline *line = &item->timeline;
    double *scores = kino_decode_saliency(model->self, outputs, arena);
    for (int clip = 0; clip < line->steps; clip++)
        scores[clip] = highlight_score(model, outputs[KINO_LOGIT].values[clip], scores[clip]);
    kino_labels found = {.curve = {scores, line->steps, .annotators = 1}};
    if (data->has_windows)
        found.segments = kino_decode_moments(model->self, item, outputs, line->duration, arena);
    for (size_t row = line->steps; has_padded_windows(model) && row < (size_t)outputs[REACH].rows; row++) {
        const float window[] = {0, outputs[REACH].values[2 * row + 1]}; /* a padded row's anchor is 0 */
        KINO_PUSH(arena, &found.segments, kino_window_in_seconds(model->self, item, window, 0, line->duration));
    }
    return found;
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    const kino_univtg_config *cfg = model->self;
    const kino_grounding_data *data = model->task;
    model->title = "UniVTG";
    if (cfg->intra_by_fold.count && cfg->intra_by_fold.count != (size_t)data->folds)
        return kino_fail(err, "model.intra_by_fold has %zu weights for the %d of data.folds", cfg->intra_by_fold.count,
                         data->folds);
    return kino_check_grounding_config(model, &cfg->common, err);
}

static void prepare(const kino_model_context *model, kino_outgoing *out)
{
    const kino_univtg_config *cfg = model->self;
    kino_prepare_grounding(model, out);
    if (!cfg->shifted_anchor)
        KINO_PUSH(out->arena, &out->notes,
                  "Give the PyTorch model the clips' centres as anchors: the authors' loader shifts them.");
}

const kino_model kino_univtg_model = {
    .name = "univtg",
    .summary = "UniVTG: a foreground, a window and a saliency for each clip",
    .task = "grounding",
    .size = sizeof(kino_univtg_config),
    .sections = sections,
    .has_trunk = true,
    .open = open_model,
    .forward = forward,
    .inputs = fill_inputs,
    .objective = objective,
    .targets = kino_draw_univtg_targets,
    .decode = decode,
    .consistency = consistency,
    .checkpoints = &(const kino_checkpoint_names){kino_study_grounding, .idle = kino_idle_text_positions, prepare},
};
