/* A job's key stands for all that its figures depend on: options, data, code, and the keys of the jobs before it. */
#include "app/sweep/plan.h"
#include "app/sweep/settings.h"
#include "base/files.h"
#include "base/program.h"
#include "base/progress.h"

#include <inttypes.h>
#include <string.h>

static uint64_t hash_text(uint64_t hash, const char *text) { return kino_hash(hash, text, strlen(text) + 1); }

/* Of the options that a resumed run may change, these change its result. The others, like data.root, do not. */
static bool changes_result(const kino_bound_option *bound)
{
    return !bound->option->may_change ||
           kino_is_one_of(bound->key, "train.epochs|train.max_steps|threads|device|precision|debug");
}

static const char *key_of(const kino_sweep *sweep, const kino_job *job)
{
    KINO_SCOPED_ARENA(scratch);
    uint64_t hash = hash_text(job->inputs + job->kind, kino_running_code());
    for (size_t i = 0; i < job->setup->options.count; i++) {
        const kino_bound_option *bound = &job->setup->options.items[i];
        if (changes_result(bound))
            hash = hash_text(hash_text(hash, bound->key), kino_show_option(bound, &scratch));
    }
    for (size_t i = 0; i < job->needs.count; i++)
        hash = hash_text(hash, sweep->jobs.items[job->needs.items[i]].key);
    return kino_format(sweep->arena, "%016" PRIx64, hash);
}

/* A result that cannot be read, or whose run has been removed, is made again. */
static const cJSON *stored_result(const kino_sweep *sweep, const kino_job *job)
{
    const char *path = kino_in_sweep(sweep, kino_job_path(sweep, job, KINO_JOB_RESULT));
    kino_json stored;
    kino_error unread;
    if (!kino_is_folder(kino_in_sweep(sweep, kino_run_path(sweep, job))))
        return NULL;
    return kino_json_read(path, sweep->arena, &stored, &unread) && kino_json_find(stored.root, "metrics") ? stored.root
                                                                                                          : NULL;
}

void kino_update_job(const kino_sweep *sweep, kino_job *job)
{
    if (job->key && !job->result)
        job->result = stored_result(sweep, job);
    if (job->result)
        job->failure = NULL;
    for (size_t i = 0; !job->result && !job->failure && i < job->needs.count; i++)
        job->failure = sweep->jobs.items[job->needs.items[i]].failure;
}

void kino_key_jobs(kino_sweep *sweep)
{
    kino_progress_bar progress = kino_progress_start("checking data", 0, (long)sweep->jobs.count);
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        kino_job *job = &sweep->jobs.items[i];
        kino_error err;
        kino_update_job(sweep, job);
        if (job->kind == KINO_SCORES_FILE)
            kino_score_file(job);
        else if (!job->failure && !kino_fingerprint_inputs(sweep, job, &job->inputs, &err))
            job->failure = kino_format(sweep->arena, "%s", err.message);
        else if (!job->failure)
            job->key = key_of(sweep, job);
        kino_update_job(sweep, job);
        kino_progress_show(&progress, (long)i + 1, "");
    }
    kino_progress_clear();
}

const bool *kino_jobs_of_share(const kino_sweep *sweep, kino_share share)
{
    bool *taken = KINO_NEW(sweep->arena, bool, sweep->jobs.count);
    for (size_t i = sweep->jobs.count; i-- > 0;) {
        const kino_job *job = &sweep->jobs.items[i];
        taken[i] |= job->turn % KINO_MAX(share.shards, 1) == share.shard;
        for (size_t n = 0; taken[i] && n < job->needs.count; n++)
            taken[job->needs.items[n]] = true;
    }
    return taken;
}
