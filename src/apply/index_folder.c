#include "apply/index_folder.h"

#include "apply/shard.h"
#include "kino/apply/inputs.h"
#include "kino/apply/predict.h"
#include "kino/base/files.h"

#include <inttypes.h>
#include <string.h>

bool kino_start_index(kino_index *index, kino_error *err)
{
    const kino_setup *setup = index->run->setup;
    if (!setup->task->retriever)
        return kino_fail(err, "the task %s does not embed videos", setup->task->name);
    kino_input_format format = {0};
    if (!kino_open_to_predict(index->run, &format, err))
        return false;
    index->layout = format.video;
    return setup->task->retriever(setup->self, index->run->weights, index->arena, &index->retriever, err);
}

uint64_t kino_index_maker(const kino_index *index)
{
    return kino_hash(index->run->fingerprint, index->retriever.settings, strlen(index->retriever.settings));
}

static const char *model_text(const kino_index *index)
{
    return kino_format(index->arena, "%s %016" PRIx64, index->run->setup->task->name, index->run->fingerprint);
}

bool kino_write_index_file(const kino_index *index, kino_error *err)
{
    cJSON *root = kino_json_new(index->arena);
    cJSON_AddNumberToObject(root, "format", KINO_INDEX_FORMAT);
    cJSON_AddStringToObject(root, "model", model_text(index));
    cJSON_AddStringToObject(root, "settings", index->retriever.settings);
    cJSON_AddNumberToObject(root, "width", index->retriever.width);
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

static bool check_maker(const kino_index *index, kino_error *err)
{
    kino_json json;
    const char *model, *settings;
    if (!kino_read_index_file(index->folder, index->arena, &json, err) ||
        !kino_json_string(&json, json.root, "model", &model, err) ||
        !kino_json_string(&json, json.root, "settings", &settings, err))
        return false;
    if (strcmp(model, model_text(index)) != 0)
        return kino_fail(err, "%s: holds the embeddings of another model (%s, not %s)", index->folder, model,
                         model_text(index));
    return strcmp(settings, index->retriever.settings) == 0 ||
           kino_fail(err, "%s: holds embeddings made with %s, not %s", index->folder, settings,
                     index->retriever.settings);
}

bool kino_load_index(kino_index *index, kino_error *err)
{
    kino_arena *arena = index->arena;
    const char *folder = kino_join_path(arena, index->folder, KINO_INDEX_SHARDS);
    kino_strings files = {0};
    if (!check_maker(index, err) || (kino_exists(folder) && !kino_list_folder(folder, arena, &files, err)))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        kino_embeddings shard;
        if (!kino_has_extension(files.items[i], KINO_SHARD_EXTENSION))
            continue;
        if (!kino_map_shard(kino_join_path(arena, folder, files.items[i]), kino_index_maker(index),
                            index->retriever.width, arena, &index->names, &shard, err))
            return false;
        KINO_PUSH(arena, &index->shards, shard);
    }
    return true;
}

static bool is_chosen(const kino_video_choice *choice, const char *name)
{
    return (!choice->only || kino_names_find(choice->only, name) >= 0) &&
           (!choice->skip || kino_names_find(choice->skip, name) < 0);
}

/* `seen` has the names of all inputs so far, chosen or not. */
static bool keep_chosen(const kino_video_choice *choice, const char *path, kino_strings *names, kino_names *seen,
                        kino_arena *arena, kino_error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        const size_t before = seen->list.count;
        if ((size_t)kino_names_add(arena, seen, names->items[i]) < before)
            return kino_fail(err, "%s: an earlier input has a video called %s too", path, names->items[i]);
        if (is_chosen(choice, names->items[i]))
            names->items[kept++] = names->items[i];
    }
    names->count = kept;
    return true;
}

bool kino_choose_input_videos(const kino_index *index, const kino_video_choice *choice, kino_chosen_videos *chosen,
                              kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_config layout = index->layout;
    layout.key = choice->key ? choice->key : layout.key;
    kino_names seen = {0};
    for (size_t i = 0; i < choice->inputs.count; i++) {
        const char *path = choice->inputs.items[i];
        kino_input_videos input;
        if (!kino_list_input(path, layout, index->arena, &input, err) ||
            !keep_chosen(choice, path, &input.names, &seen, &scratch, err) ||
            !kino_open_input(&input, index->arena, err))
            return false;
        for (int video = 0; video < (int)input.names.count; video++)
            KINO_PUSH(index->arena, chosen, (kino_chosen_video){input.features, input.names.items[video], video});
    }
    for (size_t i = 0; choice->only && i < choice->only->list.count; i++)
        if (kino_names_find(&seen, choice->only->list.items[i]) < 0 && is_chosen(choice, choice->only->list.items[i]))
            return kino_fail(err, "--only: no input has the video %s", choice->only->list.items[i]);
    return chosen->count || kino_fail(err, "--only and --skip leave no video");
}
