/* A run from end to end: its folds or its earlier stages, the loop, and the scores. */
#include "base/files.h"
#include "base/progress.h"
#include "train/dataset.h"
#include "train/evaluate.h"
#include "train/init.h"
#include "train/loop.h"
#include "train/migration.h"
#include "train/outcome.h"
#include "train/sources.h"
#include "train/survey.h"
#include "train/team.h"

/* A stage has no `outcome`. */
static bool train(kino_setup *setup, const char *folder, kino_outcome *outcome, long *steps, kino_error *err);

static bool resumes(const char *folder)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_exists(kino_join_path(&scratch, folder, KINO_STATE_FILE));
}

static bool claim(const kino_run_folder *run, kino_error *err)
{
    return (!kino_leads(run->setup) || kino_claim_folder(run, err)) && kino_team_meet(run->setup, err);
}

static bool train_part(const kino_run_folder *run, kino_subrun part, kino_outcome *outcome, long *steps,
                       kino_error *err)
{
    kino_note("%s:", part.name);
    /* A stage leaves nothing but its files, so its cache of features goes before the next one fills its own. */
    KINO_SCOPED_ARENA(passing);
    kino_setup whole = *run->setup;
    if (!outcome)
        whole.arena = &passing;
    kino_setup *setup = kino_derive_setup(&whole, part.overrides, err);
    if (!setup)
        return false;
    setup->together = whole.together;
    setup->profile = whole.profile;
    setup->has_begun = whole.has_begun;
    setup->began_in_fp32 = whole.began_in_fp32;
    const bool trained = train(setup, kino_path_in(run, part.name), outcome, steps, err);
    if (outcome)
        run->setup->recipes = setup->recipes;
    return trained;
}

static bool train_folds(const kino_run_folder *run, const kino_run_parts *parts, kino_outcome *outcome, kino_error *err)
{
    *outcome = (kino_outcome){.folder = kino_path_in(run, "*")};
    for (size_t i = 0; i < parts->folds.count; i++) {
        kino_outcome own = {0};
        long steps;
        if (!train_part(run, parts->folds.items[i], &own, &steps, err))
            return false;
        own.fold = parts->folds.items[i].name;
        KINO_PUSH(run->arena, &outcome->folds, own);
    }
    if (!kino_leads(run->setup))
        return true;
    kino_average_folds(outcome, run->arena);
    return (kino_record_of(run->folder, run->arena) ? kino_write_config(run, err) : kino_declare_run(run, err)) &&
           kino_write_record(run, outcome, err);
}

static bool train_stages(kino_run_folder *run, const kino_run_parts *parts, kino_error *err)
{
    for (size_t i = 0; i < parts->stages.count; i++) {
        long steps = 0;
        if (!train_part(run, parts->stages.items[i], NULL, &steps, err))
            return false;
        KINO_PUSH(run->arena, &run->stages, kino_path_in(run, parts->stages.items[i].name));
        run->stage_steps += steps;
    }
    return true;
}

/* Opens the data and lets it go again, so that a student's cache of features does not lie beside its teacher's. */
static bool check_data(const kino_setup *setup, bool scored, kino_error *err)
{
    KINO_SCOPED_ARENA(passing);
    kino_setup whole = *setup;
    whole.arena = &passing;
    kino_run_folder trial = {kino_derive_setup(&whole, (kino_strings){0}, err), &passing, .quiet = true};
    return trial.setup && kino_open_task(&trial, true, scored, err);
}

static bool open_for_student(kino_run_folder *run, bool scored, kino_error *err)
{
    kino_note("student:");
    return kino_open_task(run, true, scored, err);
}

static bool train(kino_setup *setup, const char *folder, kino_outcome *outcome, long *steps, kino_error *err)
{
    KINO_SCOPED_ARENA(data);
    const bool has_folds = kino_json_find(kino_record_of(folder, &data), "folds");
    if ((resumes(folder) || has_folds) && !kino_follow_run(setup, folder, err))
        return false;
    kino_run_folder run = {setup, setup->arena, folder, .data_arena = &data};
    kino_run_parts parts;
    if (!kino_divide_run(setup, &parts, err))
        return false;
    const kino_subruns *first_trained = parts.folds.count && outcome ? &parts.folds : &parts.stages;
    if (!kino_follow_begun_run(setup, first_trained->count ? kino_path_in(&run, first_trained->items->name) : folder,
                               err))
        return false;
    run.device = kino_open_machine(setup, err);
    if (!run.device)
        return false;
    /* The weights of train.init may have seen the test videos of a later fold alone. */
    const bool may_leak = parts.folds.count && outcome && setup->loop.init.count && !setup->has_begun;
    if (may_leak && !kino_survey_run(setup, KINO_SURVEY_TRAINING, &(kino_survey){0}, err))
        return false;
    if (parts.folds.count && outcome)
        return claim(&run, err) && train_folds(&run, &parts, outcome, err);

    const bool opens_later = setup->sampling.self_training;
    /* A folder that is there is checked first, since reading the data can take long; none is made for bad data. */
    const bool existed = kino_exists(folder);
    if (existed && !claim(&run, err))
        return false;
    if (!(opens_later ? check_data(setup, outcome, err) : kino_open_task(&run, true, outcome, err)))
        return false;
    if ((!existed && !claim(&run, err)) || !train_stages(&run, &parts, err))
        return false;
    if (opens_later && !open_for_student(&run, outcome, err))
        return false;
    long own_steps;
    if (!kino_run_loop(&run, &own_steps, err))
        return false;
    *steps = run.stage_steps + own_steps;
    return !outcome || !kino_leads(setup) ||
           (kino_score_run(&run, own_steps, outcome, err) && kino_write_record(&run, outcome, err));
}

bool kino_train(kino_setup *setup, const char *folder, kino_outcome *outcome, kino_error *err)
{
    if (!kino_team_agree(setup, folder, err))
        return false;
    const kino_strings init = setup->loop.init;
    if (init.count && !kino_follow_weights(setup, resumes(folder) ? folder : init.items[0], err))
        return false;
    long steps;
    if (train(setup, folder, outcome, &steps, err))
        return true;
    kino_print_expected_files(setup, err);
    return kino_blame_missing_file(setup, err);
}
