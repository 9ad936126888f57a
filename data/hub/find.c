/* Chooses where a model's file comes from: a folder, the cache or the hub. */
#include "data/hub/hub.h"

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "data/formats/tensor_file.h"
#include "data/hub/steps.h"

#include <string.h>

#define NO_FOLDER "%s: is no folder; as a model's name"

/* Of transformers and timm, and of OpenCLIP. Where timm has both of a CLIP, only OpenCLIP's holds the text tower. */
static const char weight_files[] =
    "model.safetensors open_clip_model.safetensors pytorch_model.bin open_clip_pytorch_model.bin";

static const char *first_in(const char *folder, kino_strings names, kino_arena *arena)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kino_join_path(arena, folder, names.items[i]);
        if (kino_exists(path))
            return path;
    }
    return NULL;
}

static const char *first_cached(const kino_hub_model *model, const char *commit, kino_strings names)
{
    return commit ? first_in(kino_hub_snapshot(model, commit), names, model->arena) : NULL;
}

/* Any of the files that the cache has of the revision's present commit spares a download. */
static bool find_on_hub(const kino_hub_model *model, kino_strings names, const char **path, kino_error *err)
{
    for (size_t i = 0; i < names.count; i++) {
        kino_hub_file file;
        if (!kino_hub_ask(model, names.items[i], &file, err))
            return false;
        *path = first_cached(model, file.commit, names);
        if (!*path && !file.hash)
            continue;
        if (!*path)
            *path = kino_join_path(model->arena, kino_hub_snapshot(model, file.commit), file.name);
        if (model->only_looking)
            return true;
        if (!kino_exists(*path) && !kino_hub_fetch(model, &file, err))
            return kino_fail_at(err, "%s", file.name);
        kino_hub_remember_commit(model, file.commit);
        return true;
    }
    return kino_fail(err, "the hub has no such model or revision, or it has no %s", names.items[0]);
}

/* A branch may have moved on, so the hub is asked first. A commit never changes. */
static bool find_by_name(const kino_hub_model *model, kino_strings names, const char **path, kino_error *err)
{
    const char *cached = *path = first_cached(model, kino_hub_cached_commit(model), names);
    if (cached && (model->offline || kino_is_hub_hash(model->revision)))
        return true;
    if (model->offline)
        return kino_fail(err, "HF_HUB_OFFLINE is set, and the cache %s has no %s", model->folder, names.items[0]);
    if (find_on_hub(model, names, path, err))
        return true;
    if (cached && !model->only_looking)
        kino_note("%s: using the cached %s, since %s", model->name, kino_base_name(cached), err->message);
    *path = cached;
    return cached;
}

static bool open_model(const char *source, kino_arena *arena, kino_hub_model *model, kino_error *err)
{
    return (!kino_has_any_extension(source, KINO_TENSOR_FILE_EXTENSIONS) &&
            kino_hub_model_named(source, arena, model)) ||
           kino_fail(err, "%s: no such file or folder, nor is it a model's name such as timm/resnet50.a1_in1k", source);
}

static bool is_local(const char *source, kino_arena *arena)
{
    return *source && kino_exists(kino_absolute_path(arena, source));
}

bool kino_find_pretrained(const char *source, const char *files, kino_arena *arena, const char **path, kino_error *err)
{
    const kino_strings names = kino_split_words(files, " ", arena);
    if (is_local(source, arena)) {
        const char *local = kino_absolute_path(arena, source);
        const char *folder = kino_is_folder(local) ? local : kino_folder_of(arena, local);
        *path = first_in(folder, names, arena);
        return *path || kino_fail(err, "%s: has no %s", folder, names.items[0]);
    }
    kino_hub_model model;
    return open_model(source, arena, &model, err) &&
           (find_by_name(&model, names, path, err) || kino_fail_at(err, NO_FOLDER, source));
}

static bool find_only_weights(const char *folder, kino_arena *arena, const char **path, kino_error *err)
{
    kino_strings names, found = {0};
    if (!kino_list_folder(folder, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (kino_has_any_extension(names.items[i], KINO_TENSOR_FILE_EXTENSIONS))
            KINO_PUSH(arena, &found, names.items[i]);
    if (!found.count)
        return kino_fail(err, "%s: has no file of weights (%s)", folder, KINO_TENSOR_FILE_EXTENSIONS);
    if (found.count > 1)
        return kino_fail(err, "%s: has several files of weights, such as %s and %s; name one", folder, found.items[0],
                         found.items[1]);
    *path = kino_join_path(arena, folder, found.items[0]);
    return true;
}

bool kino_find_weights(const char *source, kino_arena *arena, const char **path, kino_error *err)
{
    const char *local = *path = kino_absolute_path(arena, source);
    if (!is_local(source, arena))
        return kino_find_pretrained(source, weight_files, arena, path, err);
    return !kino_is_folder(local) || kino_find_pretrained(local, weight_files, arena, path, err) ||
           find_only_weights(local, arena, path, err);
}

/* Beside a file of any other name, a config.json is somebody else's. */
static const char *name_of_config(const char *weights, kino_arena *arena)
{
    const kino_strings usual = kino_split_words(weight_files, " ", arena);
    for (size_t i = 0; i < usual.count; i++)
        if (strcmp(usual.items[i], kino_base_name(weights)) == 0)
            return kino_starts_with(usual.items[i], "open_clip") ? "open_clip_config.json" : "config.json";
    return NULL;
}

/* Goes on without the file only if the hub has said, now or earlier, that the weights' commit lacks it. */
static bool fetch_config(const kino_hub_model *model, const char *path, kino_error *err)
{
    const char *name = kino_base_name(path), *commit = kino_base_name(kino_folder_of(model->arena, path));
    const char *mark = kino_hub_absence_mark(model, commit, name);
    kino_hub_file file;
    kino_error ignored; /* the cache may be read-only */
    if (model->offline)
        return kino_exists(mark) ||
               kino_fail(err,
                         "HF_HUB_OFFLINE is set, and the cache lacks it; the weights cannot be checked without it");
    if (!kino_hub_ask(model, name, &file, err))
        return kino_exists(mark);
    if (!file.hash && !kino_exists(mark) && kino_make_folder(kino_folder_of(model->arena, mark), &ignored))
        kino_write_text(mark, "", &ignored);
    return !file.hash || kino_hub_fetch(model, &file, err);
}

bool kino_find_model_config(const char *source, kino_arena *arena, kino_model_files *files, kino_error *err)
{
    const bool local = is_local(source, arena);
    kino_hub_model model;
    if (local ? !kino_find_weights(source, arena, &files->weights, err) : !open_model(source, arena, &model, err))
        return false;
    model.only_looking = true;
    if (!local && !find_by_name(&model, kino_split_words(weight_files, " ", arena), &files->weights, err))
        return kino_fail_at(err, NO_FOLDER, source);
    const char *name = name_of_config(files->weights, arena);
    const char *beside = name ? kino_join_path(arena, kino_folder_of(arena, files->weights), name) : "";
    if (!local && !kino_exists(beside) && !fetch_config(&model, beside, err))
        return kino_fail_at(err, "%s: %s", source, name);
    files->config = kino_exists(beside) ? beside : NULL;
    return true;
}

bool kino_is_cached_model(const char *source)
{
    KINO_SCOPED_ARENA(scratch);
    kino_hub_model model;
    return kino_hub_model_named(source, &scratch, &model) &&
           first_cached(&model, kino_hub_cached_commit(&model), kino_split_words(weight_files, " ", &scratch));
}
