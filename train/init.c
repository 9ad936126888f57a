/* Starts a run from the weights of others. */
#include "train/init.h"

#include "autograd/weights.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "kino/layers.h"
#include "models/checkpoints.h"
#include "train/configs.h"
#include "train/optimizer.h"

#include <string.h>

const char *kino_weights_file(const char *source, kino_arena *arena)
{
    return kino_is_folder(source) ? kino_join_path(arena, source, KINO_MODEL_FILE) : source;
}

/* Whether these weights take the run's features. */
static bool check_recipes(const kino_setup *setup, const kino_safetensors *file, const char *source, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *text = kino_safetensors_metadata(file, "kino");
    kino_json facts = {0};
    if (text && !kino_json_parse(source, text, &scratch, &facts, err))
        return false;
    kino_recipes theirs = kino_recipes_in_json(facts.root, source, &scratch);
    const kino_recipes *ours = &setup->recipes;
    theirs.any = ours->any || (*setup->run.recipe && !*theirs.video.text);
    return (!ours->video.text || kino_admit_recipe(&theirs, false, ours->video, "the data", err)) &&
           (!ours->query.text || kino_admit_recipe(&theirs, true, ours->query, "the data", err));
}

static bool read_weights(const kino_setup *setup, const char *source, kino_arena *arena, kino_weight_list *given,
                         kino_error *err)
{
    kino_safetensors file;
    if (!kino_safetensors_read(kino_weights_file(source, arena), arena, &file, err) ||
        !check_recipes(setup, &file, source, err))
        return kino_fail_at(err, "train.init");
    const kino_weight_list all = kino_weights_in(&file, "", arena);
    for (size_t i = 0; i < all.count; i++)
        if (!kino_is_training_state(all.items[i].name))
            KINO_PUSH(arena, given, all.items[i]);
    return true;
}

static bool is_free_of_init(const kino_option *option) { return !option->binds_init; }

/* NULL unless the weights are of a run of the same task. */
static const kino_setup *setup_of(const kino_task *task, const char *source, kino_arena *arena)
{
    kino_error ignored;
    const char *folder = kino_is_folder(source) ? source : kino_folder_of(arena, source);
    return kino_stored_setup(folder, (const kino_task *[]){task, NULL}, arena, &ignored);
}

static bool check_source(const kino_setup *setup, const char *source, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *theirs = setup_of(setup->task, source, &scratch);
    const char *change = theirs ? kino_first_change(theirs, setup, is_free_of_init) : NULL;
    return !change || kino_fail(err, "train.init: the weights of %s fit no other model: %s", source, change);
}

/* From an export's metadata, or else from the run's config. NULL if neither tells. */
static const char *value_in_training(const kino_task *task, const char *source, const char *key, kino_arena *arena)
{
    kino_safetensors file;
    kino_error ignored; /* until the weights are read */
    const char *exported = !kino_is_folder(source) && kino_safetensors_map(source, arena, &file, &ignored)
                               ? kino_safetensors_metadata(&file, kino_format(arena, KINO_EXPORTED_OPTION "%s", key))
                               : NULL;
    const kino_setup *theirs = exported ? NULL : setup_of(task, source, arena);
    const kino_bound_option *bound = theirs ? kino_find_option(theirs, key) : NULL; /* another model may lack it */
    return bound ? kino_join(kino_option_values(bound, arena), ",", arena) : exported;
}

/* Kino's configs for own data are only advice, which improves from release to release. */
static bool is_advice(const kino_bound_option *bound)
{
    KINO_SCOPED_ARENA(scratch);
    const char *end = bound->origin ? strstr(bound->origin, "own-data.yaml: line ") : NULL;
    return end && kino_is_own_config(kino_copy_text(&scratch, bound->origin, strchr(end, ':') - bound->origin));
}

bool kino_follow_run(kino_setup *setup, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *stored = NULL;
    for (const kino_bound_option *bound = setup->options.items; bound < setup->options.items + setup->options.count;
         bound++) {
        if (bound->automatic ? !kino_is_unsettled(bound) : !is_advice(bound))
            continue;
        stored = stored ? stored : setup_of(setup->task, folder, &scratch);
        const kino_bound_option *theirs = stored ? kino_find_option(stored, bound->key) : NULL;
        if (!theirs || kino_is_unsettled(theirs))
            continue;
        const kino_strings values = kino_option_values(theirs, &scratch);
        if (strcmp(kino_show_option(theirs, &scratch), kino_show_option(bound, &scratch)) == 0)
            continue;
        if (!kino_option_parse(bound->option, &values, bound->config, setup->arena, err))
            return kino_fail_at(err, "%s: %s", folder, bound->key);
        if (bound->automatic)
            bound->automatic->reason = "";
        else
            kino_note("%s=%s, as in %s", bound->key, kino_show_option(bound, &scratch), folder);
    }
    return true;
}

bool kino_follow_weights(kino_setup *setup, const char *source, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        const bool is_bound = bound->option->learned || bound->option->fixes_weights;
        const bool follows =
            bound->automatic ? kino_is_unsettled(bound) && is_bound : bound->option->learned && !setup->given[i];
        const char *value = follows ? value_in_training(setup->task, source, bound->key, &scratch) : NULL;
        if (value && strcmp(value, KINO_AUTO) != 0)
            kino_settle_text(&setup->context, bound->key, value, "as in the training of %s", source);
        if (!value || bound->automatic || strcmp(value, kino_show_option(bound, &scratch)) == 0)
            continue;
        if (!kino_option_set(bound->option, value, bound->config, setup->arena, err))
            return kino_fail_at(err, "%s: %s", source, bound->key);
        kino_note("%s=%s, as in the training of %s", bound->key, value, source);
    }
    return true;
}

/* Of two tensors of one name the first is taken: the latest stage's, and a teacher's own before a copy of its student.
 */
bool kino_offer_weights(const kino_run_folder *run, kino_weights *weights, kino_arena *arena, kino_weight_list *given,
                        kino_error *err)
{
    const kino_strings *init = &run->setup->loop.init;
    const bool starts_afresh = run->setup->sampling.self_training && run->setup->pseudo.fresh_student;
    if (starts_afresh && !run->setup->pseudo.teacher_epochs) /* train.init is then the teacher itself */
        return true;
    const size_t stages = starts_afresh ? 0 : run->stages.count;
    for (size_t i = stages; i-- > 0;)
        if (!read_weights(run->setup, run->stages.items[i], arena, given, err))
            return false;
    for (size_t i = 0; i < init->count; i++)
        if (!check_source(run->setup, init->items[i], err) ||
            !read_weights(run->setup, init->items[i], arena, given, err))
            return false;
    for (size_t i = 0, count = given->count; i < count; i++) {
        kino_weight copy = given->items[i];
        copy.name = kino_format(arena, KINO_TEACHER "%s", copy.name);
        KINO_PUSH(arena, given, copy);
    }
    /* With no training to follow, a fresh tensor would stay random. */
    const bool zero_shot = !run->setup->loop.epochs && !run->stages.count;
    if (init->count || stages)
        kino_weights_restore(weights, *given, "train.init", zero_shot ? KINO_OPTIMIZER_STATE : "");
    return true;
}

bool kino_report_offer(kino_weight_list given, const kino_weights *weights, kino_error *err)
{
    if (!given.count)
        return true;
    KINO_SCOPED_ARENA(scratch);
    kino_names offered = {0};
    for (size_t i = 0; i < given.count; i++)
        kino_names_add(&scratch, &offered, given.items[i].name);
    const kino_weight_list all = kino_weights_lend(weights, &scratch);
    kino_strings fresh = {0};
    size_t taken = 0;
    for (size_t i = 0; i < all.count; i++)
        if (kino_names_find(&offered, all.items[i].name) >= 0)
            taken++;
        else if (!kino_is_training_state(all.items[i].name))
            KINO_PUSH(&scratch, &fresh, all.items[i].name);
    if (!taken)
        return kino_fail(err, "train.init: has none of this model's tensors, but such as %s", given.items[0].name);
    kino_note("starting from %zu trained tensors and %zu fresh ones%s%s", taken, fresh.count,
              fresh.count ? ", such as " : "", fresh.count ? fresh.items[0] : "");
    return true;
}
