/* Successive halving. A tuned row's trials train briefly and are scored on the held-out videos; the better half trains
 * twice as long, and so on up to the full length; the best then becomes the row. Each round is planned once the one
 * before has ended, and from its stored results alone, so every process that shares the folder plans the same. */
#include "app/sweep/plan.h"
#include "app/sweep/settings.h"
#include "app/sweep/worker.h"
#include "eval/metrics/ranking.h"
#include "train/layout.h"

#include <math.h>
#include <string.h>

bool kino_is_lost_trial(const kino_job *job)
{
    return job->is_trial && job->failure && strstr(job->failure, KINO_DIVERGED);
}

static double share_of_round(const kino_tuning *tuning, size_t round)
{
    return ldexp(1, (int)round + 1 - tuning->plan.rounds);
}

/* What makes a run a trial of the next round. */
static kino_config_entries settings_of_round(const kino_tuning *tuning, kino_arena *arena)
{
    const kino_loop_config *whole = &tuning->setup->loop;
    const double share = share_of_round(tuning, tuning->rounds.count);
    kino_config_entries settings = {0};
    KINO_PUSH(arena, &settings, (kino_config_entry){"eval.split", .text = "held_out"});
    KINO_PUSH(arena, &settings, (kino_config_entry){"evaluate.eval.split", .text = "held_out"});
    KINO_PUSH(
        arena, &settings,
        (kino_config_entry){"train.epoch_share", .text = kino_format(arena, "%.17g", share * whole->epoch_share)});
    if (whole->max_steps)
        KINO_PUSH(
            arena, &settings,
            (kino_config_entry){"train.max_steps", .text = kino_format(arena, "%.0f", ceil(share * whole->max_steps))});
    if (whole->keep == KINO_KEEP_TEST)
        KINO_PUSH(arena, &settings, (kino_config_entry){"train.keep", .text = "held_out"});
    /* It chooses nothing in such a run, but has the trainer check the metric's name before training. */
    if (whole->keep == KINO_KEEP_LAST && !strchr(tuning->plan.metric, '/'))
        KINO_PUSH(arena, &settings, (kino_config_entry){"eval.criterion", .text = tuning->plan.metric});
    return settings;
}

static bool plan_round(kino_sweep *sweep, kino_tuning *tuning, kino_ints trials, kino_error *err)
{
    kino_arena *arena = sweep->arena;
    const kino_config_entries common = settings_of_round(tuning, arena);
    kino_round round = {0};
    for (const int *trial = trials.items; trial < trials.items + trials.count; trial++) {
        kino_wanted_run run = tuning->run;
        run.family = kino_format(arena, "%s, trial %d, round %zu", run.family, *trial + 1, tuning->rounds.count + 1);
        run.is_trial = true;
        kino_append_entries(&run.tuned, tuning->plan.trials.items[*trial], arena);
        kino_append_entries(&run.tuned, common, arena);
        kino_ints job = {0};
        if (!kino_add_run(sweep, &run, &job, err))
            return kino_fail_at(err, "trial %d", *trial + 1);
        KINO_PUSH(arena, &round, (kino_attempt){*trial, job.items[0]});
    }
    KINO_PUSH(arena, &tuning->rounds, round);
    return true;
}

bool kino_start_tuning(kino_sweep *sweep, kino_tuning tuning, kino_error *err)
{
    const kino_sweep_table *table = &sweep->design.table;
    for (size_t c = 0; !tuning.plan.metric[0] && c < table->columns.count; c++)
        if (strcmp(table->columns.items[c].benchmark, tuning.run.benchmark->name) == 0)
            tuning.plan.metric = table->columns.items[c].metric;
    if (strcmp(tuning.plan.metric, "seconds") == 0)
        return kino_fail(err, "tune.metric: trials are ranked by a metric of the benchmark, and not by seconds");
    kino_ints all = {0};
    for (int trial = 0; trial < (int)tuning.plan.trials.count; trial++)
        KINO_PUSH(sweep->arena, &all, trial);
    tuning.chosen = -1;
    if (!plan_round(sweep, &tuning, all, err))
        return false;
    KINO_PUSH(sweep->arena, &sweep->tunings, tuning);
    return true;
}

/* NaN until it has ended, and if it diverged. */
static double figure_of(const kino_sweep *sweep, const kino_tuning *tuning, const kino_attempt *attempt)
{
    return kino_figure_of(sweep->jobs.items[attempt->job].result, "", tuning->plan.metric);
}

/* Any failure but a divergence says nothing about a setting, so it fails the row, to be tried again. */
static bool has_ended(const kino_sweep *sweep, kino_tuning *tuning, const kino_round *round)
{
    bool ended = true;
    for (const kino_attempt *attempt = round->items; attempt < round->items + round->count; attempt++) {
        const kino_job *job = &sweep->jobs.items[attempt->job];
        if (job->failure && !kino_is_lost_trial(job))
            tuning->failure = job->failure;
        ended &= job->result || job->failure;
    }
    return ended && !tuning->failure;
}

/* The trials that have a figure, best first, and the earlier of two equal ones first. */
static kino_ints ranked_trials(const kino_sweep *sweep, const kino_tuning *tuning, const kino_round *round)
{
    kino_ints trials = {0}, ranked = {0};
    kino_numbers figures = {0};
    for (const kino_attempt *attempt = round->items; attempt < round->items + round->count; attempt++)
        if (!isnan(figure_of(sweep, tuning, attempt))) {
            KINO_PUSH(sweep->arena, &trials, attempt->trial);
            KINO_PUSH(sweep->arena, &figures, figure_of(sweep, tuning, attempt));
        }
    const int *order =
        kino_rank(figures.items, sizeof *figures.items, (int)figures.count, KINO_EARLIER_FIRST, sweep->arena);
    for (size_t i = 0; i < trials.count; i++)
        KINO_PUSH(sweep->arena, &ranked, trials.items[order[i]]);
    return ranked;
}

/* Once every fold has its setting. */
static bool plan_seeds(kino_sweep *sweep, const kino_tuning *first, kino_error *err)
{
    kino_wanted_run *folds = KINO_NEW(sweep->arena, kino_wanted_run, first->folds);
    for (size_t i = 0; i < first->folds; i++) {
        if (first[i].chosen < 0)
            return true;
        folds[i] = first[i].run;
        folds[i].tuned = first[i].plan.trials.items[first[i].chosen];
    }
    return kino_add_seeds(sweep, folds, first->folds, first->seeds, first->blank, err);
}

static bool plan_next(kino_sweep *sweep, kino_tuning *tuning, const kino_round *ended, kino_error *err)
{
    kino_ints best = ranked_trials(sweep, tuning, ended);
    if (!best.count)
        return kino_fail(err, "no trial has a figure for %s: each diverged, or the benchmark has no such metric",
                         tuning->plan.metric);
    if (tuning->rounds.count < (size_t)tuning->plan.rounds) {
        best.count = KINO_MIN(best.count, (ended->count + 1) / 2);
        return plan_round(sweep, tuning, best, err);
    }
    tuning->chosen = best.items[0];
    return plan_seeds(sweep, tuning - tuning->fold, err);
}

bool kino_advance_tunings(kino_sweep *sweep)
{
    bool advanced = false;
    for (kino_tuning *tuning = sweep->tunings.items; tuning < sweep->tunings.items + sweep->tunings.count; tuning++)
        while (tuning->chosen < 0 && !tuning->failure &&
               has_ended(sweep, tuning, &tuning->rounds.items[tuning->rounds.count - 1])) {
            kino_error err;
            if (!plan_next(sweep, tuning, &tuning->rounds.items[tuning->rounds.count - 1], &err))
                tuning->failure = kino_format(sweep->arena, "%s", err.message);
            kino_key_jobs(sweep);
            advanced = true;
        }
    return advanced;
}

/* Only `seeded` options can give another seed other test videos. */
static bool check_videos(const kino_sweep *sweep, const kino_tuning *tuning, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_config_entries settings =
        kino_row_settings(&sweep->design, tuning->run.row, tuning->run.benchmark, NULL);
    kino_names held_out = {0};
    kino_wanted_run run = tuning->run;
    for (size_t i = 0; i < (kino_setting_of(&settings, "seeded") ? tuning->seeds.count : 1); i++) {
        run.seed = tuning->seeds.items[i];
        const kino_setup *setup = kino_setup_of_run(sweep, &run, NULL, err);
        kino_survey survey = {.arena = &scratch};
        if (!setup || !kino_survey_run(setup, KINO_SURVEY_TRAINING, &survey, err))
            return false;
        held_out = i ? held_out : survey.held_out_ids;
        for (size_t v = 0; setup->eval.split == KINO_SCORE_TEST && v < survey.test_ids.list.count; v++)
            if (kino_names_find(&held_out, survey.test_ids.list.items[v]) >= 0)
                return kino_fail(
                    err, "video %s would help to choose the setting, and is a test video of %s",
                    survey.test_ids.list.items[v],
                    i ? "another seed; fix the test videos with a column `split`, or leave out `seeded`"
                      : "another fold; tune each fold apart, as with `folds: {data.fold: [0, 1, 2, 3, 4]}`");
    }
    return true;
}

bool kino_check_tuned_data(const kino_sweep *sweep, kino_error *err)
{
    bool has_work = false;
    for (const kino_job *job = sweep->jobs.items; job < sweep->jobs.items + sweep->jobs.count; job++)
        has_work |= job->is_anyones && !job->result && !job->failure;
    for (size_t i = 0; has_work && i < sweep->tunings.count; i++)
        if (!sweep->tunings.items[i].failure && !check_videos(sweep, &sweep->tunings.items[i], err))
            return kino_fail_at(err, "tuning of %s", sweep->tunings.items[i].run.family);
    return true;
}

static void tabulate_trials(const kino_sweep *sweep, const kino_tuning *tuning, kino_sweep_row *row)
{
    kino_arena *arena = sweep->arena;
    kino_sweep_tuning shown = {tuning->run.family, tuning->plan.metric, .chosen = tuning->chosen};
    for (size_t t = 0; t < tuning->plan.trials.count; t++)
        KINO_PUSH(arena, &shown.trials,
                  (kino_sweep_trial){.setting = kino_describe_trial(tuning->plan.trials.items[t], arena)});
    for (size_t r = 0; r < tuning->rounds.count; r++) {
        const kino_round *round = &tuning->rounds.items[r];
        KINO_PUSH(arena, &shown.shares, share_of_round(tuning, r));
        for (const kino_attempt *attempt = round->items; attempt < round->items + round->count; attempt++) {
            kino_sweep_trial *trial = &shown.trials.items[attempt->trial];
            trial->diverged = kino_is_lost_trial(&sweep->jobs.items[attempt->job]);
            if (!isnan(figure_of(sweep, tuning, attempt)))
                KINO_PUSH(arena, &trial->figures, figure_of(sweep, tuning, attempt));
        }
    }
    KINO_PUSH(arena, &row->tunings, shown);
}

void kino_tabulate_tunings(kino_sweep *sweep)
{
    kino_sweep_table *table = &sweep->design.table;
    for (const kino_tuning *tuning = sweep->tunings.items; tuning < sweep->tunings.items + sweep->tunings.count;
         tuning++) {
        kino_sweep_row *row = &table->rows.items[tuning->blank.row];
        const char *benchmark = tuning->run.benchmark->name;
        tabulate_trials(sweep, tuning, row);
        if (tuning->failure)
            KINO_PUSH(sweep->arena, &row->runs,
                      (kino_sweep_run){benchmark, kino_format(sweep->arena, "tuning of %s", tuning->run.family), "", "",
                                       tuning->failure});
        for (size_t c = 0; tuning->chosen < 0 && c < table->columns.count; c++)
            if (strcmp(table->columns.items[c].benchmark, benchmark) == 0 && !row->cells[c].failed) {
                row->cells[c].failed = tuning->failure ? (int)tuning->seeds.count : 0;
                row->cells[c].pending = tuning->failure ? 0 : (int)tuning->seeds.count;
            }
    }
}

double kino_seconds_after_round(const kino_sweep *sweep, const kino_survey *surveys)
{
    double seconds = 0;
    for (const kino_tuning *tuning = sweep->tunings.items; tuning < sweep->tunings.items + sweep->tunings.count;
         tuning++) {
        const size_t last = tuning->rounds.count - 1;
        const kino_round *round = &tuning->rounds.items[last];
        double slowest = 0;
        for (size_t i = 0; tuning->chosen < 0 && i < round->count; i++) {
            const kino_job *job = &sweep->jobs.items[round->items[i].job];
            slowest =
                fmax(slowest, surveys[job->kind == KINO_EVALUATES ? job->needs.items[0] : round->items[i].job].seconds);
        }
        /* Half as many trials for twice as long: every round takes as long as this one. */
        const double later_rounds = tuning->plan.rounds - 1.0 - (double)last;
        seconds += slowest *
                   (later_rounds * (double)round->count + (double)tuning->seeds.count / share_of_round(tuning, last));
    }
    return seconds;
}
