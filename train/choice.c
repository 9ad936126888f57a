/* Chooses a task and a model by a config's entries, and derives tasks from others. */
#include "train/choice.h"

#include "base/text.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

kino_task kino_derive_task_with(const kino_task *base, kino_variant variant)
{
    assert(variant.name && !base->derived_from);
    kino_task task = *base;
    task.name = variant.name;
    task.summary = variant.summary ? variant.summary : base->summary;
    task.model = variant.own_model ? variant.own_model : base->model;
    task.derived_from = base->name;
    task.variant = variant;
    return task;
}

static kino_model_list built_in_models_of(const kino_task *task, kino_arena *arena)
{
    kino_model_list models = {0};
    for (const kino_model *const *model = kino_models; *model; model++)
        if (strcmp((*model)->task, task->derived_from ? task->derived_from : task->name) == 0)
            KINO_PUSH(arena, &models, *model);
    return models;
}

kino_model_list kino_models_of(const kino_task *task, kino_arena *arena)
{
    kino_model_list models = {0};
    if (!task->model)
        return built_in_models_of(task, arena);
    KINO_PUSH(arena, &models, task->model);
    return models;
}

static const char *name_in(const kino_config_entry *entry)
{
    if (!entry)
        return "";
    if (entry->text)
        return entry->text;
    return entry->values.count == 1 ? entry->values.items[0] : "";
}

static const kino_model *model_called(const kino_task *task, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_model_list models = kino_models_of(task, &scratch);
    for (size_t i = 0; i < models.count; i++)
        if (strcasecmp(models.items[i]->name, name) == 0)
            return models.items[i];
    return NULL;
}

static const kino_task *task_called(const kino_task *const *tasks, const char *name)
{
    for (const kino_task *const *task = tasks; *task; task++)
        if (strcasecmp((*task)->name, name) == 0)
            return *task;
    for (const kino_task *const *task = tasks; *task; task++)
        if (!(*task)->derived_from && model_called(*task, name))
            return *task;
    return NULL;
}

static bool choose_task(const char *path, const kino_config_entries *entries, size_t count,
                        const kino_task *const *tasks, kino_choice *choice, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_config_entry *entry = kino_last_entry(entries, count, "task");
    choice->task = task_called(tasks, name_in(entry));
    if (choice->task)
        return true;
    kino_strings known = {0};
    for (; *tasks; tasks++)
        KINO_PUSH(&scratch, &known, (*tasks)->name);
    return kino_fail(err, "%s: task: \"%s\" is not one of %s; a model in Python needs --plugin FILE.py",
                     entry && entry->origin ? entry->origin : path, name_in(entry), kino_join(known, "|", &scratch));
}

/* The last entry that names a model decides. */
static bool choose_model(const kino_config_entries *entries, size_t count, kino_choice *choice, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_model_list models = kino_models_of(choice->task, &scratch);
    choice->model = models.count ? models.items[0] : NULL;
    while (choice->model && !choice->task->model && count-- > 0) {
        const kino_config_entry *entry = &entries->items[count];
        const bool is_network = strcasecmp(entry->key, "model.network") == 0;
        const kino_model *named = model_called(choice->task, name_in(entry));
        if (named && (is_network || strcasecmp(entry->key, "task") == 0)) {
            choice->model = named;
            return true;
        }
        if (!is_network)
            continue;
        kino_strings known = {0};
        for (size_t i = 0; i < models.count; i++)
            KINO_PUSH(&scratch, &known, models.items[i]->name);
        kino_set_error(err, KINO_STATUS_FAILED, "\"%s\" is not one of %s", name_in(entry),
                       kino_join(known, "|", &scratch));
        return kino_blame_entry(entry, err);
    }
    return true;
}

/* What a user's task or model may have got wrong. */
static bool check_choice(const kino_setup *setup, kino_error *err)
{
    const kino_variant *variant = &setup->task->variant;
    const kino_model *model = setup->model;
    if (variant->model && !(model && model->has_trunk))
        return kino_fail(err, "the model that it derives from has no network to replace; write a whole model");
    if (model && setup->task->needs_retriever && !(model->own_batches && model->retriever))
        return kino_fail(err, "the model %s needs `own_batches` and a `retriever`", model->name);
    if (model && model->own_batches && !(model->objective && model->own_batches->plan && model->own_batches->fill))
        return kino_fail(err, "the model %s needs an `objective`, and a `plan` and a `fill` for its batches",
                         model->name);
    if (model && !model->own_batches && !model->retriever &&
        !(model->forward && (model->loss || model->objective) && model->targets &&
          (model->decode || model->decode_windows)))
        return kino_fail(err, "the model %s needs a `forward`, a `loss`, `targets` and a `decode`", model->name);
    for (const kino_option *own = variant->options; own && own->name; own++)
        if (own->offset >= variant->size)
            return kino_fail(err, "model.%s lies outside its `size`", own->name);
    for (size_t i = 0; i < setup->options.count; i++)
        if (kino_find_option(setup, setup->options.items[i].key) != &setup->options.items[i])
            return kino_fail(err, "%s is an option already; give yours another name", setup->options.items[i].key);
    return true;
}

kino_setup *kino_choose_setup(const char *path, const kino_config_entries *entries, const kino_task *const *tasks,
                              kino_arena *arena, kino_error *err)
{
    kino_choice choice;
    if (!choose_task(path, entries, entries->count, tasks, &choice, err) ||
        !choose_model(entries, entries->count, &choice, err))
        return NULL;
    kino_setup *setup = kino_new_setup(choice, arena);
    if (check_choice(setup, err))
        return setup;
    kino_prefix_error(err, "the task %s", choice.task->name);
    return NULL;
}

/* The task that a derived one was made from, with the given model. */
static bool base_has_key(const kino_task *task, const kino_model *model, const char *key)
{
    KINO_SCOPED_ARENA(scratch);
    kino_task base = *task;
    base.model = NULL;
    base.variant = (kino_variant){0};
    return kino_find_option(kino_new_setup((kino_choice){&base, model}, &scratch), key);
}

const kino_model *kino_model_with_key(const kino_setup *setup, const char *key)
{
    const kino_model_list models = built_in_models_of(setup->task, setup->arena);
    for (size_t i = 0; i < models.count; i++)
        if (base_has_key(setup->task, models.items[i], key))
            return models.items[i];
    return NULL;
}

bool kino_is_for_replaced_model(const kino_setup *setup, const kino_config_entries *entries,
                                const kino_config_entry *entry, const kino_task *const *tasks)
{
    if (entry->of_format_1)
        return kino_model_with_key(setup, entry->key);
    if (!entry->file_end)
        return false;

    /* A program need not list the task that its own are derived from. */
    kino_choice then;
    kino_error ignored;
    if (!choose_task("", entries, entry->file_end, tasks, &then, &ignored) &&
        !choose_task("", entries, entry->file_end, kino_tasks, &then, &ignored))
        return false;
    if (!choose_model(entries, entry->file_end, &then, &ignored))
        return false;
    KINO_SCOPED_ARENA(scratch);
    const bool replaced = then.task != setup->task || then.model != setup->model;
    const bool is_of_a_model = then.task->derived_from || kino_model_with_key(setup, entry->key);
    return replaced && is_of_a_model && kino_find_option(kino_new_setup(then, &scratch), entry->key);
}
