#include "models/vasnet/vasnet.h"
#include "autograd/plan.h"
#include "replay.h"

#include <string.h>

typedef struct {
    kino_vasnet_config cfg;
    int videos, steps, width;
    int *offsets; /* [videos + 1] */
} model;

/* Without a mask, every video has all the steps. */
static bool read_lengths(const replay_case *given, model *m, kino_error *err)
{
    const bool masked = kino_safetensors_find(&given->file, "batch/mask");
    const float *mask = masked ? replay_batch_values(given, "mask", (size_t)m->videos * m->steps, err) : NULL;
    m->offsets = KINO_NEW(given->arena, int, m->videos + 1);
    for (int video = 0, rows = 0; video < m->videos; m->offsets[++video] = rows)
        for (int t = 0; t < m->steps; t++)
            rows += !mask || mask[video * m->steps + t];
    return mask || !masked;
}

static void *open_model(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = KINO_NEW(given->arena, model, 1);
    const kino_json *size = &given->size;
    double dropout;
    if (!replay_read_sizes(given, kino_vasnet_options, &m->cfg, err) ||
        !kino_json_int(size, size->root, "batch", &m->videos, err) ||
        !kino_json_int(size, size->root, "steps", &m->steps, err) ||
        !kino_json_int(size, size->root, "width", &m->width, err) ||
        !kino_json_number(size, size->root, "dropout", &dropout, err) || !read_lengths(given, m, err))
        return NULL;
    m->cfg.dropout *= dropout;
    optimizer->lr = 5e-5;
    optimizer->weight_decay = 1e-5;
    return m;
}

static kino_tensor *features(const model *m, kino_graph *graph)
{
    return kino_vasnet_features(graph, m->videos, m->steps, m->width);
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    return (kino_objective){.loss = kino_vasnet_loss(&m->cfg, &(kino_mean_teacher_config){0}, features(m, graph))};
}

static void infer(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    kino_output(kino_vasnet(&m->cfg, features(m, graph)), "scores");
}

/* Copies between the peer's padded [videos, steps, width] and our packed rows. */
static void convert(const model *m, size_t width, const float *from, float *to, bool to_peer)
{
    for (size_t video = 0; video < (size_t)m->videos; video++) {
        const size_t padded = video * m->steps * width, packed = m->offsets[video] * width;
        memcpy(to + (to_peer ? padded : packed), from + (to_peer ? packed : padded),
               sizeof *to * (m->offsets[video + 1] * width - packed));
    }
}

static bool fill_rows(const model *m, const replay_case *given, const char *name, size_t width, kino_batch *batch,
                      kino_error *err)
{
    const float *from = replay_batch_values(given, name, width * m->videos * m->steps, err);
    if (from && kino_batch_floats(batch, name))
        convert(m, width, from, kino_batch_floats(batch, name), false);
    return from != NULL;
}

static bool fill(const void *opened, const replay_case *given, kino_batch *batch, kino_error *err)
{
    const model *m = opened;
    memcpy(kino_batch_integers(batch, "offsets"), m->offsets, sizeof *m->offsets * (m->videos + 1));
    float *labelled = kino_batch_floats(batch, "labelled");
    for (int video = 0; labelled && video < m->videos; video++)
        labelled[video] = 1;
    return fill_rows(m, given, "features", m->width, batch, err) && fill_rows(m, given, "target", 1, batch, err);
}

static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const model *m = opened;
    float *padded = KINO_NEW(arena, float, (size_t)m->videos * m->steps);
    convert(m, 1, values, padded, true);
    return (kino_weight){kino_name_of(output), {m->videos, m->steps}, padded};
}

const replay_peer replay_vasnet = {"vasnet", open_model, objective, infer, fill, as_peer};
