/* VASNet and PGL-SUM against their peers, whose videos are padded to one length. */
#include "autograd/plan.h"
#include "models/inputs.h"
#include "models/pgl_sum/pgl_sum.h"
#include "models/vasnet/vasnet.h"
#include "replay.h"
#include "train/batches.h"

#include <string.h>

typedef struct {
    const kino_model *network;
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

/* `*dropout` is the peer's factor on every rate. */
static model *open_model(const replay_case *given, const kino_model *network, kino_optimizer_config *optimizer,
                         double *dropout, kino_error *err)
{
    const kino_array *features = kino_safetensors_find(&given->file, "batch/features");
    if (!features || features->rank != 3) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s: batch/features: needs [videos, steps, width]", given->path);
        return NULL;
    }
    model *m = KINO_NEW(given->arena, model, 1);
    m->network = network;
    m->context = (kino_model_context){kino_alloc(given->arena, 1, network->size), .width = (int)features->shape[2],
                                      .batch = {.items = (int)features->shape[0], .steps = (int)features->shape[1]}};
    optimizer->lr = 5e-5;
    optimizer->weight_decay = 1e-5;
    const bool read = replay_read_sizes(given, network->sections->options, m->context.self, err) &&
                      kino_json_number(&given->size, given->size.root, "dropout", dropout, err);
    return read && read_items(given, m, err) ? m : NULL;
}

static void *open_vasnet(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    double dropout;
    model *m = open_model(given, &kino_vasnet_model, optimizer, &dropout, err);
    if (m)
        ((kino_vasnet_config *)m->context.self)->dropout *= dropout;
    return m;
}

static void *open_pgl_sum(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    double dropout;
    model *m = open_model(given, &kino_pgl_sum_model, optimizer, &dropout, err);
    if (!m)
        return NULL;
    kino_pgl_sum_config *cfg = m->context.self;
    cfg->dropout *= dropout;
    cfg->mse_weight = m->context.batch.items;
    optimizer->clip_norm = 5;
    return m;
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    return (kino_objective){.loss = kino_record_loss(m->network, &m->context, graph)};
}

static void infer(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    kino_output(m->network->forward(&m->context, graph).at[0], "scores");
}

/* The peer's target is taken as it is, where VASNet's training would scale it. */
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

const replay_peer replay_vasnet = {"vasnet", open_vasnet, objective, infer, fill, as_peer};
const replay_peer replay_pgl_sum = {"pgl_sum", open_pgl_sum, objective, infer, fill, as_peer};
