/* Trains a tiny run under another value of each option, and compares fingerprints of what the runs give. */
#include "support/option_effects.h"

#include "base/progress.h"
#include "base/text.h"
#include "data/formats/safetensors.h"
#include "train/setup.h"

#include <stdlib.h>
#include <string.h>

/* The teacher's term is 0 without a teacher, and starts to rise in the second epoch. */
static const option_hint usual_hints[] = {
    {"model.consistency_weight", .with = "model.mean_teacher=true"},
    {"model.ramp_epochs", .with = "model.mean_teacher=true train.epochs=2 train.steps_per_epoch=1 train.max_steps=0"},
    {0},
};

/* The run that an option's other values are compared with. */
typedef struct {
    const char *with;
    uint64_t fingerprint;
} base_run;

typedef struct {
    const kino_task *task;
    const char *config, *overrides;
    KINO_LIST(base_run) bases;
} trials;

static kino_setup *load(const trials *all, const char *more, kino_arena *own)
{
    const kino_strings words = kino_split_words(kino_format(own, "%s threads=1 %s", all->overrides, more), " ", own);
    return kino_load_setup(kino_format(own, "configs/%s.yaml", all->config), words,
                           (const kino_task *[]){all->task, NULL}, own, &err);
}

/* Of the weights and the predictions in a run, its folds and its stages. A checkpoint's metadata does not count. */
static uint64_t hash_folder(uint64_t hash, const char *folder, kino_arena *own)
{
    kino_strings names;
    assert_ok(kino_list_folder(folder, own, &names, &err));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *path = kino_join_path(own, folder, name);
        kino_safetensors weights = {0};
        kino_bytes predictions = {0};
        if (kino_is_folder(path))
            hash = hash_folder(hash, path, own);
        else if (strcmp(name, "model.safetensors") == 0)
            assert_ok(kino_safetensors_read(path, own, &weights, &err));
        else if (kino_starts_with(name, "predictions.") && !kino_has_extension(name, ".h5")) /* which has a date */
            assert_ok(kino_read_file(path, own, &predictions, &err));
        for (size_t t = 0; t < weights.arrays.count; t++) {
            const kino_array *tensor = &weights.arrays.items[t].array;
            hash = kino_hash(hash, tensor->floats, kino_array_size(tensor) * sizeof *tensor->floats);
        }
        if (predictions.size)
            hash = kino_hash(hash, predictions.data, predictions.size);
    }
    return hash;
}

/* False if the run is refused. */
static bool train(const trials *all, const char *more, uint64_t *fingerprint)
{
    KINO_SCOPED_ARENA(own);
    const char *folder;
    assert_ok(kino_temporary_folder(&own, &folder, &err));
    kino_setup *setup = load(all, more, &own);
    kino_outcome trained;
    if (!setup || !kino_train(setup, folder, &trained, &err))
        return false;
    const kino_result *result = &trained.result;
    *fingerprint = hash_folder(0, folder, &own);
    for (size_t i = 0; i < result->metrics.count; i++)
        *fingerprint = kino_hash(*fingerprint, &result->metrics.items[i].value, sizeof(double));
    for (size_t i = 0; i < result->baselines.count; i++)
        *fingerprint = kino_hash(*fingerprint, &result->baselines.items[i].value, sizeof(double));
    return true;
}

static bool train_base(trials *all, const char *with, uint64_t *fingerprint)
{
    for (size_t i = 0; i < all->bases.count; i++)
        if (strcmp(all->bases.items[i].with, with) == 0) {
            *fingerprint = all->bases.items[i].fingerprint;
            return true;
        }
    if (!train(all, with, fingerprint))
        return false;
    KINO_PUSH(arena, &all->bases, (base_run){with, *fingerprint});
    return true;
}

/* Some may lie outside the option's range. Doubling comes first, since it keeps a width divisible. */
static kino_strings other_values(const kino_bound_option *bound)
{
    const kino_option *option = bound->option;
    const kino_strings now = kino_option_show(option, bound->config, arena);
    kino_strings tried = {0}, others = {0};
    const double x = now.count ? strtod(now.items[0], NULL) : 0;
    if (option->type == KINO_OPTION_BOOL || option->type == KINO_OPTION_CHOICE)
        tried = kino_split_words(option->choices ? option->choices : "false|true", "|", arena);
    else if (option->type == KINO_OPTION_INT)
        tried = kino_split_words(kino_format(arena, "%.0f %.0f %d 2", 2 * x, x + 1, (int)x / 2), " ", arena);
    else if (option->type == KINO_OPTION_REAL || option->type == KINO_OPTION_REALS)
        tried = kino_split_words(kino_format(arena, "%.15g %.15g 0.5 0", x / 2, 2 * x), " ", arena);

    kino_names met = {0};
    kino_names_add(arena, &met, now.count ? now.items[0] : "");
    for (size_t i = 0; i < tried.count; i++) {
        const size_t before = met.list.count;
        if ((size_t)kino_names_add(arena, &met, tried.items[i]) < before)
            continue;
        const char *value = tried.items[i];
        for (size_t rest = 1; rest < now.count; rest++) /* a list keeps its length */
            value = kino_format(arena, "%s,%s", value, now.items[rest]);
        KINO_PUSH(arena, &others, value);
    }
    return others;
}

/* What is wrong with the option or its hint; or NULL. */
static const char *examine(trials *all, const char *key, option_hint hint)
{
    const char *with = hint.with ? hint.with : "", *refusal = NULL;
    uint64_t base, other;
    if (!train_base(all, with, &base))
        return kino_format(arena, "the run with \"%s\" fails: %s", with, err.message);
    const kino_bound_option *bound = kino_find_option(load(all, with, arena), key);
    const kino_strings values = hint.value ? (kino_strings){&hint.value, 1, 1} : other_values(bound);
    bool has_run = false;
    for (size_t i = 0; i < values.count && !(has_run && hint.no_effect); i++) {
        if (!train(all, kino_format(arena, "%s %s=%s", with, key, values.items[i]), &other)) {
            refusal = kino_format(arena, "%s is refused: %s", values.items[i], err.message);
            continue;
        }
        has_run = true;
        if (other != base)
            return hint.no_effect ? kino_format(arena, "%s has an effect, so its reason is stale", values.items[i])
                                  : NULL;
    }
    if (hint.no_effect)
        return hint.value ? refusal : NULL;
    if (has_run)
        return kino_format(arena, "has no effect at %s", kino_join(values, " or ", arena));
    return refusal ? refusal : "needs a hint with a value";
}

static bool lies_in(const void *part, const void *whole, size_t size)
{
    return (uintptr_t)part >= (uintptr_t)whole && (uintptr_t)part < (uintptr_t)whole + size;
}

static int owner_of(const kino_setup *setup, const kino_bound_option *bound)
{
    for (const kino_option *shared = kino_data_options; shared->name; shared++)
        if (bound->option == shared)
            return SHARED_OPTIONS;
    if (lies_in(bound->config, setup->self, setup->task->size))
        return TASK_OPTIONS;
    const bool of_trainer = lies_in(bound->config, setup, sizeof *setup) && bound->config != &setup->context.teacher;
    return of_trainer ? SHARED_OPTIONS : MODEL_OPTIONS;
}

static const option_hint *hint_for(const option_hint *hints, const char *key)
{
    for (; hints && hints->key; hints++)
        if (strcmp(hints->key, key) == 0)
            return hints;
    return NULL;
}

void check_option_effects(const kino_task *task, const char *config, const char *overrides, int which,
                          const option_hint *hints, const char *file, int line)
{
    kino_mute_progress();
    trials all = {task, config, .overrides = overrides};
    uint64_t first, again;
    if (!train_base(&all, "", &first) || !train(&all, "", &again))
        fail_at(file, line, "%s: %s", config, err.message);
    if (first != again)
        fail_at(file, line, "%s: two equal runs differ, so every option would seem to have an effect", config);

    const kino_setup *setup = load(&all, "", arena);
    kino_strings faults = {0};
    for (const option_hint *hint = hints; hint && hint->key; hint++) {
        const kino_bound_option *bound = kino_find_option(setup, hint->key);
        if (!bound || !(owner_of(setup, bound) & which))
            KINO_PUSH(arena, &faults, kino_format(arena, "%s: has a hint, but is not among these options", hint->key));
    }
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_bound_option *bound = &setup->options.items[i];
        if (!(owner_of(setup, bound) & which))
            continue;
        const option_hint *hint =
            hint_for(hints, bound->key) ? hint_for(hints, bound->key) : hint_for(usual_hints, bound->key);
        const char *fault = examine(&all, bound->key, hint ? *hint : (option_hint){0});
        if (fault)
            KINO_PUSH(arena, &faults, kino_format(arena, "%s: %s", bound->key, fault));
    }
    if (faults.count)
        fail_at(file, line, "%s:\n%s", config, kino_join(faults, "\n", arena));
}
