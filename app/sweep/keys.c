/* A job's key stands for all that its figures depend on: options, data, code, and the keys of the jobs before it. */
#include "app/sweep/plan.h"
#include "app/sweep/run_folder.h"
#include "app/sweep/worker.h"
#include "base/files.h"
#include "base/program.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/sources.h"

#include <inttypes.h>
#include <string.h>

/* Of the options that a resumed run may change, these change its result. The others, like data.root, do not. */
bool kino_changes_result(const kino_bound_option *bound)
{
    return !bound->option->may_change ||
           kino_is_one_of(bound->key, "train.epochs|train.max_steps|train.patience|threads|device|"
                                      "precision|debug");
}

const cJSON *kino_origin_of(kino_sweep *sweep, const kino_job *job, kino_survey *survey, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *origin = kino_json_new(sweep->arena);
    cJSON_AddStringToObject(origin, "code", kino_running_code());
    if (!kino_fingerprint_inputs(sweep, job, survey, origin, err))
        return NULL;
    cJSON *options = cJSON_AddObjectToObject(origin, "options");
    for (size_t i = 0; i < job->setup->options.count; i++) {
        const kino_bound_option *bound = &job->setup->options.items[i];
        if (kino_changes_result(bound))
            cJSON_AddStringToObject(options, bound->key, kino_show_option(bound, &scratch));
    }
    cJSON *needs = cJSON_AddArrayToObject(origin, "needs");
    for (size_t i = 0; i < job->needs.count; i++)
        cJSON_AddItemToArray(needs, cJSON_CreateString(sweep->jobs.items[job->needs.items[i]].key));
    return origin;
}

const char *kino_key_of(const kino_sweep *sweep, const kino_job *job, const cJSON *origin)
{
    KINO_SCOPED_ARENA(scratch);
    const char *text = kino_json_text(origin, false, &scratch);
    return kino_format(sweep->arena, "%016" PRIx64, kino_hash(job->kind, text, strlen(text)));
}

/* A result that cannot be read, or whose run has been removed, is made again. A run that somebody has trained further
 * is no longer what its key says, and fails, so that nothing starts from its weights or scores them. */
static void read_result(const kino_sweep *sweep, kino_job *job)
{
    const char *run = kino_in_sweep(sweep, kino_run_path(sweep, job));
    const cJSON *result = kino_is_folder(run) ? kino_job_json(sweep, job->key, KINO_JOB_RESULT) : NULL;
    if (!kino_json_find(result, "metrics"))
        return;
    const double steps = kino_json_number_at(result, "steps");
    const double taken = job->kind == KINO_TRAINS ? (double)kino_checkpoints_of(run).steps : 0;
    if (taken > steps) {
        job->failure = kino_format(sweep->arena,
                                   "%s was trained further outside the sweep, from %.0f steps to %.0f; move it "
                                   "elsewhere, and the same command trains the row's own run again",
                                   run, steps, taken);
        return;
    }
    job->result = result;
    job->failure = NULL;
}

void kino_update_job(const kino_sweep *sweep, kino_job *job)
{
    if (job->key && !job->result)
        read_result(sweep, job);
    if (job->key && job->is_trial && !job->result && !job->failure) { /* it would only diverge again */
        job->failure = kino_stored_failure(sweep, job);
        job->failure = kino_is_lost_trial(job) ? job->failure : NULL;
    }
    for (size_t i = 0; !job->result && !job->failure && i < job->needs.count; i++)
        job->failure = sweep->jobs.items[job->needs.items[i]].failure;
}

/* The files that a root should hold are listed once, for the first job that misses one. */
static void explain_failure(const kino_sweep *sweep, const kino_job *job, const kino_error *err)
{
    for (const kino_job *other = sweep->jobs.items; job->setup->data && other < job; other++)
        if (other->failure && other->setup && other->setup->data &&
            strcmp(other->setup->data->root, job->setup->data->root) == 0)
            return;
    kino_print_expected_files(job->setup, err);
}

/* The data of a finished job is not opened. That of the others is, which also loads the features for their workers. */
static void key_job(kino_sweep *sweep, kino_job *job)
{
    job->key = kino_stamp_job(sweep, job);
    kino_update_job(sweep, job);
    if (job->result || job->failure)
        return;
    kino_error err;
    job->origin = kino_origin_of(sweep, job, &(kino_survey){0}, &err);
    job->key = job->origin ? kino_key_of(sweep, job, job->origin) : NULL;
    if (!job->key) {
        explain_failure(sweep, job, &err);
        job->failure = kino_format(sweep->arena, "%s", err.message);
        return;
    }
    kino_update_job(sweep, job);
    if (job->kind == KINO_TRAINS && !kino_is_folder(kino_in_sweep(sweep, kino_run_path(sweep, job))))
        job->former = kino_find_former_run(sweep, job);
}

void kino_key_jobs(kino_sweep *sweep)
{
    kino_progress_bar progress = kino_progress_start("checking data", (long)sweep->keyed, (long)sweep->jobs.count);
    while (sweep->keyed < sweep->jobs.count) {
        kino_job *job = &sweep->jobs.items[sweep->keyed++];
        kino_update_job(sweep, job);
        if (job->kind == KINO_SCORES_FILE)
            kino_score_file(job);
        else if (!job->failure)
            key_job(sweep, job);
        kino_progress_show(&progress, (long)sweep->keyed, "");
    }
    kino_progress_clear();
}

const bool *kino_jobs_of_share(const kino_sweep *sweep, kino_share share)
{
    bool *taken = KINO_NEW(sweep->arena, bool, sweep->jobs.count);
    for (size_t i = sweep->jobs.count; i-- > 0;) {
        const kino_job *job = &sweep->jobs.items[i];
        taken[i] |= job->is_anyones;
        for (size_t t = 0; t < job->turns.count; t++)
            taken[i] |= job->turns.items[t] % KINO_MAX(share.shards, 1) == share.shard;
        for (size_t n = 0; taken[i] && n < job->needs.count; n++)
            taken[job->needs.items[n]] = true;
    }
    return taken;
}
