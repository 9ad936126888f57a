/* The peer of the models that train under SSTAP. */
#include "models/sstap/sstap.h"
#include "autograd/plan.h"
#include "replay.h"
#include "train/dataset.h"

typedef struct {
    kino_setup *setup;
    const kino_grid *valid, *steps;
} model;

static void *open_network(const char *network, const replay_case *given, kino_optimizer_config *optimizer,
                          kino_error *err)
{
    const kino_json *size = &given->size;
    int width, labelled, unlabelled;
    double dropout;
    if (!kino_json_int(size, size->root, "features", &width, err) ||
        !kino_json_int(size, size->root, "labelled", &labelled, err) ||
        !kino_json_int(size, size->root, "unlabelled", &unlabelled, err) ||
        !kino_json_number(size, size->root, "dropout", &dropout, err))
        return NULL;
    const char *words[] = {network, kino_format(given->arena, "data.width=%d", width), "data.root=.",
                           "data.features=none", "data.layout=thumos"};
    kino_setup *setup =
        kino_default_setup(&kino_proposals_task, (kino_strings){words, .count = KINO_COUNT(words)}, given->arena, err);
    if (!setup)
        return NULL;
    kino_sstap *cfg = setup->context.self;
    for (const kino_section *section = setup->model->sections; section->options; section++)
        if (!replay_read_sizes(given, section->options, cfg, err))
            return NULL;
    setup->context.batch = (kino_capacity){.items = labelled + unlabelled, .labelled = labelled};
    setup->context.teacher.mean_teacher = cfg->reconstruction = cfg->order =
        cJSON_IsTrue(kino_json_find(size->root, "semi"));
    cfg->teacher_dropout *= dropout;
    cfg->student_dropout *= dropout;
    cfg->flip_dropout *= dropout;
    cfg->order_dropout *= dropout;
    cfg->run_gated = given->timing;
    optimizer->weight_decay = 1e-4;

    model *m = KINO_NEW(given->arena, model, 1);
    *m = (model){setup, kino_grid_triangle(given->arena, cfg->map.durations, cfg->map.length, cfg->map.length),
                 kino_grid_whole(given->arena, 1, cfg->map.length)};
    return kino_open_model(setup, err) ? m : NULL;
}

static void *open_bmn(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    return open_network("model.network=bmn", given, optimizer, err);
}

static void *open_gtad(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    return open_network("model.network=gtad", given, optimizer, err);
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const kino_setup *setup = ((const model *)opened)->setup;
    return (kino_objective){setup->model->objective(&setup->context, graph), setup->context.teacher.mean_teacher};
}

static void infer(const void *opened, kino_graph *graph)
{
    const kino_setup *setup = ((const model *)opened)->setup;
    const kino_model_outputs outputs = setup->model->forward(&setup->context, graph);
    kino_output(outputs.at[KINO_START], "start");
    kino_output(outputs.at[KINO_END], "end");
    kino_output(outputs.at[KINO_MAP], "confidence");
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
    const kino_model_context *context = &m->setup->context;
    const int labelled = context->batch.labelled, videos = context->batch.items, channels = context->width;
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
    kino_weight dense = {kino_name_of(output), .dims = {shape.items, m->valid->width}};
    if (shape.grid)
        dense = (kino_weight){dense.name, .dims = {shape.items, shape.width, m->valid->height, m->valid->width}};
    float *converted = KINO_NEW(arena, float, kino_weight_size(dense.dims));
    convert(shape.grid ? m->valid : m->steps, shape.items, shape.width, values, converted, true);
    dense.values = converted;
    return dense;
}

const replay_peer replay_sstap = {"sstap", open_bmn, objective, infer, fill, as_peer};
const replay_peer replay_gtad = {"gtad", open_gtad, objective, infer, fill, as_peer};
