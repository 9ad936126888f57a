/* Opens a finished run's config and weights. */
#include "train/trained.h"

#include "autograd/weights.h"
#include "base/files.h"
#include "train/average.h"
#include "train/checkpoint.h"
#include "train/init.h"

bool kino_load_weights(const kino_run_folder *run, const char *name, kino_trained *trained, kino_json *facts,
                       kino_error *err)
{
    const char *path = kino_path_in(run, name);
    kino_safetensors file;
    if (!kino_read_checkpoint(path, run->arena, &file, facts, err))
        return false;
    const kino_weight_list stored = kino_model_weights(run->setup, kino_weights_in(&file, "", run->arena), run->arena);
    *trained = (kino_trained){run->setup, run->device,
                              .weights = kino_weights_new(run->arena, run->device, run->setup->run.seed)};
    kino_weights_borrow(trained->weights, stored, path);
    for (size_t i = 0; i < stored.count; i++)
        trained->fingerprint = kino_hash(trained->fingerprint, stored.items[i].values,
                                         sizeof(float) * kino_weight_size(stored.items[i].dims));
    return true;
}

/* The option `recipe` speaks only for weights that record none. */
static bool take_recipes(const kino_run_folder *run, const cJSON *facts, kino_error *err)
{
    kino_recipes *own = &run->setup->recipes, recorded = kino_recipes_in_json(facts, run->folder, run->arena);
    recorded.any = own->any;
    if (own->video.text && !*recorded.video.text) {
        own->model = run->folder;
        return true;
    }
    if (own->video.text && !kino_admit_recipe(own, false, recorded.video, run->folder, err))
        return kino_fail(err, "recipe=%s: %s was trained on features of the recipe \"%s\"", run->setup->run.recipe,
                         run->folder, recorded.video.text);
    if (own->video.text && !*recorded.query.text)
        recorded.query.text = NULL;
    *own = recorded;
    return true;
}

static bool take_classes(const kino_run_folder *run, const kino_json *facts, kino_trained *trained, kino_error *err)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, kino_json_find(facts->root, "classes")) {
        const char *name;
        if (!kino_json_string(facts, item, NULL, &name, err))
            return false;
        KINO_PUSH(run->arena, &trained->classes, name);
        run->setup->context.classes = (int)trained->classes.count;
    }
    return true;
}

static bool take_scale(const kino_run_folder *run, const kino_json *facts, kino_error *err)
{
    kino_setup *setup = run->setup;
    if (!kino_scale_in_json(facts, setup->arena, &setup->scale, err))
        return false;
    return !setup->scaling.standardize || setup->scale.standard ||
           kino_fail(err, "%s: has no statistics of its training data, which data.standardize needs", facts->path);
}

bool kino_load_model(const kino_run_folder *run, kino_trained *trained, kino_error *err)
{
    kino_json facts;
    int step;
    if (!kino_load_weights(run, KINO_MODEL_FILE, trained, &facts, err) ||
        !kino_json_int(&facts, facts.root, "step", &step, err) ||
        !kino_json_string(&facts, facts.root, "chosen_by", &trained->chosen_by, err))
        return false;
    trained->step = step;
    trained->generated = cJSON_IsTrue(kino_json_find(facts.root, "generated_data"));
    trained->recipes = &run->setup->recipes;
    const cJSON *longest = kino_json_find(facts.root, "longest_seen");
    return (!longest || kino_json_int(&facts, longest, NULL, &trained->longest_seen, err)) &&
           take_classes(run, &facts, trained, err) && take_recipes(run, facts.root, err) &&
           take_scale(run, &facts, err);
}

bool kino_open_run(const char *folder, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                   kino_trained *trained, kino_error *err)
{
    kino_run_folder run = {.arena = arena, .folder = folder};
    if (!kino_check_run_format(run.folder, err))
        return false;
    const char *config = kino_path_in(&run, KINO_CONFIG_FILE);
    const cJSON *folds = kino_json_find(kino_record_of(run.folder, run.arena), "folds");
    if (cJSON_IsObject(folds) && folds->child)
        return kino_fail(err, "%s: each of its folds has weights of its own; name one, such as %s", folder,
                         kino_path_in(&run, folds->child->string));
    if (!kino_exists(config) || !kino_exists(kino_path_in(&run, KINO_MODEL_FILE)))
        return kino_fail(err, "%s: is no trained run: it has no %s", folder,
                         kino_exists(config) ? KINO_MODEL_FILE : KINO_CONFIG_FILE);
    const kino_setup *as_trained = kino_stored_setup(folder, tasks, arena, err);
    run.setup = as_trained ? kino_load_setup(config, overrides, tasks, arena, err) : NULL;
    if (!run.setup || !kino_follow_run(run.setup, folder, err) || !kino_follow_weights(run.setup, folder, err))
        return false;
    const char *change = kino_change_of_model(as_trained, run.setup);
    if (change)
        return kino_fail(err, "%s: its weights fit no other model: %s", folder, change);
    run.setup->began_in_fp32 = kino_ran_in_fp32(folder);
    run.device = kino_open_machine(run.setup, err);
    if (!run.device || !kino_load_model(&run, trained, err))
        return false;
    trained->as_trained = as_trained;
    return true;
}
