#include "models/univtg/univtg.h"
#include "autograd/plan.h"
#include "models/moment_detr/moment_detr.h"
#include "replay.h"

#include <string.h>

typedef struct {
    kino_univtg_config cfg;
    kino_grounding_room room;
    kino_grounding_sample *samples;
    kino_univtg_target *targets;
    kino_moment_detr_config detr;
    kino_moment_target *moments;
} model;

static bool read_config(const replay_case *given, kino_univtg_config *cfg, kino_error *err)
{
    const kino_json *size = &given->size;
    const cJSON *weights = kino_json_find(size->root, "loss_weights");
    double dropout;
    if (!replay_read_sizes(given, kino_grounding_trunk_options, &cfg->trunk, err) ||
        !replay_read_sizes(given, kino_univtg_options, cfg, err) ||
        !kino_json_number(size, size->root, "dropout", &dropout, err))
        return false;
    cfg->trunk.input_dropout *= dropout;
    cfg->drop_path *= dropout;
    return kino_json_number(size, weights, "boundary", &cfg->boundary_weight, err) &&
           kino_json_number(size, weights, "giou", &cfg->giou_weight, err) &&
           kino_json_number(size, weights, "foreground", &cfg->foreground_weight, err) &&
           kino_json_number(size, weights, "intra", &cfg->intra_weight, err) &&
           kino_json_number(size, weights, "inter", &cfg->inter_weight, err);
}

static bool read_room(const replay_case *given, kino_grounding_room *room, kino_error *err)
{
    const kino_json *size = &given->size;
    kino_numbers streams;
    if (!kino_json_numbers(size, size->root, "video_dims", given->arena, &streams, err))
        return false;
    for (size_t i = 0; i < streams.count; i++)
        room->video_width += (int)streams.items[i];
    return kino_json_int(size, size->root, "batch", &room->samples, err) &&
           kino_json_int(size, size->root, "clips", &room->clips, err) &&
           kino_json_int(size, size->root, "words", &room->words, err) &&
           kino_json_int(size, size->root, "text_dim", &room->text_width, err);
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

static bool read_samples(const replay_case *given, model *m, kino_error *err)
{
    const kino_grounding_room *room = &m->room;
    const size_t clips = room->clips, words = room->words;
    enum { VIDEO, VIDEO_MASK, TEXT, TEXT_MASK, ANCHOR, FOREGROUND, WINDOW, GRADE, POSITIVE };
    struct {
        const char *name;
        size_t size; /* of a sample */
        const float *next;
    } in[] = {{"video", .size = clips * (room->video_width + 2)},
              {"video_mask", .size = clips},
              {"text", .size = words * room->text_width},
              {"text_mask", .size = words},
              {"anchor", .size = clips},
              {"foreground", .size = clips},
              {"window", .size = 2 * clips},
              {"grade", .size = clips},
              {"positive", .size = 1}};
    for (size_t k = 0; k < KINO_COUNT(in); k++) {
        in[k].next = replay_batch_values(given, in[k].name, room->samples * in[k].size, err);
        if (!in[k].next)
            return false;
    }
    m->samples = KINO_NEW(given->arena, kino_grounding_sample, room->samples);
    m->targets = KINO_NEW(given->arena, kino_univtg_target, room->samples);
    for (int i = 0; i < room->samples; i++) {
        m->samples[i] = (kino_grounding_sample){
            without_endpoints(in[VIDEO].next, clips, room->video_width, given->arena), in[ANCHOR].next, in[TEXT].next,
            length_of(in[VIDEO_MASK].next, room->clips), .words = length_of(in[TEXT_MASK].next, room->words)};
        m->targets[i] = (kino_univtg_target){in[FOREGROUND].next, in[WINDOW].next, in[GRADE].next,
                                             .positive = (int)*in[POSITIVE].next};
        for (size_t k = 0; k < KINO_COUNT(in); k++)
            in[k].next += in[k].size;
    }
    return true;
}

static model *open_batch(const replay_case *given, model *m, kino_optimizer_config *optimizer, kino_error *err)
{
    optimizer->optimizer = KINO_OPTIMIZER_ADAMW;
    optimizer->lr = optimizer->weight_decay = 1e-4;
    optimizer->clip_norm = 0.1;
    return read_room(given, &m->room, err) && read_samples(given, m, err) ? m : NULL;
}

static void *open_model(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = KINO_NEW(given->arena, model, 1);
    if (!read_config(given, &m->cfg, err))
        return NULL;
    m->room = (kino_grounding_room){"", .position_width = m->cfg.trunk.width, .padding = kino_univtg_padding(&m->cfg)};
    return open_batch(given, m, optimizer, err);
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    return (kino_objective){.loss = kino_univtg_loss(&m->cfg, kino_grounding_inputs(&m->room, graph))};
}

static void put_out(kino_grounding_prediction p)
{
    kino_output(kino_sigmoid(p.logit), "foreground");
    kino_output(p.window, "window");
    kino_output(p.saliency, "saliency");
}

static void infer(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    put_out(kino_univtg(&m->cfg, kino_grounding_inputs(&m->room, graph)));
}

static bool fill(const void *opened, const replay_case *given, kino_batch *batch, kino_error *err)
{
    (void)given, (void)err;
    const model *m = opened;
    kino_fill_grounding(&m->room, m->samples, m->room.samples, batch);
    if (kino_batch_floats(batch, "foreground"))
        kino_fill_univtg(&m->room, m->targets, m->room.samples, batch);
    if (kino_batch_floats(batch, "windows"))
        kino_fill_moment_detr(&m->detr, &m->room, m->moments, m->room.samples, batch);
    return true;
}

static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const model *m = opened;
    const kino_shape shape = kino_shape_of(output);
    if (shape.length)
        return (kino_weight){kino_name_of(output),
                             {shape.items, shape.length, shape.width > 1 ? shape.width : 0},
                             kino_copy(arena, values, shape.rows * shape.width, sizeof *values)};
    const size_t width = kino_width(output), stride = m->room.clips * width;
    float *padded = kino_alloc(arena, m->room.samples * stride, sizeof *padded);
    for (int i = 0; i < m->room.samples; values += m->samples[i++].clips * width)
        memcpy(padded + i * stride, values, m->samples[i].clips * width * sizeof *padded);
    return (kino_weight){kino_name_of(output), {m->room.samples, m->room.clips, width > 1 ? (int)width : 0}, padded};
}

const replay_peer replay_univtg = {"univtg", open_model, objective, infer, fill, as_peer};

/* Moment-DETR's batch is UniVTG's, with its own labels beside those. */
static bool read_moments(const replay_case *given, model *m, kino_error *err)
{
    const size_t samples = m->room.samples, ends = 2L * m->detr.max_windows, clips = 2L * KINO_SALIENCY_PAIRS;
    const float *windows = replay_batch_values(given, "windows", samples * ends, err);
    const float *counts = replay_batch_values(given, "window_count", samples, err);
    const float *paired = replay_batch_values(given, "pairs", samples * clips, err);
    if (!windows || !counts || !paired)
        return false;
    int *pairs = KINO_NEW(given->arena, int, samples *clips);
    for (size_t i = 0; i < samples * clips; i++)
        pairs[i] = (int)paired[i];
    m->moments = KINO_NEW(given->arena, kino_moment_target, samples);
    for (size_t i = 0; i < samples; i++)
        m->moments[i] = (kino_moment_target){windows + i * ends, (int)counts[i], pairs + i * clips};
    return true;
}

static void *open_detr(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = KINO_NEW(given->arena, model, 1);
    kino_moment_detr_config *cfg = &m->detr;
    *cfg = (kino_moment_detr_config){
        .boundary_weight = 10, .giou_weight = 1, .foreground_weight = 4, .background_weight = 0.1};
    double dropout;
    if (!replay_read_sizes(given, kino_grounding_trunk_options, &cfg->trunk, err) ||
        !replay_read_sizes(given, kino_moment_detr_options, cfg, err) ||
        !kino_json_number(&given->size, given->size.root, "dropout", &dropout, err))
        return NULL;
    cfg->trunk.input_dropout *= dropout;
    cfg->dropout *= dropout;
    m->room = (kino_grounding_room){"", .position_width = cfg->trunk.width};
    return open_batch(given, m, optimizer, err) && read_moments(given, m, err) ? m : NULL;
}

static kino_objective detr_objective(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    return (kino_objective){.loss = kino_moment_detr_loss(&m->detr, kino_grounding_inputs(&m->room, graph))};
}

static void detr_infer(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    put_out(kino_moment_detr(&m->detr, kino_grounding_inputs(&m->room, graph)));
}

const replay_peer replay_moment_detr = {"moment_detr", open_detr, detr_objective, detr_infer, fill, as_peer};
