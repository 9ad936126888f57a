/* Opens a run's data, and times a few of its steps, without writing anything. */
#include "train/survey.h"

#include "base/progress.h"
#include "kino/base.h"
#include "train/batches.h"
#include "train/dataset.h"
#include "train/folder.h"
#include "train/loop.h"
#include "train/roster.h"

/* The first step sizes the workspaces, so it is not timed. No step starts after the time is up. */
enum { TIMED_STEPS = 4, TIMED_SECONDS = 2 };

static bool time_steps(const kino_run_folder *run, kino_graph *graph, kino_plan *plan, double *seconds, kino_error *err)
{
    kino_setup *setup = run->setup;
    kino_batch *batch = kino_batch_new(graph, run->arena);
    double total = 0;
    for (int step = 0; step <= TIMED_STEPS && total < TIMED_SECONDS; step++) {
        if (!kino_fill_batch(setup, (kino_progress){step % KINO_MAX(run->setup->info.steps_per_epoch, 1), 0}, batch,
                             err))
            return false;
        kino_feed_update(&setup->optimizer, step, 0, batch);
        const double started = kino_now();
        kino_run(plan, batch, step);
        total += step ? kino_now() - started : 0;
        *seconds = total / KINO_MAX(step, 1);
    }
    return true;
}

/* `survey` is NULL where the step is only planned. */
static bool try_step(kino_run_folder *run, kino_survey *survey, kino_error *err)
{
    kino_setup *setup = run->setup;
    const long epoch_steps = kino_batches_in_epoch(run), steps = kino_steps_in_run(&setup->loop, epoch_steps);
    run->device = kino_open_machine(setup, err);
    if (!run->device)
        return false;
    kino_weights *weights = kino_weights_new(run->arena, run->device, setup->run.seed);
    kino_graph *graph = kino_graph_new(run->arena, weights, KINO_TRAINING);
    const kino_objective objective = kino_record_objective(setup, graph);
    if (objective.loss)
        kino_record_update(&setup->optimizer, objective, NULL);
    kino_plan *plan = kino_compile(graph, err);
    if (!plan || !survey || !objective.loss || !steps)
        return plan != NULL;

    if (!kino_fit_weights(setup, weights, err))
        return false;
    const double started = kino_now();
    if (!kino_begin_epoch(setup, weights, 0, false, err))
        return false;
    const long epochs = (steps + epoch_steps - 1) / epoch_steps;
    double epoch_seconds = kino_now() - started, step_seconds = 0;
    if (!time_steps(run, graph, plan, &step_seconds, err))
        return false;
    survey->steps += steps;
    survey->seconds += (double)steps * step_seconds + (double)epochs * epoch_seconds;
    return true;
}

static void list_videos(const kino_roster *roster, kino_survey *survey)
{
    kino_arena *arena = survey->arena;
    for (size_t v = 0; v < roster->entries.count; v++)
        if (roster->entries.items[v].role == KINO_HELD_OUT)
            kino_names_add(arena, &survey->held_out_ids, kino_format(arena, "%s", roster->training.list.items[v]));
    for (size_t v = 0; v < roster->test.list.count; v++)
        kino_names_add(arena, &survey->test_ids, kino_format(arena, "%s", roster->test.list.items[v]));
}

static bool survey_part(const kino_setup *whole, kino_strings overrides, kino_survey_kind kind, bool scored,
                        kino_survey *survey, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_setup parent = *whole;
    parent.arena = &scratch;
    kino_setup *setup = kino_derive_setup(&parent, overrides, err);
    kino_run_parts parts;
    if (!setup || !kino_divide_run(setup, &parts, err))
        return false;
    for (size_t i = 0; scored && i < parts.folds.count; i++)
        if (!survey_part(setup, parts.folds.items[i].overrides, kind, true, survey, err))
            return false;
    if (scored && parts.folds.count) {
        survey->folds = (int)parts.folds.count;
        return true;
    }

    const bool training = kind != KINO_SURVEY_EVALUATION;
    for (size_t i = 0; training && i < parts.stages.count; i++)
        if (!survey_part(setup, parts.stages.items[i].overrides, kind, false, survey, err))
            return false;
    kino_run_folder run = {setup, &scratch, .quiet = kind != KINO_SURVEY_VERDICT};
    kino_set_threads(0);
    if (!kino_open_task(&run, training, scored, err))
        return false;
    if (setup->dataset.roster)
        survey->held_out = KINO_MAX(survey->held_out, setup->dataset.roster->count[KINO_HELD_OUT]);
    if (setup->dataset.roster && survey->arena)
        list_videos(setup->dataset.roster, survey);
    const uint64_t found[] = {setup->info.fingerprint, setup->info.generated};
    survey->fingerprint = kino_hash(survey->fingerprint, found, sizeof found);
    for (int role = 0; setup->dataset.roster && role < KINO_ROLE_COUNT; role++)
        survey->videos[role] = setup->dataset.roster->count[role];
    return kind < KINO_SURVEY_VERDICT || try_step(&run, kind == KINO_SURVEY_PACE ? survey : NULL, err);
}

bool kino_survey_run(const kino_setup *setup, kino_survey_kind kind, kino_survey *survey, kino_error *err)
{
    *survey = (kino_survey){.arena = survey->arena};
    return survey_part(setup, (kino_strings){0}, kind, true, survey, err);
}
