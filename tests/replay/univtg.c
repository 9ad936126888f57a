/* UniVTG and Moment-DETR against their peers, whose batches are padded and bring their own anchors and targets. */
#include "models/univtg/univtg.h"
#include "autograd/plan.h"
#include "models/moment_detr/moment_detr.h"
#include "replay.h"

#include <string.h>

typedef struct {
    const kino_model *model;
    kino_model_context context;
    kino_item *items;
    const float *anchors; /* [items, steps] */
    kino_univtg_target *targets;
    kino_set_target *moments; /* of Moment-DETR */
} peer;

static const kino_grounding_data data = {.has_windows = true};
static const kino_query_detail detail = {.corpus = &(const kino_corpus){0}};

static bool read_capacity(const replay_case *given, kino_model_context *context, kino_error *err)
{
    const kino_json *size = &given->size;
    kino_numbers streams;
    if (!kino_json_numbers(size, size->root, "video_dims", given->arena, &streams, err))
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
    const size_t clips = most->steps, words = most->words;
    enum { VIDEO, VIDEO_MASK, TEXT, TEXT_MASK, ANCHOR, FOREGROUND, WINDOW, GRADE, POSITIVE };
    struct {
        const char *name;
        size_t size; /* of a sample */
        const float *next;
    } in[] = {{"video", .size = clips * (m->context.width + 2)},
              {"video_mask", .size = clips},
              {"text", .size = words * m->context.text_width},
              {"text_mask", .size = words},
              {"anchor", .size = clips},
              {"foreground", .size = clips},
              {"window", .size = 2 * clips},
              {"grade", .size = clips},
              {"positive", .size = 1}};
    for (size_t k = 0; k < KINO_COUNT(in); k++) {
        in[k].next = replay_batch_values(given, in[k].name, most->items * in[k].size, err);
        if (!in[k].next)
            return false;
    }
    m->anchors = in[ANCHOR].next;
    m->items = KINO_NEW(given->arena, kino_item, most->items);
    m->targets = KINO_NEW(given->arena, kino_univtg_target, most->items);
    for (int i = 0; i < most->items; i++) {
        m->items[i] = (kino_item){.timeline = {length_of(in[VIDEO_MASK].next, most->steps), .fps = 1},
                                  .words = length_of(in[TEXT_MASK].next, most->words),
                                  .features = without_endpoints(in[VIDEO].next, clips, m->context.width, given->arena),
                                  .tokens = in[TEXT].next,
                                  .detail = &detail};
        m->targets[i] = (kino_univtg_target){(float *)in[FOREGROUND].next, (float *)in[WINDOW].next,
                                             (float *)in[GRADE].next, .positive = (int)*in[POSITIVE].next};
        for (size_t k = 0; k < KINO_COUNT(in); k++)
            in[k].next += in[k].size;
    }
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
    return read ? m : NULL;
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
    kino_moment_detr_config *cfg = m->context.self;
    cfg->dropout *= dropout;
    cfg->set.common.foreground_weight = 4;
    return read_moments(given, m, cfg->set.max_windows, err) ? m : NULL;
}

const replay_peer replay_moment_detr = {"moment_detr", open_detr, objective, infer, fill, as_peer};
