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
    return ldexp(1, (int)round + 1 - tuning->search.rounds);
}

static bool plan_round(kino_sweep *sweep, kino_tuning *tuning, kino_ints trials, kino_error *err)
{
    kino_arena *arena = sweep->arena;
    const double share = tuning->setup->loop.epoch_share * share_of_round(tuning, tuning->rounds.count);
    kino_round round = {0};
    for (const int *trial = trials.items; trial < trials.items + trials.count; trial++) {
        kino_wanted_run run = tuning->run;
        run.family = kino_format(arena, "%s, trial %d, round %zu", run.family, *trial + 1, tuning->rounds.count + 1);
        run.is_trial = true;
        kino_append_entries(&run.tuned, tuning->search.trials.items[*trial], arena);
        KINO_PUSH(arena, &run.tuned, (kino_config_entry){"eval.split", .text = "held_out"});
        KINO_PUSH(arena, &run.tuned, (kino_config_entry){"evaluate.eval.split", .text = "held_out"});
        KINO_PUSH(arena, &run.tuned,
                  (kino_config_entry){"train.epoch_share", .text = kino_format(arena, "%.17g", share)});
        if (tuning->setup->loop.keep == KINO_KEEP_TEST)
            KINO_PUSH(arena, &run.tuned, (kino_config_entry){"train.keep", .text = "held_out"});
        kino_attempt attempt = {.trial = *trial};
        if (!kino_add_folds(sweep, &run, &attempt.jobs, err))
            return kino_fail_at(err, "trial %d", *trial + 1);
        KINO_PUSH(arena, &round, attempt);
    }
    KINO_PUSH(arena, &tuning->rounds, round);
    return true;
}

bool kino_start_tuning(kino_sweep *sweep, kino_tuning tuning, kino_error *err)
{
    const kino_sweep_table *table = &sweep->design.table;
    for (size_t c = 0; !tuning.search.metric[0] && c < table->columns.count; c++)
        if (strcmp(table->columns.items[c].benchmark, tuning.run.benchmark->name) == 0)
            tuning.search.metric = table->columns.items[c].metric;
    if (strcmp(tuning.search.metric, "seconds") == 0)
        return kino_fail(err, "tune.metric: trials are ranked by a metric of the benchmark, and not by seconds");
    kino_ints all = {0};
    for (int trial = 0; trial < (int)tuning.search.trials.count; trial++)
        KINO_PUSH(sweep->arena, &all, trial);
    tuning.chosen = -1;
    if (!plan_round(sweep, &tuning, all, err))
        return false;
    KINO_PUSH(sweep->arena, &sweep->tunings, tuning);
    return true;
}

/* The mean over its folds. NaN until it has ended, and if it diverged. */
static double figure_of(const kino_sweep *sweep, const kino_tuning *tuning, const kino_attempt *attempt)
{
    double sum = 0;
    for (size_t i = 0; i < attempt->jobs.count; i++)
        sum += kino_figure_of(sweep->jobs.items[attempt->jobs.items[i]].result, "", tuning->search.metric);
    return sum / (double)attempt->jobs.count;
}

/* Any failure but a divergence says nothing about a setting, so it fails the row, to be tried again. */
static bool has_ended(const kino_sweep *sweep, kino_tuning *tuning, const kino_round *round)
{
    bool ended = true;
    for (const kino_attempt *attempt = round->items; attempt < round->items + round->count; attempt++)
        for (size_t i = 0; i < attempt->jobs.count; i++) {
            const kino_job *job = &sweep->jobs.items[attempt->jobs.items[i]];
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

static bool plan_next(kino_sweep *sweep, kino_tuning *tuning, const kino_round *ended, kino_error *err)
{
    kino_ints best = ranked_trials(sweep, tuning, ended);
    if (!best.count)
        return kino_fail(err, "no trial has a figure for %s: each diverged, or the benchmark has no such metric",
                         tuning->search.metric);
    if (tuning->rounds.count < (size_t)tuning->search.rounds) {
        best.count = KINO_MIN(best.count, (ended->count + 1) / 2);
        return plan_round(sweep, tuning, best, err);
    }
    tuning->chosen = best.items[0];
    kino_wanted_run run = tuning->run;
    run.tuned = tuning->search.trials.items[tuning->chosen];
    return kino_add_seeds(sweep, run, tuning->blank, err);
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

void kino_check_tuned_data(kino_sweep *sweep)
{
    for (kino_tuning *tuning = sweep->tunings.items; tuning < sweep->tunings.items + sweep->tunings.count; tuning++) {
        kino_error err;
        if (tuning->chosen >= 0 || tuning->failure ||
            kino_survey_run(tuning->setup, KINO_SURVEY_EVALUATION, &(kino_survey){0}, &err))
            continue;
        tuning->failure = kino_format(sweep->arena, "%s", err.message);
        const kino_round *round = &tuning->rounds.items[tuning->rounds.count - 1];
        for (const kino_attempt *attempt = round->items; attempt < round->items + round->count; attempt++)
            for (size_t i = 0; i < attempt->jobs.count; i++)
                if (!sweep->jobs.items[attempt->jobs.items[i]].result)
                    sweep->jobs.items[attempt->jobs.items[i]].failure = tuning->failure;
    }
}

static void tabulate_trials(const kino_sweep *sweep, const kino_tuning *tuning, kino_sweep_row *row)
{
    kino_arena *arena = sweep->arena;
    kino_sweep_search shown = {tuning->run.benchmark->name, tuning->search.metric, .chosen = tuning->chosen};
    for (size_t t = 0; t < tuning->search.trials.count; t++)
        KINO_PUSH(arena, &shown.trials,
                  (kino_sweep_trial){.setting = kino_describe_trial(tuning->search.trials.items[t], arena)});
    for (size_t r = 0; r < tuning->rounds.count; r++) {
        const kino_round *round = &tuning->rounds.items[r];
        KINO_PUSH(arena, &shown.shares, share_of_round(tuning, r));
        for (const kino_attempt *attempt = round->items; attempt < round->items + round->count; attempt++) {
            kino_sweep_trial *trial = &shown.trials.items[attempt->trial];
            for (size_t i = 0; i < attempt->jobs.count; i++)
                trial->diverged |= kino_is_lost_trial(&sweep->jobs.items[attempt->jobs.items[i]]);
            if (!isnan(figure_of(sweep, tuning, attempt)))
                KINO_PUSH(arena, &trial->figures, figure_of(sweep, tuning, attempt));
        }
    }
    KINO_PUSH(arena, &row->searches, shown);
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
            if (strcmp(table->columns.items[c].benchmark, benchmark) == 0)
                *(tuning->failure ? &row->cells[c].failed : &row->cells[c].pending) = tuning->seeds;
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
        for (const kino_attempt *attempt = round->items; tuning->chosen < 0 && attempt < round->items + round->count;
             attempt++)
            for (size_t i = 0; i < attempt->jobs.count; i++) {
                const kino_job *job = &sweep->jobs.items[attempt->jobs.items[i]];
                const int run = job->kind == KINO_EVALUATES ? job->needs.items[0] : attempt->jobs.items[i];
                slowest = fmax(slowest, surveys[run].seconds * (double)attempt->jobs.count);
            }
        /* Half as many trials for twice as long: every round takes as long as this one. */
        const double later_rounds = tuning->search.rounds - 1.0 - (double)last;
        seconds += slowest * (later_rounds * (double)round->count + tuning->seeds / share_of_round(tuning, last));
    }
    return seconds;
}
