/* Makes a run of a checkpoint: finds the options that it implies, and checks its names and shapes against the model. */
#include "app/convert/import.h"

#include "app/convert/export.h"
#include "app/predict/predict.h"
#include "base/files.h"
#include "base/text.h"
#include "data/formats/tensor_file.h"
#include "kino/layers.h"
#include "models/checkpoints.h"
#include "train/batches.h"
#include "train/checkpoint.h"
#include "train/dataset.h"
#include "train/entries.h"
#include "train/layout.h"

#include <math.h>
#include <string.h>

enum { NAMES_SHOWN = 3 };

static bool add_part(kino_incoming *in, const char *part, kino_error *err)
{
    const char *equals = strchr(part, '=');
    if (!equals || equals == part)
        return kino_fail_usage(err, "--with %s: is not NAME=FILE, such as teacher=ema.pth", part);
    const char *prefix = kino_format(in->arena, "%.*s.", (int)(equals - part), part);
    kino_safetensors file;
    if (!kino_state_dict_read(kino_absolute_path(in->arena, equals + 1), in->arena, &file, err))
        return false;
    kino_move_tensors(&file, "", prefix, in->arena);
    for (size_t i = 0; i < file.arrays.count; i++)
        KINO_PUSH(in->arena, &in->file.arrays, file.arrays.items[i]);
    return true;
}

static bool read_checkpoints(const kino_import_job *job, kino_incoming *in, kino_error *err)
{
    if (!kino_state_dict_read(job->checkpoint, in->arena, &in->file, err))
        return false;
    for (size_t i = 0; i < job->parts.count; i++)
        if (!add_part(in, job->parts.items[i], err))
            return false;
    in->foreign = !kino_safetensors_metadata(&in->file, "kino") &&
                  !kino_safetensors_metadata(&in->file, KINO_EXPORTED_OPTION "protocol");
    return true;
}

static void imply_exported_options(const kino_setup *configured, kino_incoming *in)
{
    for (size_t i = 0; i < configured->options.count; i++) {
        const char *key = configured->options.items[i].key;
        const char *value =
            kino_safetensors_metadata(&in->file, kino_format(in->arena, KINO_EXPORTED_OPTION "%s", key));
        if (value && kino_is_exported_option(&configured->options.items[i]))
            kino_imply(in, "%s=%s", key, value);
    }
}

/* The config, then what the checkpoint implies, then the user's overrides. No data is read, so data.root may be left
 * unset, and is then the working folder. */
static kino_setup *load_setup(const kino_import_job *job, kino_strings implied, const kino_task *const *tasks,
                              kino_arena *arena, kino_error *err)
{
    kino_config_entries file = {0}, overrides = {0};
    if (!kino_read_entries(job->config, arena, &file, err))
        return NULL;
    if (!kino_last_entry(&file, file.count, "data.root"))
        KINO_PUSH(arena, &overrides, (kino_config_entry){"data.root", .text = "."});
    return kino_add_overrides(implied, arena, &overrides, err) &&
                   kino_add_overrides(job->overrides, arena, &overrides, err)
               ? kino_load_setup_with(job->config, overrides, tasks, arena, err)
               : NULL;
}

static kino_setup *fitting_setup(const kino_import_job *job, kino_setup *configured, kino_incoming *in, kino_error *err)
{
    const kino_task *task = configured->task;
    if (task->begin && !task->begin(configured->self, &configured->context, err))
        return NULL;
    /* Its sizes need not fit each other until the checkpoint has given the rest. The final setup is checked. */
    kino_open_without_data(configured, &(kino_input_format){0}, &(kino_error){0});
    imply_exported_options(configured, in);
    if (kino_find_option(configured, "model.mean_teacher"))
        kino_imply_switch(in, "model.mean_teacher", kino_has_tensors(&in->file, KINO_TEACHER));
    kino_setup *setup = configured->model->checkpoints->study(&configured->context, in, err)
                            ? load_setup(job, in->implied, (const kino_task *[]){task, NULL}, in->arena, err)
                            : NULL;
    if (setup && setup->model == configured->model)
        return setup;
    if (setup)
        kino_set_error(err, KINO_STATUS_FAILED, "is of the model %s, but the config has %s", setup->model->name,
                       configured->model->name);
    kino_prefix_error(err, "%s", in->path);
    return NULL;
}

static kino_strings changed_options(const kino_setup *configured, const kino_setup *setup)
{
    kino_strings changed = {0};
    for (size_t i = 0; i < setup->options.count; i++) {
        const char *value = kino_show_option(&setup->options.items[i], setup->arena);
        if (strcmp(value, kino_show_option(&configured->options.items[i], setup->arena)) != 0)
            KINO_PUSH(setup->arena, &changed, kino_format(setup->arena, "%s=%s", setup->options.items[i].key, value));
    }
    return changed;
}

static void declare(const kino_setup *setup, const kino_incoming *in, kino_graph *graph)
{
    kino_model_context context = setup->context;
    context.teacher.mean_teacher = false;
    context.batch = (kino_capacity){"", .items = 1, .labelled = 1, .steps = KINO_MAX(context.window, 1), .words = 1};
    if (setup->model->checkpoints->declare)
        setup->model->checkpoints->declare(&context, in, graph);
    else
        kino_record_loss(setup->model, &context, graph);
}

/* Every tensor that the model has: the checkpoint's, or else a fresh one. A shape that differs is an error. */
static bool build_model(kino_setup *setup, const kino_device *device, const kino_incoming *in, kino_weight_list *model,
                        kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_weights *weights = kino_weights_new(setup->arena, device, setup->run.seed);
    kino_weights_restore(weights, kino_weights_in(&in->file, "", &scratch), "the checkpoint", "");
    kino_input_format format = {0};
    if (!kino_open_to_predict(&(kino_trained){.setup = setup}, &format, err))
        return false;
    const bool taught = kino_find_option(setup, "model.mean_teacher") && kino_has_tensors(&in->file, KINO_TEACHER);
    for (int teacher = 0; teacher <= taught; teacher++) {
        kino_graph *graph = kino_graph_new(&scratch, weights, KINO_INFERENCE);
        kino_set_scope(graph, teacher ? KINO_TEACHER : "");
        declare(setup, in, graph);
        if (!kino_compile(graph, err))
            return false;
    }
    *model = kino_weights_export(weights, setup->arena);
    return true;
}

static bool is_idle_in_teacher(const kino_checkpoint_names *exchange, const char *name)
{
    for (const char *const *idle = exchange->idle; idle && *idle && kino_starts_with(name, KINO_TEACHER); idle++)
        if (kino_starts_with(name + strlen(KINO_TEACHER), *idle))
            return true;
    return false;
}

/* A line such as "it lacks 5 tensors: a, b, c, ...", or nothing. */
static const char *listing(const char *verb, kino_strings names, const char *noun, kino_arena *arena)
{
    const char *text = names.count ? kino_format(arena, "\n  it %s %zu %s:", verb, names.count, noun) : "";
    for (size_t i = 0; i < KINO_MIN(names.count, NAMES_SHOWN); i++)
        text = kino_format(arena, "%s%s %.200s", text, i ? "," : "", names.items[i]);
    return kino_format(arena, "%s%s", text, names.count > NAMES_SHOWN ? ", ..." : "");
}

static bool check_names(const kino_setup *setup, const kino_incoming *in, kino_weight_list model, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names wanted = {0}, stored = {0};
    kino_strings missing = {0}, extra = {0};
    for (size_t i = 0; i < model.count; i++)
        kino_names_add(&scratch, &wanted, model.items[i].name);
    for (size_t i = 0; i < in->file.arrays.count; i++) {
        const kino_named_array *tensor = &in->file.arrays.items[i];
        if ((size_t)kino_names_add(&scratch, &stored, tensor->name) != i)
            return kino_fail(err, "%s is given twice", tensor->name);
        if (kino_names_find(&wanted, tensor->name) < 0 || tensor->array.rank > KINO_MAX_AXES)
            KINO_PUSH(&scratch, &extra, tensor->name);
    }
    for (size_t i = 0; i < model.count; i++)
        if (kino_names_find(&stored, model.items[i].name) < 0 &&
            !is_idle_in_teacher(setup->model->checkpoints, model.items[i].name))
            KINO_PUSH(&scratch, &missing, model.items[i].name);
    return (!missing.count && !extra.count) || kino_fail(err, "the names differ; is the config of this model?%s%s",
                                                         listing("lacks", missing, "of the model's tensors", &scratch),
                                                         listing("has", extra, "that the model has not", &scratch));
}

static bool check_values(const kino_safetensors *file, kino_error *err)
{
    for (const kino_named_array *tensor = file->arrays.items; tensor < file->arrays.items + file->arrays.count;
         tensor++) {
        const size_t size = kino_array_size(&tensor->array);
        if (!size)
            return kino_fail(err, "%s is empty", tensor->name);
        for (size_t i = 0; i < size; i++)
            if (!isfinite(tensor->array.floats[i]))
                return kino_fail(err, "%s holds NaN or infinity", tensor->name);
    }
    return true;
}

/* What an export, or a run's own file of weights, knows of the data that trained it. */
static bool take_facts(const kino_incoming *in, cJSON *facts, kino_error *err)
{
    static const char *const keys[] = {"generated_data", "longest_seen", "classes", "recipes", "scale"};
    const char *own = kino_safetensors_metadata(&in->file, "kino");
    const char *text = own ? own : kino_safetensors_metadata(&in->file, KINO_EXPORTED_FACTS);
    kino_json known = {0};
    if (text && !kino_json_parse(in->path, text, in->arena, &known, err))
        return false;
    for (size_t i = 0; i < KINO_COUNT(keys); i++)
        if (kino_json_find(known.root, keys[i]))
            cJSON_AddItemToObject(facts, keys[i], cJSON_Duplicate(kino_json_find(known.root, keys[i]), true));
    return true;
}

/* Only Kino's own files name their classes. Those of another checkpoint are read from the config's annotations. */
static bool name_classes(kino_setup *setup, cJSON *facts, kino_error *err)
{
    if (!kino_open_model(setup, err))
        return false;
    if (!setup->context.classifies)
        return true;
    if (!kino_json_find(facts, "classes")) {
        if (!kino_open_dataset(setup, (const bool[KINO_ROLE_COUNT]){0}, setup->arena, err))
            return kino_fail_at(err, "does not name its classes, so data.root must lead to its annotations");
        kino_json_add_strings(facts, "classes", setup->info.classes);
    }
    setup->context.classes = cJSON_GetArraySize(kino_json_find(facts, "classes"));
    return true;
}

bool kino_import(const kino_import_job *job, const kino_task *const *tasks, kino_arena *arena, kino_imported *out,
                 kino_error *err)
{
    kino_setup *configured = load_setup(job, (kino_strings){0}, tasks, arena, err);
    if (!configured || !kino_check_empty_folder(job->folder, err))
        return false;
    if (!configured->model->checkpoints || configured->task->variant.model)
        return kino_fail(err, "%s: the task %s imports no weights", job->config, configured->task->name);
    kino_incoming in = {arena, .path = job->checkpoint};
    if (!read_checkpoints(job, &in, err))
        return false;
    kino_setup *setup = fitting_setup(job, configured, &in, err);
    const kino_device *device = setup ? kino_open_machine(setup, err) : NULL;
    if (!device)
        return false;
    kino_weight_list model;
    if (!check_values(&in.file, err))
        return kino_fail_at(err, "%s", job->checkpoint);
    cJSON *facts = kino_json_new(arena);
    if (!take_facts(&in, facts, err))
        return false;
    if (!name_classes(setup, facts, err))
        return kino_fail_at(err, "%s", job->checkpoint);
    if (!build_model(setup, device, &in, &model, err) || !check_names(setup, &in, model, err))
        return kino_fail_at(err, "%s: does not fit %s", job->checkpoint, job->config);
    *out = (kino_imported){model.count, .options = changed_options(configured, setup)};
    for (size_t i = 0; i < model.count; i++)
        out->values += kino_weight_size(model.items[i].dims);
    const kino_imported_run run = {setup, device, model, kino_base_name(job->checkpoint), facts};
    return kino_write_imported_run(&run, job->folder, err);
}
