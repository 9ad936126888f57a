/* UniVTG, Moment-DETR and QD-DETR against their peers, whose batches are padded and bring their own anchors and
 * targets. */
#include "autograd/plan.h"
#include "models/moment_detr/moment_detr.h"
#include "models/qd_detr/qd_detr.h"
#include "models/univtg/univtg.h"
#include "replay.h"

#include <string.h>

typedef struct {
    const kino_model *model;
    kino_model_context context;
    kino_item *items;
    const float *anchors; /* [items, steps] */
    kino_univtg_target *targets;
    kino_set_target *moments; /* of the two DETRs */
} peer;

static const kino_grounding_data data = {.has_windows = true};
static const kino_query_detail detail = {.corpus = &(const kino_corpus){0}};

static bool read_capacity(const replay_case *given, kino_model_context *context, kino_error *err)
{
    const kino_json *size = &given->size;
    kino_numbers streams = {0};
    const bool has_streams = kino_json_find(size->root, "video_dims");
    if (has_streams ? !kino_json_numbers(size, size->root, "video_dims", given->arena, &streams, err)
                    : !kino_json_int(size, size->root, "video_dim", &context->width, err))
        return false;
    for (size_t i = 0; i < streams.count; i++)
        context->width += (int)streams.items[i];
    return kino_json_int(size, size->root, "batch", &context->batch.items, err) &&
           kino_json_int(size, size->root, "clips", &context->batch.steps, err) &&
           kino_json_int(size, size->root, "words", &context->batch.words, err) &&
           kino_json_int(size, size->root, "text_dim", &context->text_width, err);
}

static int length_of(const float *mask, int most)
{
    int length = 0;
    while (length < most && mask[length])
        length++;
    return length;
}

/* The peer's clips end with their two endpoints, which we add ourselves. */
static const float *without_endpoints(const float *video, size_t clips, size_t width, kino_arena *arena)
{
    float *features = kino_alloc(arena, clips * width, sizeof *features);
    for (size_t clip = 0; clip < clips; clip++)
        memcpy(features + clip * width, video + clip * (width + 2), width * sizeof *features);
    return features;
}

static bool read_items(const replay_case *given, peer *m, kino_error *err)
{
    const kino_capacity *most = &m->context.batch;
    const size_t items = most->items, clips = most->steps, words = most->words;
    const size_t video_size = clips * (m->context.width + 2), text_size = words * m->context.text_width;
    const float *video = replay_batch_values(given, "video", items * video_size, err);
    const float *video_mask = replay_batch_values(given, "video_mask", items * clips, err);
    const float *text = replay_batch_values(given, "text", items * text_size, err);
    const float *text_mask = replay_batch_values(given, "text_mask", items * words, err);
    if (!video || !video_mask || !text || !text_mask)
        return false;
    m->items = KINO_NEW(given->arena, kino_item, items);
    for (size_t i = 0; i < items; i++)
        m->items[i] =
            (kino_item){.timeline = {length_of(video_mask + i * clips, most->steps), .fps = 1},
                        .words = length_of(text_mask + i * words, most->words),
                        .features = without_endpoints(video + i * video_size, clips, m->context.width, given->arena),
                        .tokens = text + i * text_size,
                        .detail = &detail};
    return true;
}

static bool read_unified_labels(const replay_case *given, peer *m, kino_error *err)
{
    const size_t items = m->context.batch.items, clips = m->context.batch.steps;
    float *foreground = (float *)replay_batch_values(given, "foreground", items * clips, err);
    float *window = (float *)replay_batch_values(given, "window", 2 * items * clips, err);
    float *grade = (float *)replay_batch_values(given, "grade", items * clips, err);
    const float *positive = replay_batch_values(given, "positive", items, err);
    m->anchors = replay_batch_values(given, "anchor", items * clips, err);
    if (!foreground || !window || !grade || !positive || !m->anchors)
        return false;
    m->targets = KINO_NEW(given->arena, kino_univtg_target, items);
    for (size_t i = 0; i < items; i++)
        m->targets[i] = (kino_univtg_target){foreground + i * clips, window + 2 * i * clips, grade + i * clips,
                                             .positive = (int)positive[i]};
    return true;
}

/* `*dropout` is the peer's factor on every rate. */
static peer *open_peer(const replay_case *given, const kino_model *model, kino_optimizer_config *optimizer,
                       double *dropout, kino_error *err)
{
    optimizer->optimizer = KINO_OPTIMIZER_ADAMW;
    optimizer->lr = optimizer->weight_decay = 1e-4;
    optimizer->clip_norm = 0.1;
    peer *m = KINO_NEW(given->arena, peer, 1);
    kino_grounding_config *cfg = kino_alloc(given->arena, 1, model->size);
    *m = (peer){model, .context = {cfg, .task = (void *)&data}};
    for (const kino_section *section = model->sections; section->options; section++)
        if (!replay_read_sizes(given, section->options, cfg, err))
            return NULL;
    if (!kino_json_number(&given->size, given->size.root, "dropout", dropout, err))
        return NULL;
    cfg->input_dropout *= *dropout;
    return read_capacity(given, &m->context, err) && read_items(given, m, err) ? m : NULL;
}

static void *open_univtg(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    const kino_json *size = &given->size;
    const cJSON *weights = kino_json_find(size->root, "loss_weights");
    double dropout;
    peer *m = open_peer(given, &kino_univtg_model, optimizer, &dropout, err);
    if (!m)
        return NULL;
    kino_univtg_config *cfg = m->context.self;
    cfg->drop_path *= dropout;
    const bool read = kino_json_number(size, weights, "boundary", &cfg->common.boundary_weight, err) &&
                      kino_json_number(size, weights, "giou", &cfg->common.giou_weight, err) &&
                      kino_json_number(size, weights, "foreground", &cfg->common.foreground_weight, err) &&
                      kino_json_number(size, weights, "intra", &cfg->intra_weight, err) &&
                      kino_json_number(size, weights, "inter", &cfg->inter_weight, err);
    return read && read_unified_labels(given, m, err) ? m : NULL;
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const peer *m = opened;
    return (kino_objective){.loss = m->model->objective(&m->context, graph)};
}

static void infer(const void *opened, kino_graph *graph)
{
    const peer *m = opened;
    const kino_model_outputs outputs = m->model->forward(&m->context, graph);
    kino_output(kino_sigmoid(outputs.at[KINO_LOGIT]), "foreground");
    kino_output(outputs.at[KINO_WINDOW], "window");
    kino_output(outputs.at[KINO_SALIENCY], "saliency");
}

static bool fill(const void *opened, const replay_case *given, kino_batch *batch, kino_error *err)
{
    (void)given, (void)err;
    const peer *m = opened;
    const kino_capacity *most = &m->context.batch;
    m->model->inputs(&m->context, m->items, most->items, batch);
    float *anchors = kino_batch_floats(batch, "anchor");
    for (size_t i = 0; anchors && i < (size_t)most->items; anchors += m->items[i++].timeline.steps)
        memcpy(anchors, m->anchors + i * most->steps, m->items[i].timeline.steps * sizeof *anchors);
    if (kino_batch_floats(batch, "foreground"))
        kino_fill_univtg(&m->context, m->targets, most->items, batch);
    if (kino_batch_floats(batch, "windows"))
        kino_fill_set_targets(&m->context, m->moments, most->items, batch);
    if (kino_batch_floats(batch, "rank_weights"))
        kino_fill_qd_detr_contrasts(&m->context, m->items, most->items, batch);
    return true;
}

static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const peer *m = opened;
    const kino_shape shape = kino_shape_of(output);
    if (shape.length)
        return (kino_weight){kino_name_of(output),
                             {shape.items, shape.length, shape.width > 1 ? shape.width : 0},
                             kino_copy(arena, values, shape.rows * shape.width, sizeof *values)};
    const size_t width = kino_width(output), stride = m->context.batch.steps * width;
    float *padded = kino_alloc(arena, m->context.batch.items * stride, sizeof *padded);
    for (int i = 0; i < m->context.batch.items; values += m->items[i++].timeline.steps * width)
        memcpy(padded + i * stride, values, m->items[i].timeline.steps * width * sizeof *padded);
    return (kino_weight){
        kino_name_of(output), {m->context.batch.items, m->context.batch.steps, width > 1 ? (int)width : 0}, padded};
}

const replay_peer replay_univtg = {"univtg", open_univtg, objective, infer, fill, as_peer};

/* Moment-DETR's batch is UniVTG's, with its own labels beside those. */
static bool read_moments(const replay_case *given, peer *m, int most, kino_error *err)
{
    const size_t items = m->context.batch.items, ends = 2L * most, clips = 2L * KINO_SALIENCY_PAIRS;
    const float *windows = replay_batch_values(given, "windows", items * ends, err);
    const float *counts = replay_batch_values(given, "window_count", items, err);
    const float *paired = replay_batch_values(given, "pairs", items * clips, err);
    if (!windows || !counts || !paired)
        return false;
    int *pairs = KINO_NEW(given->arena, int, items *clips);
    for (size_t i = 0; i < items * clips; i++)
        pairs[i] = (int)paired[i];
    m->moments = KINO_NEW(given->arena, kino_set_target, items);
    for (size_t i = 0; i < items; i++)
        m->moments[i] = (kino_set_target){windows + i * ends, (int)counts[i], pairs + i * clips};
    return true;
}

static void *open_detr(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    double dropout;
    peer *m = open_peer(given, &kino_moment_detr_model, optimizer, &dropout, err);
    if (!m)
        return NULL;
    kino_set_config *cfg = m->context.self;
    cfg->dropout *= dropout;
    cfg->common.foreground_weight = 4;
    return read_moments(given, m, cfg->max_windows, err) ? m : NULL;
}

const replay_peer replay_moment_detr = {"moment_detr", open_detr, objective, infer, fill, as_peer};

/* QD-DETR's peer has spans in place of windows, and grades that are the sums of three marks. */
static bool read_spans(const replay_case *given, peer *m, int most, kino_error *err)
{
    const size_t items = m->context.batch.items, clips = m->context.batch.steps;
    const float *spans = replay_batch_values(given, "spans", items * most * 2, err);
    const float *used = replay_batch_values(given, "span_mask", items * most, err);
    const float *grade = replay_batch_values(given, "grade", items * clips, err);
    const float *higher = replay_batch_values(given, "higher", items * KINO_SALIENCY_PAIRS, err);
    const float *lower = replay_batch_values(given, "lower", items * KINO_SALIENCY_PAIRS, err);
    if (!spans || !used || !grade || !higher || !lower)
        return false;
    m->moments = KINO_NEW(given->arena, kino_set_target, items);
    for (size_t i = 0; i < items; i++) {
        float *windows = kino_alloc(given->arena, most, 2 * sizeof *windows);
        for (size_t w = 0; w < (size_t)most; w++, spans += 2) {
            windows[2 * w] = spans[0] - spans[1] / 2;
            windows[2 * w + 1] = spans[0] + spans[1] / 2;
        }
        const int pairs[] = {(int)higher[2 * i], (int)lower[2 * i], (int)higher[2 * i + 1], (int)lower[2 * i + 1]};
        m->moments[i] = (kino_set_target){windows, length_of(used + i * most, most),
                                          kino_copy(given->arena, pairs, 1, sizeof pairs)};
        double *marks = KINO_NEW(given->arena, double, clips);
        for (size_t clip = 0; clip < clips; clip++)
            marks[clip] = grade[i * clips + clip] / 3;
        const kino_labels labels = {.curve = {marks, m->items[i].timeline.steps, 1}};
        m->items[i].labels = kino_copy(given->arena, &labels, 1, sizeof labels);
    }
    return true;
}

static void *open_qd_detr(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    const kino_json *size = &given->size;
    double dropout;
    peer *m = open_peer(given, &kino_qd_detr_model, optimizer, &dropout, err);
    if (!m)
        return NULL;
    kino_qd_detr_config *cfg = m->context.self;
    cfg->set.dropout *= dropout;
    cfg->set.common.foreground_weight = 4;
    cfg->cross_layers = cfg->set.common.layers;
    cfg->false_negatives = cfg->foreign_masks;
    const bool read = kino_json_int(size, size->root, "queries", &cfg->set.moment_queries, err) &&
                      kino_json_int(size, size->root, "windows", &cfg->set.max_windows, err);
    return read && read_spans(given, m, cfg->set.max_windows, err) ? m : NULL;
}

static void infer_spans(const void *opened, kino_graph *graph)
{
    const peer *m = opened;
    const kino_model_outputs outputs = m->model->forward(&m->context, graph);
    kino_tensor *start = kino_columns(outputs.at[KINO_WINDOW], 0, 1),
                *end = kino_columns(outputs.at[KINO_WINDOW], 1, 1);
    kino_output(kino_sigmoid(outputs.at[KINO_LOGIT]), "foreground");
    kino_output(kino_join_columns(kino_scale(kino_add(start, end), 0.5F), kino_subtract(end, start)), "spans");
    kino_output(outputs.at[KINO_SALIENCY], "saliency");
}

const replay_peer replay_qd_detr = {"qd_detr", open_qd_detr, objective, infer_spans, fill, as_peer};
