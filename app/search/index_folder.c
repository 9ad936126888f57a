/* An index's file of facts, the check that it is the run's own, and its shards. */
#include "app/search/index_folder.h"

#include "app/predict/predict.h"
#include "base/files.h"
#include "train/scaling.h"

#include <inttypes.h>
#include <string.h>

uint64_t kino_index_maker(const kino_index *index)
{
    return kino_hash(index->run->fingerprint, index->retriever.settings, strlen(index->retriever.settings));
}

static const char *model_text(const kino_index *index)
{
    const kino_setup *setup = index->run->setup;
    const bool named_by_task = setup->task->derived_from || setup->task->model;
    return kino_format(index->arena, "%s %016" PRIx64, named_by_task ? setup->task->name : setup->model->name,
                       index->run->fingerprint);
}

bool kino_write_index_file(const kino_index *index, kino_error *err)
{
    cJSON *root = kino_json_new(index->arena);
    cJSON_AddNumberToObject(root, "format", KINO_INDEX_FORMAT);
    cJSON_AddStringToObject(root, "model", model_text(index));
    cJSON_AddStringToObject(root, "settings", index->retriever.settings);
    cJSON_AddNumberToObject(root, "width", index->retriever.width);
    cJSON_AddBoolToObject(root, "untrained", index->run->untrained);
    cJSON *row = index->row.rank ? cJSON_AddArrayToObject(root, "row") : NULL;
    for (int axis = 0; axis < index->row.rank; axis++)
        cJSON_AddItemToArray(row, cJSON_CreateNumber((double)index->row.shape[axis]));
    kino_recipes_to_json(index->run->recipes, root);
    return kino_json_write(kino_join_path(index->arena, index->folder, KINO_INDEX_FILE), root, err);
}

bool kino_read_index_file(const char *folder, kino_arena *arena, kino_json *json, kino_error *err)
{
    const char *path = kino_join_path(arena, folder, KINO_INDEX_FILE);
    int format;
    if (!kino_exists(path))
        return kino_fail(err, "%s: is no index: it has no %s", folder, KINO_INDEX_FILE);
    return kino_json_read(path, arena, json, err) && kino_json_int(json, json->root, "format", &format, err) &&
           (format == KINO_INDEX_FORMAT ||
            kino_fail(err, "%s: is of format %d, and this Kino reads format %d", folder, format, KINO_INDEX_FORMAT));
}

static bool check_maker(const kino_index *index, kino_json *json, kino_error *err)
{
    const char *model, *settings;
    if (!kino_read_index_file(index->folder, index->arena, json, err) ||
        !kino_json_string(json, json->root, "model", &model, err) ||
        !kino_json_string(json, json->root, "settings", &settings, err))
        return false;
    if (strcmp(model, model_text(index)) != 0)
        return kino_fail(err, "%s: holds the embeddings of another model (%s, not %s)", index->folder, model,
                         model_text(index));
    return strcmp(settings, index->retriever.settings) == 0 ||
           kino_fail(err, "%s: holds embeddings made with %s, not %s", index->folder, settings,
                     index->retriever.settings);
}

void kino_fit_index(kino_index *index, kino_array row)
{
    if (index->retriever.width)
        return;
    index->row = row;
    const int channels = (int)row.shape[row.rank - 1];
    index->retriever.fit_rows(&index->retriever, (int)kino_array_size(&row) / channels, channels);
}

static bool take_row(kino_index *index, const kino_json *json, kino_error *err)
{
    kino_numbers axes = {0};
    if (!kino_json_numbers(json, json->root, "row", index->arena, &axes, err))
        return false;
    kino_array row = {0};
    double size = 1;
    for (; (size_t)row.rank < axes.count && row.rank < KINO_MAX_ARRAY_RANK; row.rank++) {
        size *= axes.items[row.rank];
        if (axes.items[row.rank] < 1 || size > KINO_MAX_ARRAY_VALUES)
            break;
        row.shape[row.rank] = (size_t)axes.items[row.rank];
    }
    if (!row.rank || (size_t)row.rank < axes.count)
        return kino_fail(err, "%s: row: is no shape of features", json->path);
    kino_fit_index(index, row);
    return true;
}

/* A run may leave the recipe open, but the first videos of an index settle it. */
static bool take_recipe(const kino_index *index, const kino_json *json, kino_error *err)
{
    kino_recipes *own = index->run->recipes;
    const kino_recipe held = kino_recipes_in_json(json->root, NULL, own->arena).video;
    if (!own->video.text || *held.text) {
        if (!kino_admit_recipe(own, false, held, index->folder, err))
            return false;
        own->video = held;
    }
    if (index->run->untrained)
        own->model = kino_format(own->arena, "the index %s", index->folder);
    return true;
}

bool kino_start_index(kino_index *index, kino_error *err)
{
    kino_setup *setup = index->run->setup;
    if (!setup->model || !setup->model->retriever)
        return kino_fail(err, "the task %s does not embed videos", setup->task->name);
    kino_input_format format = {0};
    if (!kino_open_to_predict(index->run, &format, err) ||
        !kino_open_retriever(setup, index->run->weights, index->arena, &index->retriever, err))
        return false;
    if (!index->retriever.settings)
        index->retriever.settings = "";
    index->layout = format.video;
    kino_json json;
    return !kino_exists(kino_join_path(index->arena, index->folder, KINO_INDEX_FILE)) ||
           (check_maker(index, &json, err) && take_recipe(index, &json, err) &&
            (index->retriever.width || take_row(index, &json, err)));
}

bool kino_load_index(kino_index *index, kino_error *err)
{
    kino_arena *arena = index->arena;
    const char *folder = kino_join_path(arena, index->folder, KINO_INDEX_SHARDS);
    kino_strings files = {0};
    kino_json json;
    if (!check_maker(index, &json, err) || !take_recipe(index, &json, err) ||
        (kino_exists(folder) && !kino_list_folder(folder, arena, &files, err)))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        kino_embeddings shard;
        if (!kino_has_extension(files.items[i], KINO_SHARD_EXTENSION))
            continue;
        if (!kino_map_shard(kino_join_path(arena, folder, files.items[i]), kino_index_maker(index),
                            index->retriever.width, arena, &index->videos, &shard, err))
            return false;
        KINO_PUSH(arena, &index->shards, shard);
    }
    return true;
}
