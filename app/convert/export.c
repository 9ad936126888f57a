/* Writes a run's weights under the names of the PyTorch model, with the options that an import needs. */
#include "app/convert/export.h"

#include "app/predict/predict.h"
#include "base/files.h"
#include "base/outputs.h"
#include "base/text.h"
#include "kino/layers.h"
#include "models/checkpoints.h"
#include "train/dataset.h"
#include "train/entries.h"
#include "train/layout.h"

#include <string.h>

bool kino_is_exported_option(const kino_bound_option *bound)
{
    KINO_SCOPED_ARENA(scratch);
    const bool is_by_corpus = !bound->option->fixes_weights && kino_option_values(bound, &scratch).count > 1;
    return strcmp(bound->key, "protocol") == 0 || kino_starts_with(bound->key, "model.") || bound->option->learned ||
           (kino_starts_with(bound->key, "data.") && bound->option->may_be_auto && !is_by_corpus);
}

/* "" if the task has no such option. */
static const char *value_of(const kino_setup *setup, const char *key)
{
    const kino_bound_option *bound = kino_find_option(setup, key);
    return bound ? kino_show_option(bound, setup->arena) : "";
}

/* A PyTorch model predicts with the tensors that have the plain names. */
static void let_teacher_predict(kino_safetensors *file, kino_arena *arena)
{
    for (size_t i = 0; i < file->arrays.count; i++) {
        kino_named_array *student = &file->arrays.items[i];
        const kino_array *teacher = kino_safetensors_find(file, kino_format(arena, KINO_TEACHER "%s", student->name));
        if (teacher)
            student->array = *teacher;
    }
}

static kino_strings unmatched_options(const kino_setup *setup, kino_strings assumed)
{
    kino_strings unmatched = {0};
    for (size_t i = 0; i < assumed.count; i++) {
        const char *key = kino_copy_text(setup->arena, assumed.items[i], strcspn(assumed.items[i], "="));
        const char *own = kino_format(setup->arena, "%s=%s", key, value_of(setup, key));
        if (strcmp(own, assumed.items[i]) != 0)
            KINO_PUSH(setup->arena, &unmatched, own);
    }
    return unmatched;
}

/* Without the paths of the backbones' weights, since the file may be published. */
static const char *facts_of(const kino_trained *run, kino_arena *arena)
{
    cJSON *facts = kino_json_new(arena);
    cJSON_AddBoolToObject(facts, "generated_data", run->generated);
    cJSON_AddNumberToObject(facts, "longest_seen", run->longest_seen);
    if (run->classes.count)
        kino_json_add_strings(facts, "classes", run->classes);
    kino_recipes_to_json(
        &(kino_recipes){.video.text = run->recipes->video.text, .query.text = run->recipes->query.text}, facts);
    kino_scale_to_json(&run->setup->scale, facts);
    return kino_json_text(facts, false, arena);
}

/* As it is typed after `key=`, where a text has no quotes. */
static const char *as_override(const kino_bound_option *bound, kino_arena *arena)
{
    return kino_takes_text(bound->option) ? kino_join(kino_option_values(bound, arena), ",", arena)
                                          : kino_show_option(bound, arena);
}

static void describe(const kino_trained *run, kino_safetensors *file)
{
    const kino_setup *setup = run->setup;
    file->metadata.count = 0;
    KINO_PUSH(setup->arena, &file->metadata, (kino_metadata){"format", "pt"});
    KINO_PUSH(setup->arena, &file->metadata, (kino_metadata){KINO_EXPORTED_FACTS, facts_of(run, setup->arena)});
    for (const kino_bound_option *bound = setup->options.items; bound < setup->options.items + setup->options.count;
         bound++)
        if (kino_is_exported_option(bound))
            KINO_PUSH(setup->arena, &file->metadata,
                      (kino_metadata){kino_format(setup->arena, KINO_EXPORTED_OPTION "%s", bound->key),
                                      as_override(bound, setup->arena)});
}

bool kino_export(const char *folder, kino_strings overrides, const char *path, const kino_task *const *tasks,
                 kino_arena *arena, kino_exported *out, kino_error *err)
{
    folder = kino_answering_folder(folder, arena);
    kino_trained run;
    kino_outgoing going = {.arena = arena};
    if (!kino_guard_file(path, "export", arena, err) || !kino_open_run(folder, overrides, tasks, arena, &run, err) ||
        !kino_safetensors_map(kino_join_path(arena, folder, KINO_MODEL_FILE), arena, &going.file, err))
        return false;
    kino_setup *setup = run.setup;
    if (!kino_open_without_data(setup, &(kino_input_format){0}, err))
        return false;
    if (strcmp(value_of(setup, "eval.network"), "teacher") == 0) {
        if (!kino_has_tensors(&going.file, KINO_TEACHER))
            return kino_fail(err, "%s: eval.network: the run has no teacher", folder);
        let_teacher_predict(&going.file, arena);
    }
    if (setup->model->checkpoints && !setup->task->variant.model) /* the authors' code has no such network */
        setup->model->checkpoints->prepare(&setup->context, &going);
    if (going.stage) {
        const bool exported =
            kino_export(kino_join_path(arena, folder, going.stage), overrides, path, tasks, arena, out, err);
        out->notes = going.notes;
        return exported;
    }
    if (setup->scale.standard)
        KINO_PUSH(
            arena, &going.notes,
            "The model takes standardised features: (x - video_mean * x.mean(0) - offset) * gain, with the values "
            "under \"scale\" in the file's metadata \"" KINO_EXPORTED_FACTS "\".");
    if (!going.keeps_teacher)
        kino_move_tensors(&going.file, KINO_TEACHER, NULL, arena);
    describe(&run, &going.file);
    *out = (kino_exported){folder, going.file.arrays.count, unmatched_options(setup, going.assumed), going.notes};
    return kino_make_folder(kino_folder_of(arena, path), err) && kino_safetensors_write(path, &going.file, err);
}
