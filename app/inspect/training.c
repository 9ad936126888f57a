/* The verdict of `kino train` on a folder: its data is opened by the same code, under the config that the user names or
 * else under each own-data config that its manifest fits. */
#include "app/inspect/inspection.h"

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/survey.h"

static const char *override_of(const kino_inspect_config *config, const char *start)
{
    const char *value = NULL;
    for (size_t i = 0; i < config->overrides.count; i++)
        if (kino_after(config->overrides.items[i], start))
            value = kino_after(config->overrides.items[i], start);
    return value;
}

/* NULL if the folder lacks it. */
static const char *file_in(const char *folder, const char *name, kino_arena *arena)
{
    const char *path = kino_plain_or_gzipped(arena, kino_join_path(arena, folder, name));
    return kino_exists(path) ? path : NULL;
}

static bool has_stream(const char *folder, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    return file_in(folder, name, &scratch) || file_in(folder, kino_format(&scratch, "%s.h5", name), &scratch);
}

/* A manifest that cannot be read is left to the first config to refuse. */
static const char *configs_for_manifest(const kino_inspection *report, const char *path)
{
    kino_manifest_guess guess;
    if (!kino_guess_manifest(path, &report->config->layout, &guess, &(kino_error){0}))
        return "proposals/own-data";
    switch (guess.kind) {
    case KINO_SUMMARY_MANIFEST:
        return "summarization/own-data";
    case KINO_QUERY_MANIFEST:
        return "grounding/own-data";
    case KINO_GROUP_MANIFEST:
        return has_stream(report->path, "keyframes") && !has_stream(report->path, "features")
                   ? "retrieval/multi-embed-own-data"
                   : "retrieval/own-data";
    default:
        return guess.has_classes ? "proposals/own-data detection/own-data"
                                 : "proposals/own-data summarization/own-data";
    }
}

/* Beside a manifest, queries without text features are not meant to train yet. */
static kino_strings choose_configs(const kino_inspection *report, kino_arena *arena)
{
    const kino_inspect_config *config = report->config;
    kino_strings names = {0};
    if (config->config || override_of(config, "data.dataset=")) {
        KINO_PUSH(arena, &names, config->config ? config->config : "summarization/own-data");
        return names;
    }
    const char *named = override_of(config, "data.manifest=");
    const char *manifest =
        named ? kino_join_path(arena, report->path, named) : file_in(report->path, "manifest.csv", arena);
    if (manifest)
        names = kino_split_words(configs_for_manifest(report, kino_plain_or_gzipped(arena, manifest)), " ", arena);
    const bool has_text = has_stream(report->path, "text") || override_of(config, "data.text=");
    if (!named && file_in(report->path, "queries.csv", arena) && (!manifest || has_text))
        KINO_PUSH(arena, &names, "grounding/own-data");
    return names;
}

typedef struct {
    const char *name;
    bool loads, trains;
    kino_survey found;
    kino_error cause;
} trial;

static void try_config(const kino_inspect_config *config, const char *root, trial *own)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings overrides = {0};
    if (root)
        KINO_PUSH(&scratch, &overrides, kino_format(&scratch, "data.root=%s", root));
    for (size_t i = 0; i < config->overrides.count; i++)
        KINO_PUSH(&scratch, &overrides, config->overrides.items[i]);
    const kino_setup *setup = kino_load_setup(own->name, overrides, config->tasks, &scratch, &own->cause);
    own->loads = setup;
    if (!setup)
        return;
    kino_note("%s:", own->name);
    own->trains = kino_survey_run(setup, KINO_SURVEY_VERDICT, &own->found, &own->cause);
}

static void add_trial(const trial *own, cJSON *rows)
{
    static const char *const roles[KINO_ROLE_COUNT] = {"labelled", "unlabelled", "held_out", "test"};
    cJSON *row = kino_json_append(rows);
    cJSON_AddStringToObject(row, "config", own->name);
    cJSON_AddStringToObject(row, "verdict", own->trains ? "trains" : "refused");
    for (int role = 0; own->trains && role < KINO_ROLE_COUNT; role++)
        cJSON_AddNumberToObject(row, roles[role], (double)own->found.videos[role]);
}

/* Where the files fit several configs, it is enough that one trains; and overrides rule out those that lack them. */
static kino_verdict check_configs(kino_inspection *report, kino_strings names, const char *root)
{
    KINO_SCOPED_ARENA(scratch);
    trial *trials = KINO_NEW(&scratch, trial, names.count);
    bool any_loads = false, any_trains = false;
    for (size_t i = 0; i < names.count; i++) {
        trials[i].name = names.items[i];
        try_config(report->config, root, &trials[i]);
        any_loads |= trials[i].loads;
        any_trains |= trials[i].trains;
    }
    cJSON *rows = cJSON_AddArrayToObject(report->facts, "training");
    for (const trial *own = trials; own < trials + names.count; own++) {
        if (any_loads && !own->loads)
            continue;
        add_trial(own, rows);
        if (!own->trains)
            kino_add_problem(report, any_trains ? KINO_WARNING : KINO_ERROR,
                             kino_format(&scratch, "refused by %s", own->name), "%s", own->cause.message);
    }
    return any_trains ? KINO_ACCEPTED : KINO_REFUSED;
}

kino_verdict kino_check_folder_for_training(kino_inspection *report)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings names = report->config->tasks ? choose_configs(report, &scratch) : (kino_strings){0};
    return names.count ? check_configs(report, names, report->path) : KINO_NO_VERDICT;
}

bool kino_inspect_config_file(kino_inspection *report, kino_error *err)
{
    kino_add_fact(report, "kind", "config");
    if (!report->config->tasks)
        return kino_fail(err, "%s: there is no task to open it with", report->path);
    check_configs(report, (kino_strings){(const char *[]){report->path}, 1, 1}, NULL);
    return true;
}
