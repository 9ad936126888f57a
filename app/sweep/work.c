/* The work of one job: a training, from the start or from where a stored run left off, or an evaluation. */
#include "app/sweep/run_folder.h"
#include "app/sweep/worker.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/run.h"

#include <math.h>
#include <string.h>

/* What a training has behind it when this leg of it begins. */
typedef struct {
    double seconds;
    kino_names caveats; /* on a run that was taken over */
} past_legs;

static const char *run_of(const kino_sweep *sweep, const char *key)
{
    return kino_in_sweep(sweep, kino_format(sweep->arena, "runs/%s", key));
}

/* A leg that was killed, and so has not added its time to the record, counts up to its last checkpoint. */
static past_legs past_of(const kino_sweep *sweep, const char *key)
{
    const cJSON *record = kino_job_json(sweep, key, KINO_JOB_RECORD), *caveat;
    const double began = kino_written_at(kino_in_sweep(sweep, kino_job_path(sweep, key, KINO_JOB_RECORD)));
    past_legs past = {.seconds = kino_json_number_at(kino_job_json(sweep, key, KINO_JOB_RESULT), "seconds")};
    if (isnan(past.seconds))
        past.seconds = fmax(kino_json_number_at(record, "seconds"), 0);
    if (cJSON_IsTrue(kino_json_find(record, "running")))
        past.seconds += fmax(kino_checkpoints_of(run_of(sweep, key)).saved - began, 0);
    cJSON_ArrayForEach(caveat, kino_json_find(record, "caveats"))
        if (cJSON_IsString(caveat))
            kino_names_add(sweep->arena, &past.caveats, caveat->valuestring);
    return past;
}

static bool write_record(const kino_sweep *sweep, const kino_job *job, const past_legs *past, bool running,
                         kino_error *err)
{
    cJSON *record = kino_json_new(sweep->arena);
    cJSON_AddItemToObject(record, "origin", cJSON_Duplicate(job->origin, true));
    cJSON_AddNumberToObject(record, "seconds", past->seconds);
    cJSON_AddBoolToObject(record, "running", running);
    kino_json_add_strings(record, "caveats", past->caveats.list);
    return kino_json_write(kino_in_sweep(sweep, kino_job_path(sweep, job->key, KINO_JOB_RECORD)), record, err);
}

/* Goes on from the stored run `source`, which may be the job's own; or from nothing, if that is NULL. */
static bool train_from(const kino_sweep *sweep, const kino_job *job, const char *source, const past_legs *past,
                       kino_arena *arena, cJSON *result, kino_error *err)
{
    kino_setup planned = *job->setup;
    planned.arena = arena;
    kino_setup *setup = kino_derive_setup(&planned, (kino_strings){0}, err);
    if (!setup)
        return false;
    setup->given = planned.given;
    for (size_t i = 0; i < job->needs.count; i++)
        KINO_PUSH(arena, &setup->loop.init,
                  kino_absolute_path(arena, run_of(sweep, sweep->jobs.items[job->needs.items[i]].key)));

    const char *run = run_of(sweep, job->key);
    const double started = kino_now();
    if (!write_record(sweep, job, past, true, err))
        return false;
    if (source && strcmp(source, job->key) != 0 && !kino_branch_run(run_of(sweep, source), run, err))
        return false;
    kino_outcome outcome;
    const bool trained = kino_update_init(run, setup, err) && kino_train(setup, run, &outcome, err);
    past_legs all = {past->seconds + kino_now() - started, past->caveats};
    if (setup->data && setup->data->draw != planned.data->draw)
        kino_names_add(arena, &all.caveats,
                       "Kept runs have the labelled and held-out videos that Kino 0.1 drew for them.");
    if (!write_record(sweep, job, &all, false, trained ? err : &(kino_error){0}) || !trained)
        return false;
    kino_outcome_to_json(&outcome, result);
    cJSON_AddNumberToObject(result, "seconds", all.seconds);
    cJSON_AddNumberToObject(result, "steps", (double)kino_checkpoints_of(run).steps);
    kino_json_add_strings(result, "caveats", all.caveats.list);
    return true;
}

/* The trainer's own checks decide whether the former run can go on: it must have these options and this data. */
static bool keep_former_run(const kino_sweep *sweep, const kino_job *job, kino_arena *arena, cJSON *result,
                            kino_error *err)
{
    const kino_former_run *former = &job->former;
    past_legs past = past_of(sweep, former->key);
    if (former->other_build)
        kino_names_add(arena, &past.caveats, "Trained by another build of Kino, and scored by this one.");
    if (former->changed && !former->as_good_as_new)
        kino_names_add(arena, &past.caveats,
                       kino_format(arena, "Trained before %s changed, and scored since.", former->changed));
    return train_from(sweep, job, former->key, &past, arena, result, err);
}

static bool train(const kino_sweep *sweep, const kino_job *job, kino_arena *arena, cJSON *result, kino_error *err)
{
    const char *run = run_of(sweep, job->key);
    const bool resumes = kino_is_folder(run);
    if (!resumes && job->former.is_kept) {
        KINO_SCOPED_ARENA(attempt);
        if (keep_former_run(sweep, job, &attempt, result, err))
            return true;
        if (err->status > KINO_STATUS_SIGNAL)
            return false;
        kino_note("the stored run cannot be kept, so this one trains anew: %s", err->message);
        kino_remove_folder(run);
    }
    const char *source = resumes ? job->key : NULL;
    const past_legs past = source ? past_of(sweep, source) : (past_legs){0};
    return train_from(sweep, job, source, &past, arena, result, err);
}

/* The run's saved config may date from when the data lay elsewhere, so what may change is always given. */
static kino_strings overrides_of(const kino_setup *trained, const kino_setup *scored, kino_arena *arena)
{
    kino_strings overrides = {0};
    for (size_t i = 0; i < scored->options.count; i++) {
        const kino_bound_option *bound = &scored->options.items[i];
        if (!bound->option->may_change && !bound->option->published &&
            strcmp(kino_show_option(bound, arena), kino_show_option(&trained->options.items[i], arena)) == 0)
            continue;
        const char *values = kino_join(kino_option_values(bound, arena), ",", arena);
        KINO_PUSH(arena, &overrides, kino_format(arena, "%s=%s", bound->key, values));
    }
    return overrides;
}

static bool evaluate(const kino_sweep *sweep, const kino_job *job, kino_arena *arena, cJSON *result, kino_error *err)
{
    const kino_job *training = &sweep->jobs.items[job->needs.items[0]];
    const char *run = run_of(sweep, training->key);
    const double started = kino_now();
    kino_outcome outcome;
    if (!kino_evaluate(run, overrides_of(training->setup, job->setup, arena),
                       kino_format(arena, "%s/eval/%s", run, job->key), sweep->tasks, arena, &outcome, err))
        return false;
    kino_outcome_to_json(&outcome, result);
    cJSON_AddNumberToObject(result, "seconds", kino_now() - started);
    return true;
}

bool kino_do_job(kino_sweep *sweep, const kino_job *job, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_note("%s", job->label);
    kino_survey survey = {0};
    const cJSON *origin = kino_origin_of(sweep, job, &survey, err);
    if (!origin)
        return false;
    if (strcmp(kino_key_of(sweep, job, origin), job->key) != 0)
        return kino_fail(err, "its data has changed since the sweep began; run the command again");
    kino_job checked = *job;
    checked.origin = origin;
    cJSON *result = kino_json_new(&arena);
    if (!(job->kind == KINO_TRAINS ? train : evaluate)(sweep, &checked, &arena, result, err))
        return false;
    cJSON_AddNumberToObject(result, "held_out_videos", (double)survey.held_out);
    return kino_json_write(kino_in_sweep(sweep, kino_job_path(sweep, job->key, KINO_JOB_RESULT)), result, err);
}
