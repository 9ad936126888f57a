/* VRAG against its PyTorch peer. */
#include "models/vrag/vrag.h"
#include "autograd/plan.h"
#include "kino/layers.h"
#include "replay.h"

#include <string.h>

typedef struct {
    kino_vrag_config cfg;
    int clips, frames, regions, channels;
    bool timing;
    int *offsets; /* [clips + 1] of their nodes */
} model;

static void *open_model(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = KINO_NEW(given->arena, model, 1);
    const kino_json *size = &given->size;
    if (!replay_read_sizes(given, kino_vrag_options, &m->cfg, err) ||
        !kino_json_int(size, size->root, "triplets", &m->clips, err) ||
        !kino_json_int(size, size->root, "max_frames", &m->frames, err) ||
        !kino_json_int(size, size->root, "regions", &m->regions, err) ||
        !kino_json_int(size, size->root, "features", &m->channels, err))
        return NULL;
    m->clips *= 3;
    m->timing = given->timing;
    const float *lengths = replay_batch_values(given, "lengths", (size_t)m->clips, err);
    if (!lengths)
        return NULL;
    m->offsets = KINO_NEW(given->arena, int, m->clips + 1);
    for (int clip = 0; clip < m->clips; clip++)
        m->offsets[clip + 1] = m->offsets[clip] + KINO_MIN(KINO_MAX((int)lengths[clip], 0), m->frames) * m->regions;
    optimizer->lr = 3e-7;
    return m;
}

static kino_tensor *features(const model *m, kino_graph *graph)
{
    return kino_vrag_input(graph, m->clips, m->frames * m->regions, m->channels);
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    return (kino_objective){.loss = kino_vrag_loss(&m->cfg, features(m, graph), m->regions)};
}

static void infer(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    kino_tensor *x = features(m, graph);
    kino_output(kino_vrag(&m->cfg, x, m->regions), "embedding");
    if (m->timing) /* the weights, which no user asks for, would take a second pass */
        return;
    const kino_vrag_nodes nodes = kino_vrag_graph(&m->cfg, x, m->regions);
    kino_output(kino_item_softmax(kino_vrag_logits(&m->cfg, &nodes, kino_vrag_means(&m->cfg, &nodes))),
                "region_weights");
}

/* Copies between the peer's padded [clips, frames, regions, width] and our packed rows. */
static void convert(const model *m, size_t width, const float *from, float *to, bool to_peer)
{
    for (int clip = 0; clip < m->clips; clip++) {
        const size_t padded = width * clip * m->frames * m->regions, packed = width * m->offsets[clip];
        memcpy(to + (to_peer ? padded : packed), from + (to_peer ? packed : padded),
               width * (m->offsets[clip + 1] - m->offsets[clip]) * sizeof *to);
    }
}

static bool fill(const void *opened, const replay_case *given, kino_batch *batch, kino_error *err)
{
    const model *m = opened;
    const float *padded =
        replay_batch_values(given, "features", (size_t)m->clips * m->frames * m->regions * m->channels, err);
    if (padded)
        convert(m, m->channels, padded, kino_batch_floats(batch, "features"), false);
    memcpy(kino_batch_integers(batch, "offsets"), m->offsets, (m->clips + 1) * sizeof(int));
    return padded;
}

static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const model *m = opened;
    if (!kino_shape_of(output).offsets)
        return (kino_weight){kino_name_of(output),
                             {m->clips, m->cfg.embedding},
                             kino_copy(arena, values, (size_t)m->clips * m->cfg.embedding, sizeof *values)};
    float *padded = kino_alloc(arena, (size_t)m->clips * m->frames * m->regions, sizeof *padded);
    convert(m, 1, values, padded, true);
    return (kino_weight){kino_name_of(output), {m->clips, m->frames, m->regions}, padded};
}

const replay_peer replay_vrag = {"vrag", open_model, objective, infer, fill, as_peer};
