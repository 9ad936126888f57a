/* ActionFormer's peer. Its targets are made here from the case's segments, so that the labels are compared too. */
#include "models/actionformer/actionformer.h"
#include "autograd/plan.h"
#include "replay.h"
#include "train/dataset.h"

#include <string.h>

typedef struct {
    kino_setup *setup;
    const replay_case *given;
    kino_item *items;
} model;

/* A JSON list, or a list of lists, as the value of an option. */
static const char *flat_list(const char *key, const cJSON *list, kino_arena *arena)
{
    char *text = kino_format(arena, "%s", kino_json_text(list, false, arena));
    for (char *bracket; (bracket = strpbrk(text, "[]"));)
        *bracket = ' ';
    return kino_format(arena, "%s=[%s]", key, text);
}

static kino_setup *setup_of(const replay_case *given, kino_error *err)
{
    static const char *const sizes[][2] = {
        {"features", "data.width"},
        {"width", "model.width"},
        {"heads", "model.heads"},
        {"stem", "model.stem"},
        {"steps", "model.length"},
        {"positions", "model.positions"},
        {"radius", "model.radius"},
        {"smoothing", "model.smoothing"},
        {"mask_padding", "model.mask_padding"},
        {"regression_weight", "model.regression_weight"},
        {"ema_decay", "train.ema_decay"},
        {"first_normalizer", "model.first_normalizer"},
        {"ranges", "model.ranges"},
        {"windows", "model.windows"},
    };
    kino_strings words = {0};
    KINO_PUSH(given->arena, &words, "protocol=published");
    KINO_PUSH(given->arena, &words, "data.root=.");
    KINO_PUSH(given->arena, &words, "data.features=none");
    for (size_t i = 0; i < KINO_COUNT(sizes); i++) {
        const cJSON *value = kino_json_find(given->size.root, sizes[i][0]);
        if (value)
            KINO_PUSH(given->arena, &words,
                      cJSON_IsArray(value) ? flat_list(sizes[i][1], value, given->arena)
                                           : kino_format(given->arena, "%s=%s", sizes[i][1],
                                                         kino_json_text(value, false, given->arena)));
    }
    return kino_default_setup(&kino_detection_task, words, given->arena, err);
}

/* A step lasts a second. */
static bool read_items(model *m, kino_error *err)
{
    const replay_case *given = m->given;
    const kino_model_context *context = &m->setup->context;
    const size_t videos = context->batch.items, steps = context->batch.steps;
    int count;
    if (!kino_json_int(&given->size, given->size.root, "segments", &count, err))
        return false;
    const float *features = replay_batch_values(given, "features", videos * steps * context->width, err);
    const float *times = features ? replay_batch_values(given, "segments", videos * count * 2, err) : NULL;
    const float *classes = times ? replay_batch_values(given, "labels", videos * count, err) : NULL;
    if (!classes)
        return false;
    m->items = KINO_NEW(given->arena, kino_item, videos);
    for (size_t v = 0; v < videos; v++) {
        kino_labels *labels = KINO_NEW(given->arena, kino_labels, 1);
        for (size_t i = v * count; i < (v + 1) * count; i++)
            KINO_PUSH(given->arena, &labels->segments,
                      (kino_segment){times[2 * i], times[2 * i + 1], .label = (int)classes[i]});
        const int length = cJSON_GetArrayItem(kino_json_find(given->size.root, "lengths"), (int)v)->valueint;
        m->items[v] = (kino_item){.labels = labels,
                                  .timeline = {length, .frames_per_step = 1, .fps = 1},
                                  .features = features + v * steps * context->width,
                                  .lasting = true};
    }
    return true;
}

static void *open_model(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    const kino_json *size = &given->size;
    model *m = kino_copy(given->arena, &(model){setup_of(given, err), .given = given}, 1, sizeof *m);
    const cJSON *lengths;
    double dropout;
    if (!m->setup || !kino_open_model(m->setup, err) || !kino_json_list(size, size->root, "lengths", &lengths, err) ||
        !kino_json_int(size, size->root, "classes", &m->setup->context.classes, err) ||
        !kino_json_number(size, size->root, "dropout", &dropout, err))
        return NULL;
    kino_actionformer *cfg = m->setup->context.self;
    const int videos = cJSON_GetArraySize(lengths);
    cfg->drop_path *= dropout;
    m->setup->context.batch = (kino_capacity){"", videos, .labelled = videos, .steps = cfg->length};
    *optimizer = m->setup->optimizer;
    return read_items(m, err) ? m : NULL;
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const kino_setup *setup = ((const model *)opened)->setup;
    return (kino_objective){.loss = setup->model->objective(&setup->context, graph)};
}

static void infer(const void *opened, kino_graph *graph)
{
    const kino_setup *setup = ((const model *)opened)->setup;
    kino_model_context context = setup->context;
    context.batch.predicts = true;
    const kino_model_outputs outputs = setup->model->forward(&context, graph);
    kino_output(outputs.at[KINO_LOGITS], "logits");
    kino_output(outputs.at[KINO_DISTANCES], "offsets");
}

static bool fill(const void *opened, const replay_case *given __attribute__((unused)), kino_batch *batch,
                 kino_error *err __attribute__((unused)))
{
    const model *m = opened;
    const kino_model_context *context = &m->setup->context;
    m->setup->model->inputs(context, m->items, context->batch.items, batch);
    if (kino_batch_floats(batch, "target_classes"))
        m->setup->model->targets(context, m->items, context->batch.items, (kino_progress){0}, batch);
    return true;
}

/* The peer has [videos, points, width], with zeros after each level of a video. */
static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const model *m = opened;
    const kino_actionformer *cfg = m->setup->context.self;
    const int videos = m->setup->context.batch.items;
    const size_t width = kino_width(output);
    kino_weight dense = {kino_name_of(output), .dims = {videos, 0, (int)width}};
    for (int level = 0; level < kino_pyramid_levels(cfg); level++)
        dense.dims[1] += kino_level_points(cfg->length, level);
    float *next = KINO_NEW(arena, float, kino_weight_size(dense.dims));
    dense.values = next;
    for (int v = 0; v < videos; v++)
        for (int level = 0; level < kino_pyramid_levels(cfg); level++) {
            const size_t count = width * kino_level_points(m->items[v].timeline.steps, level);
            memcpy(next, values, count * sizeof *values);
            values += count;
            next += width * kino_level_points(cfg->length, level);
        }
    return dense;
}

const replay_peer replay_actionformer = {"actionformer", open_model, objective, infer, fill, as_peer};
