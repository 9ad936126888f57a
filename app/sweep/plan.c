/* From rows to jobs. Two jobs with the same options and the same needs are one. */
#include "app/sweep/plan.h"

#include "app/sweep/settings.h"
#include "base/files.h"
#include "data/features/features.h"
#include "train/configs.h"
#include "train/layout.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_RUNS = 10000, MAX_SEEDS = 1000, MAX_STAGE_DEPTH = 8 };

const char *kino_job_path(const kino_sweep *sweep, const char *key, const char *file)
{
    return kino_format(sweep->arena, "jobs/%s%s%s", key, file[0] ? "/" : "", file);
}

const char *kino_run_path(const kino_sweep *sweep, const kino_job *job)
{
    return kino_format(sweep->arena, "runs/%s",
                       (job->kind == KINO_TRAINS ? job : &sweep->jobs.items[job->needs.items[0]])->key);
}

const char *kino_in_sweep(const kino_sweep *sweep, const char *path)
{
    return kino_join_path(sweep->arena, sweep->folder, path);
}

const cJSON *kino_job_json(const kino_sweep *sweep, const char *key, const char *file)
{
    kino_json stored;
    const char *path = kino_in_sweep(sweep, kino_job_path(sweep, key, file));
    return kino_json_read(path, sweep->arena, &stored, &(kino_error){0}) ? stored.root : NULL;
}

/* Returns its number. */
static int add_job(kino_sweep *sweep, kino_job job)
{
    const char *identity = job.setup ? kino_setup_yaml(job.setup) : job.label;
    for (size_t i = 0; i < job.needs.count; i++)
        identity = kino_format(sweep->arena, "%s %d:%d", identity, job.kind, job.needs.items[i]);
    const int number = kino_names_add(sweep->arena, &sweep->identities, identity);
    if ((size_t)number == sweep->jobs.count)
        KINO_PUSH(sweep->arena, &sweep->jobs, job);
    sweep->jobs.items[number].is_trial &= job.is_trial;
    return number;
}

/* The runs are dealt out to the shards in turn, and an evaluation goes with its run. */
static void deal_out(kino_sweep *sweep, int number)
{
    kino_job *job = &sweep->jobs.items[number];
    kino_job *run = job->kind == KINO_EVALUATES ? &sweep->jobs.items[job->needs.items[0]] : job;
    if (!run->turns.count)
        KINO_PUSH(sweep->arena, &run->turns, sweep->turns++);
    if (!job->turns.count)
        KINO_PUSH(sweep->arena, &job->turns, run->turns.items[0]);
}

static kino_job new_job(const kino_sweep *sweep, const kino_wanted_run *run, const char *family, kino_setup *setup)
{
    return (kino_job){KINO_TRAINS, kino_format(sweep->arena, "%s, seed %d", family, setup->run.seed), family,
                      .setup = setup, .is_trial = run->is_trial};
}

/* Adds the stages that `settings` start from. */
static bool add_stages(kino_sweep *sweep, const kino_wanted_run *run, const kino_config_entries *of_row,
                       const kino_config_entries *settings, int depth, kino_ints *needs, kino_error *err)
{
    const kino_config_entry *from = kino_setting_of(settings, "from");
    const kino_strings names = kino_values_of(from, sweep->arena);
    for (size_t i = 0; i < names.count; i++) {
        const kino_scope *stage = kino_find_scope(&sweep->design.stages, names.items[i]);
        if (!stage || depth == MAX_STAGE_DEPTH || needs->count > MAX_STAGE_DEPTH)
            return kino_fail(err, stage ? "%s: too many stages; is it a circle?" : "no stage is named \"%s\"",
                             names.items[i]) ||
                   kino_blame_entry(from, err);
        const kino_config_entries own = kino_stage_settings(&sweep->design, stage, *of_row, NULL);
        const char *seed = kino_setting_of(&own, "seed") ? kino_text_of(&own, "seed", sweep->arena) : run->seed;
        kino_setup *setup = kino_setup_of(&sweep->design, own, seed, false, sweep->tasks, err);
        if (setup)
            setup = kino_setup_of(&sweep->design, kino_stage_settings(&sweep->design, stage, *of_row, setup), seed,
                                  false, sweep->tasks, err);
        if (!setup)
            return kino_fail_at(err, "stage %s", stage->name);
        kino_job job = new_job(sweep, run, kino_format(sweep->arena, "%s for %s", stage->name, run->family), setup);
        job.is_trial = false; /* trials share it */
        kino_wanted_run earlier = *run;
        earlier.seed = seed;
        if (!add_stages(sweep, &earlier, of_row, &own, depth + 1, &job.needs, err))
            return false;
        KINO_PUSH(sweep->arena, needs, add_job(sweep, job));
    }
    return true;
}

kino_setup *kino_setup_of_run(const kino_sweep *sweep, const kino_wanted_run *run, const kino_setup *scored,
                              kino_error *err)
{
    kino_config_entries settings = kino_row_settings(&sweep->design, run->row, run->benchmark, scored);
    kino_append_entries(&settings, run->fold, sweep->arena);
    kino_append_entries(&settings, kino_for_training(scored, run->tuned, 0, 0), sweep->arena);
    return kino_setup_of(&sweep->design, settings, run->seed, !scored, sweep->tasks, err);
}

bool kino_add_run(kino_sweep *sweep, const kino_wanted_run *run, kino_ints *jobs, kino_error *err)
{
    const kino_config_entries settings = kino_row_settings(&sweep->design, run->row, run->benchmark, NULL);
    kino_setup *scored = kino_setup_of_run(sweep, run, NULL, err);
    kino_setup *trained = scored ? kino_setup_of_run(sweep, run, scored, err) : NULL;
    if (!trained)
        return false;
    const char *change = kino_change_of_model(trained, scored);
    if (change)
        return kino_fail(err, "evaluate: the weights fit no other model: %s", change);
    kino_job training = new_job(sweep, run, run->family, trained),
             evaluation = new_job(sweep, run, run->family, scored);
    evaluation.kind = KINO_EVALUATES;
    if (!add_stages(sweep, run, &settings, &settings, 0, &training.needs, err))
        return false;
    int number = add_job(sweep, training);
    if (strcmp(kino_setup_yaml(trained), kino_setup_yaml(scored)) != 0) {
        KINO_PUSH(sweep->arena, &evaluation.needs, number);
        number = add_job(sweep, evaluation);
    }
    if (run->tuned.count)
        sweep->jobs.items[number].is_anyones = true;
    else
        deal_out(sweep, number);
    KINO_PUSH(sweep->arena, jobs, number);
    return true;
}

/* A setting for each value of the option under `folds`. */
static kino_config_entries folds_of(const kino_config_entries *settings, kino_arena *arena)
{
    const kino_config_entries axes = kino_entries_under(*settings, "folds", arena);
    const kino_config_entry *axis = axes.count ? &axes.items[axes.count - 1] : NULL;
    const kino_strings values = kino_values_of(axis, arena);
    kino_config_entries folds = {0};
    for (size_t i = 0; axis && i < values.count; i++)
        KINO_PUSH(arena, &folds, (kino_config_entry){axis->key, axis->origin, .text = values.items[i]});
    return folds;
}

/* One number that is not written as a list is a count. */
static bool read_seeds(const kino_config_entries *settings, kino_arena *arena, kino_names *seeds, kino_error *err)
{
    static const kino_option whole = {.type = KINO_OPTION_INT, .range = "[0, inf)"};
    const kino_config_entry *entry = kino_setting_of(settings, "seeds");
    const kino_strings values = kino_values_of(entry, arena);
    const bool counted = !entry || (values.count == 1 && !entry->listed && !(entry->text && entry->text[0] == '['));
    int number = 3;
    for (size_t i = 0; i < values.count; i++) {
        if (!kino_option_set(&whole, values.items[i], &number, arena, err))
            return kino_blame_entry(entry, err);
        if (!counted)
            kino_names_add(arena, seeds, kino_format(arena, "%d", number));
    }
    for (int seed = 0; counted && seed < KINO_MIN(number, MAX_SEEDS + 1); seed++)
        kino_names_add(arena, seeds, kino_format(arena, "%d", seed));
    return !entry || (seeds->list.count && seeds->list.count <= MAX_SEEDS) ||
           kino_fail(err, "a row has from 1 to %d seeds", MAX_SEEDS) || kino_blame_entry(entry, err);
}

bool kino_add_seeds(kino_sweep *sweep, const kino_wanted_run *folds, size_t count, kino_strings seeds,
                    kino_seed_sample blank, kino_error *err)
{
    for (size_t i = 0; i < seeds.count; i++) {
        kino_seed_sample sample = blank;
        sample.seed = strtod(seeds.items[i], NULL);
        for (size_t fold = 0; fold < count; fold++) {
            kino_wanted_run run = folds[fold];
            run.seed = seeds.items[i];
            if (!kino_add_run(sweep, &run, &sample.jobs, err))
                return false;
        }
        KINO_PUSH(sweep->arena, &sweep->samples, sample);
    }
    return true;
}

static bool add_files(kino_sweep *sweep, const char *family, const kino_config_entries *settings,
                      kino_seed_sample blank, kino_error *err)
{
    const kino_strings files = kino_values_of(kino_setting_of(settings, "predictions"), sweep->arena);
    for (size_t i = 0; i < files.count; i++) {
        kino_seed_sample sample = blank;
        const kino_job job = {KINO_SCORES_FILE, kino_format(sweep->arena, "%s, %s", family, files.items[i]), family,
                              .scoring = kino_scoring_of(&sweep->design, settings, files.items[i], err)};
        if (!job.scoring)
            return false;
        KINO_PUSH(sweep->arena, &sample.jobs, add_job(sweep, job));
        deal_out(sweep, sample.jobs.items[0]);
        KINO_PUSH(sweep->arena, &sweep->samples, sample);
    }
    return true;
}

static bool runs_on(const kino_design *design, const kino_config_entries *settings, const kino_scope *benchmark,
                    bool *runs, kino_error *err)
{
    const kino_config_entry *only = kino_setting_of(settings, "only");
    const kino_strings names = kino_values_of(only, design->arena);
    *runs = !only;
    for (size_t i = 0; i < names.count; i++) {
        const kino_scope *named = kino_find_scope(&design->benchmarks, names.items[i]);
        if (!named)
            return kino_fail(err, "no benchmark is named \"%s\"", names.items[i]) || kino_blame_entry(only, err);
        *runs |= named == benchmark;
    }
    return true;
}

/* Whether the row has figures of its own on the benchmark. */
static bool is_run_on(const kino_design *design, const kino_row_design *row, const kino_config_entries *settings,
                      const kino_scope *benchmark, bool *runs, kino_error *err)
{
    bool chosen = false;
    if (!runs_on(design, settings, benchmark, runs, err) || !runs_on(design, &design->typed, benchmark, &chosen, err))
        return false;
    *runs = *runs && chosen && !row->quoted;
    return true;
}

/* Resolving each run's options takes a millisecond, so they are counted first. Planning finds any other mistake. */
static bool check_size(kino_design design, kino_error *err)
{
    size_t runs = 0;
    for (size_t i = 0; i < design.rows.count * design.benchmarks.count; i++) {
        KINO_SCOPED_ARENA(scratch);
        design.arena = &scratch;
        const kino_row_design *row = &design.rows.items[i / design.benchmarks.count];
        const kino_scope *benchmark = &design.benchmarks.items[i % design.benchmarks.count];
        const kino_config_entries settings = kino_row_settings(&design, row, benchmark, NULL);
        kino_names seeds = {0};
        bool is_run = false;
        if (!is_run_on(&design, row, &settings, benchmark, &is_run, err) || !is_run ||
            !read_seeds(&settings, &scratch, &seeds, err))
            continue;
        const size_t fold_count = folds_of(&settings, &scratch).count;
        const long trials = strtol(kino_text_of(&settings, "tune.trials", &scratch), NULL, 10);
        runs += (seeds.list.count + 2 * (size_t)KINO_MIN(KINO_MAX(trials, 0), MAX_RUNS)) * KINO_MAX(fold_count, 1);
        if (runs > MAX_RUNS)
            return kino_fail(err, "%s: the sweep has more than %d runs", design.path, MAX_RUNS);
    }
    return true;
}

/* Plans the runs of all seeds; or, for a row that is tuned, its first trials. Returns the first run's setup. */
static const kino_setup *add_runs(kino_sweep *sweep, kino_wanted_run run, const kino_config_entries *settings,
                                  kino_seed_sample blank, kino_error *err)
{
    kino_names seeds = {0};
    if (!kino_check_settings(&sweep->design, run.row, settings, err) ||
        !read_seeds(settings, sweep->arena, &seeds, err))
        return NULL;
    assert(seeds.list.items);
    run.seed = seeds.list.items[0];
    const kino_config_entries values = folds_of(settings, sweep->arena);
    const size_t count = KINO_MAX(values.count, 1);
    kino_wanted_run *folds = KINO_NEW(sweep->arena, kino_wanted_run, count);
    folds[0] = run;
    for (size_t i = 0; i < values.count; i++) {
        folds[i] = run;
        folds[i].family = kino_format(sweep->arena, "%s, fold %s", run.family, values.items[i].text);
        KINO_PUSH(sweep->arena, &folds[i].fold, values.items[i]);
    }
    const kino_setup *setup = kino_setup_of_run(sweep, folds, NULL, err);
    kino_trial_plan plan;
    if (!setup || !kino_plan_trials(&sweep->design, run.row, settings, setup, &plan, err))
        return NULL;
    if (!plan.trials.count)
        return kino_add_seeds(sweep, folds, count, seeds.list, blank, err) ? setup : NULL;
    blank.is_tuned = true;
    for (size_t i = 0; i < count; i++)
        if (!kino_start_tuning(sweep, (kino_tuning){folds[i], setup, blank, seeds.list, i, count, .plan = plan}, err))
            return NULL;
    return setup;
}

static bool plan_row(kino_sweep *sweep, size_t row, const kino_scope *benchmark, kino_error *err)
{
    kino_design *design = &sweep->design;
    kino_wanted_run run = {&design->rows.items[row], benchmark, .family = design->table.rows.items[row].name};
    if (benchmark->name[0])
        run.family = kino_format(sweep->arena, "%s on %s", run.family, benchmark->name);
    const kino_config_entries settings = kino_row_settings(design, run.row, benchmark, NULL);
    const kino_seed_sample blank = {row, benchmark->name, kino_text_of(&settings, "reference", sweep->arena),
                                    .seed = NAN};
    bool runs = false;
    if (!is_run_on(design, run.row, &settings, benchmark, &runs, err))
        return false;
    if (!runs)
        return kino_place_row(design, row, &settings, NULL, err);
    if (kino_setting_of(&settings, "predictions"))
        return add_files(sweep, run.family, &settings, blank, err) && kino_place_row(design, row, &settings, NULL, err);
    const kino_setup *setup = add_runs(sweep, run, &settings, blank, err);
    return setup && kino_place_row(design, row, &settings, setup, err);
}

static bool plan_rows(kino_sweep *sweep, kino_error *err)
{
    const kino_design *design = &sweep->design;
    const kino_sweep_table *table = &design->table;
    bool placed = !table->x_name[0] || kino_column_of_x(table) >= 0;
    for (size_t row = 0; row < design->rows.count; row++) {
        for (size_t i = 0; i < design->benchmarks.count; i++)
            if (!plan_row(sweep, row, &design->benchmarks.items[i], err))
                return kino_fail_at(err, "row \"%s\"", table->rows.items[row].name);
        placed |= !isnan(table->rows.items[row].x);
    }
    return placed ||
           kino_fail(err, "%s: x: %s is no column, and no row has a number for it", design->path, table->x_name);
}

kino_sweep *kino_plan_sweep(kino_sweep_request request, kino_arena *arena, kino_error *err)
{
    kino_sweep *sweep = KINO_NEW(arena, kino_sweep, 1);
    *sweep = (kino_sweep){arena, request.folder, request.tasks, .keep_runs = request.keep_runs};
    const char *table = kino_find_config(request.table, NULL, arena, err);
    if (!table || !kino_check_table_folder(request.folder, err) ||
        !kino_read_design(table, request.overrides, arena, &sweep->design, err))
        return NULL;
    if (!check_size(sweep->design, err) || !plan_rows(sweep, err))
        return NULL;
    kino_share_features(arena);
    kino_key_jobs(sweep);
    kino_advance_tunings(sweep);
    return kino_check_tuned_data(sweep, err) ? sweep : NULL;
}
