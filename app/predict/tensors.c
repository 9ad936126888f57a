/* Counts a checkpoint's parameters, and watches a prediction for its tensors. */
#include "app/predict/tensors.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/safetensors.h"
#include "train/layout.h"

#include <string.h>

bool kino_count_parameters(const char *folder, cJSON *report, kino_arena *arena, kino_error *err)
{
    kino_safetensors file;
    if (!kino_safetensors_map(kino_join_path(arena, folder, KINO_MODEL_FILE), arena, &file, err))
        return false;
    kino_names layers = {0};
    double *counts = KINO_NEW(arena, double, file.arrays.count), total = 0;
    for (size_t i = 0; i < file.arrays.count; i++) {
        const kino_named_array *tensor = &file.arrays.items[i];
        if (kino_starts_with(tensor->name, KINO_TEACHER))
            continue;
        const char *dot = strrchr(tensor->name, '.');
        const char *layer = dot ? kino_copy_text(arena, tensor->name, dot - tensor->name) : tensor->name;
        counts[kino_names_add(arena, &layers, layer)] += (double)kino_array_size(&tensor->array);
    }
    cJSON *rows = cJSON_AddArrayToObject(report, "layers");
    for (size_t i = 0; i < layers.list.count; i++) {
        cJSON *row = kino_json_append(rows);
        cJSON_AddStringToObject(row, "layer", layers.list.items[i]);
        cJSON_AddNumberToObject(row, "parameters", counts[i]);
        total += counts[i];
    }
    cJSON_AddNumberToObject(report, "parameters", total);
    return true;
}

typedef KINO_LIST(kino_values) pieces;

typedef struct {
    kino_arena *arena;
    kino_strings wanted;
    kino_names offered, seen;
    KINO_LIST(pieces) pieces; /* of each name that was seen */
} collection;

static bool wants(void *context, const char *name)
{
    collection *all = context;
    if (kino_starts_with(name, "rows of ") || strcmp(name, "result") == 0) /* these serve the inference itself */
        return false;
    kino_names_add(all->arena, &all->offered, name);
    for (size_t i = 0; i < all->wanted.count; i++)
        if (strcmp(name, all->wanted.items[i]) == 0)
            return true;
    return !all->wanted.count;
}

static void see(void *context, const char *name, const float *values, int rows, int width)
{
    collection *all = context;
    const size_t number = (size_t)kino_names_add(all->arena, &all->seen, name);
    if (number == all->pieces.count)
        KINO_PUSH(all->arena, &all->pieces, (pieces){0});
    const float *copy = kino_copy(all->arena, values, (size_t)rows * width, sizeof *values);
    KINO_PUSH(all->arena, &all->pieces.items[number], (kino_values){copy, rows, width});
}

/* An attention map is as wide as its batch's longest item, so narrower pieces get zeros. */
static kino_array stack(pieces own, kino_arena *arena)
{
    size_t rows = 0, width = 0;
    bool alike = true;
    for (const kino_values *piece = own.items; piece < own.items + own.count; piece++) {
        rows += piece->rows;
        width = KINO_MAX(width, (size_t)piece->width);
        alike &= piece->rows == own.items->rows;
    }
    float *values = KINO_NEW(arena, float, rows *width), *next = values;
    for (const kino_values *piece = own.items; piece < own.items + own.count; piece++)
        for (size_t row = 0; row < (size_t)piece->rows; row++, next += width)
            memcpy(next, piece->values + row * piece->width, piece->width * sizeof *next);
    if (alike && own.count > 1)
        return (kino_array){3, {own.count, rows / own.count, width}, .floats = values};
    return (kino_array){2, {rows, width}, .floats = values};
}

bool kino_read_tensors(const kino_trained *run, const kino_prediction_job *job, kino_strings names, kino_arena *arena,
                       kino_named_arrays *tensors, kino_error *err)
{
    collection all = {arena, .wanted = names};
    cJSON *answers = cJSON_AddArrayToObject(kino_json_new(arena), "answers");
    const kino_watcher watcher = {wants, see, &all};
    kino_prediction_job single = *job;
    single.one_video = true;
    kino_watch(run->weights, &watcher);
    const bool answered = kino_predict(run, &single, answers, err);
    kino_watch(run->weights, NULL);
    if (!answered)
        return false;
    if (cJSON_GetArraySize(answers) > 1)
        return kino_fail_usage(err, "--query: tensors are of one query, but there are %d", cJSON_GetArraySize(answers));
    for (size_t i = 0; i < names.count; i++)
        if (kino_names_find(&all.offered, names.items[i]) < 0)
            return kino_fail_usage(err, "no tensor is named %s; there are %s", names.items[i],
                                   kino_join(all.offered.list, ", ", arena));
    *tensors = (kino_named_arrays){0};
    for (size_t i = 0; i < all.pieces.count; i++)
        KINO_PUSH(arena, tensors, (kino_named_array){all.seen.list.items[i], stack(all.pieces.items[i], arena)});
    return true;
}
