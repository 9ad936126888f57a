/* VASNet against its peer, whose videos are padded to one length. */
#include "models/vasnet/vasnet.h"
#include "autograd/plan.h"
#include "models/inputs.h"
#include "replay.h"
#include "train/batches.h"

#include <string.h>

typedef struct {
    kino_vasnet_config cfg;
    kino_model_context context;
    kino_item *items;
    const float *target; /* [videos, steps] */
} model;

/* Without a mask, every video has all the steps. */
static bool read_items(const replay_case *given, model *m, kino_error *err)
{
    const size_t videos = m->context.batch.items, steps = m->context.batch.steps, width = m->context.width;
    const bool masked = kino_safetensors_find(&given->file, "batch/mask");
    const float *mask = masked ? replay_batch_values(given, "mask", videos * steps, err) : NULL;
    const float *features = replay_batch_values(given, "features", videos * steps * width, err);
    m->target = replay_batch_values(given, "target", videos * steps, err);
    m->items = KINO_NEW(given->arena, kino_item, videos);
    for (size_t video = 0; features && video < videos; video++) {
        m->items[video].features = features + video * steps * width;
        for (size_t t = 0; t < steps; t++)
            m->items[video].timeline.steps += !mask || mask[video * steps + t];
    }
    return features && m->target && (mask || !masked);
}

static void *open_model(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = KINO_NEW(given->arena, model, 1);
    const kino_json *size = &given->size;
    double dropout;
    if (!replay_read_sizes(given, kino_vasnet_model.sections->options, &m->cfg, err) ||
        !kino_json_int(size, size->root, "batch", &m->context.batch.items, err) ||
        !kino_json_int(size, size->root, "steps", &m->context.batch.steps, err) ||
        !kino_json_int(size, size->root, "width", &m->context.width, err) ||
        !kino_json_number(size, size->root, "dropout", &dropout, err) || !read_items(given, m, err))
        return NULL;
    m->context.self = &m->cfg;
    m->cfg.dropout *= dropout;
    optimizer->lr = 5e-5;
    optimizer->weight_decay = 1e-5;
    return m;
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    return (kino_objective){.loss = kino_record_loss(&kino_vasnet_model, &((const model *)opened)->context, graph)};
}

static void infer(const void *opened, kino_graph *graph)
{
    kino_output(kino_vasnet_model.forward(&((const model *)opened)->context, graph).at[0], "scores");
}

/* The peer's target is taken as it is, where training would scale it. */
static bool fill(const void *opened, const replay_case *given __attribute__((unused)), kino_batch *batch,
                 kino_error *err __attribute__((unused)))
{
    const model *m = opened;
    const kino_capacity size = m->context.batch;
    kino_fill_usual_inputs(&m->context, m->items, size.items, batch);
    float *target = kino_batch_floats(batch, "target");
    for (size_t video = 0; target && video < (size_t)size.items; target += m->items[video++].timeline.steps) {
        memcpy(target, m->target + video * size.steps, sizeof *target * m->items[video].timeline.steps);
        kino_batch_floats(batch, "labelled")[video] = 1;
    }
    return true;
}

static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const model *m = opened;
    const kino_capacity size = m->context.batch;
    float *padded = KINO_NEW(arena, float, (size_t)size.items *size.steps);
    for (size_t video = 0; video < (size_t)size.items; values += m->items[video++].timeline.steps)
        memcpy(padded + video * size.steps, values, sizeof *values * m->items[video].timeline.steps);
    return (kino_weight){kino_name_of(output), {size.items, size.steps}, padded};
}

const replay_peer replay_vasnet = {"vasnet", open_model, objective, infer, fill, as_peer};
