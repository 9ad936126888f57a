#include "models/sstap/sstap.h"
#include "autograd/plan.h"
#include "models/gtad/gtad.h"
#include "replay.h"

typedef struct {
    kino_sstap sstap;
    kino_bmn_config bmn;
    kino_gtad_config gtad;
    kino_backbone net;
    kino_sstap_config cfg;
    const kino_grid *valid, *steps;
} model;

static bool flag(const kino_json *size, const char *key) { return cJSON_IsTrue(kino_json_find(size->root, key)); }

static void *open_model(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = KINO_NEW(given->arena, model, 1);
    const kino_json *size = &given->size;
    kino_sstap_config *cfg = &m->cfg;
    m->net = kino_bmn(&m->bmn);
    m->sstap = (kino_sstap){.net = &m->net, .cfg = cfg};
    double dropout;
    if (!replay_read_sizes(given, kino_bmn_options, &m->bmn, err) ||
        !replay_read_sizes(given, kino_sstap_options, cfg, err) ||
        !kino_json_int(size, size->root, "features", &m->sstap.channels, err) ||
        !kino_json_int(size, size->root, "labelled", &m->sstap.labelled, err) ||
        !kino_json_int(size, size->root, "unlabelled", &m->sstap.unlabelled, err) ||
        !kino_json_number(size, size->root, "dropout", &dropout, err))
        return NULL;
    cfg->mean_teacher = cfg->reconstruction = cfg->order = flag(size, "semi");
    cfg->teacher_dropout *= dropout;
    cfg->student_dropout *= dropout;
    cfg->flip_dropout *= dropout;
    cfg->order_dropout *= dropout;
    cfg->run_gated = given->timing;
    optimizer->weight_decay = 1e-4;
    m->valid = kino_grid_triangle(given->arena, m->bmn.durations, m->bmn.length, m->bmn.length);
    m->steps = kino_grid_whole(given->arena, 1, m->bmn.length);
    return m;
}

static void *open_gtad(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = open_model(given, optimizer, err);
    if (!m || !replay_read_sizes(given, kino_gtad_options, &m->gtad, err))
        return NULL;
    m->net = kino_gtad(&m->bmn, &m->gtad);
    return m;
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    return (kino_objective){kino_sstap_loss(&m->sstap, graph), m->cfg.mean_teacher};
}

static void infer(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    const kino_shape videos = kino_sequences(m->sstap.labelled + m->sstap.unlabelled, m->bmn.length, m->sstap.channels);
    const kino_bmn_prediction prediction = kino_propose(&m->net, kino_input(graph, "features", videos));
    kino_output(prediction.start, "start");
    kino_output(prediction.end, "end");
    kino_output(prediction.map, "confidence");
}

/* Copies between the peer's dense [videos, channels, height, width] and our [videos, cells, channels]. */
static void convert(const kino_grid *grid, int videos, int channels, const float *from, float *to, bool to_peer)
{
    size_t dense = 0;
    for (size_t video = 0; video < (size_t)videos; video++)
        for (int channel = 0; channel < channels; channel++)
            for (int y = 0; y < grid->height; y++)
                for (int x = 0; x < grid->width; x++, dense++) {
                    const int cell = kino_grid_cell(grid, y, x);
                    const size_t packed = (video * grid->cells + cell) * channels + channel;
                    if (cell >= 0)
                        to[to_peer ? dense : packed] = from[to_peer ? packed : dense];
                }
}

static bool fill(const void *opened, const replay_case *given, kino_batch *batch, kino_error *err)
{
    const model *m = opened;
    const int labelled = m->sstap.labelled, videos = labelled + m->sstap.unlabelled, channels = m->sstap.channels;
    const kino_grid *one = kino_grid_whole(given->arena, 1, 1);
    const struct {
        const char *name;
        const kino_grid *grid;
        int videos, channels;
    } inputs[] = {
        {"features", m->steps, videos, channels},
        {"start", m->steps, labelled, 1},
        {"end", m->steps, labelled, 1},
        {"iou", m->valid, labelled, 1},
        {"negative_noise", m->valid, labelled, 1},
        {"shift", one, videos, channels},
        {"time_keep", m->steps, videos, 1},
        {"in_order", one, videos, 1},
        {"epoch", one, 1, 1},
    };
    for (size_t i = 0; i < KINO_COUNT(inputs); i++) {
        float *to = kino_batch_floats(batch, inputs[i].name);
        if (!to)
            continue;
        const kino_grid *grid = inputs[i].grid;
        const size_t count = (size_t)inputs[i].videos * inputs[i].channels * grid->height * grid->width;
        const float *from = replay_batch_values(given, inputs[i].name, count, err);
        if (!from)
            return false;
        convert(grid, inputs[i].videos, inputs[i].channels, from, to, false);
    }
    return true;
}

static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const model *m = opened;
    const kino_shape shape = kino_shape_of(output);
    kino_weight dense = {kino_name_of(output), .dims = {shape.items, m->bmn.length}};
    if (shape.grid)
        dense = (kino_weight){dense.name, .dims = {shape.items, shape.width, m->bmn.durations, m->bmn.length}};
    float *converted = KINO_NEW(arena, float, kino_weight_size(dense.dims));
    convert(shape.grid ? m->valid : m->steps, shape.items, shape.width, values, converted, true);
    dense.values = converted;
    return dense;
}

const replay_peer replay_sstap = {"sstap", open_model, objective, infer, fill, as_peer};
const replay_peer replay_gtad = {"gtad", open_gtad, objective, infer, fill, as_peer};
