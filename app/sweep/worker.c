#include "app/sweep/worker.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/run.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *job_file(const kino_sweep *sweep, const kino_job *job, const char *file)
{
    return kino_in_sweep(sweep, kino_job_path(sweep, job, file));
}

/* The run's saved config may date from when the data lay elsewhere, so what may change is always given. */
static kino_strings overrides_of(const kino_setup *trained, const kino_setup *scored)
{
    kino_arena *arena = scored->arena;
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

static bool train_or_evaluate(const kino_sweep *sweep, const kino_job *job, kino_outcome *outcome, kino_error *err)
{
    kino_arena *arena = sweep->arena;
    const char *run = kino_in_sweep(sweep, kino_run_path(sweep, job));
    if (job->kind == KINO_EVALUATES)
        return kino_evaluate(run, overrides_of(sweep->jobs.items[job->needs.items[0]].setup, job->setup),
                             kino_format(arena, "%s/eval/%s", run, job->key), sweep->tasks, arena, outcome, err);
    for (size_t i = 0; i < job->needs.count; i++) {
        const char *stage = kino_in_sweep(sweep, kino_run_path(sweep, &sweep->jobs.items[job->needs.items[i]]));
        KINO_PUSH(arena, &job->setup->loop.init, kino_absolute_path(arena, stage));
    }
    return kino_train(job->setup, run, outcome, err);
}

static bool work(const kino_sweep *sweep, const kino_job *job, kino_error *err)
{
    const char *path = job_file(sweep, job, KINO_JOB_LOG);
    const int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (log < 0 || dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
        return kino_fail(err, "%s: cannot write: %s", path, strerror(errno));
    kino_note("%s", job->label);
    uint64_t inputs;
    if (!kino_fingerprint_inputs(sweep, job, &inputs, err))
        return false;
    if (inputs != job->inputs)
        return kino_fail(err, "its data has changed since the sweep began; run the command again");

    const double started = kino_now();
    kino_outcome outcome;
    if (!train_or_evaluate(sweep, job, &outcome, err))
        return false;
    cJSON *result = kino_json_new(sweep->arena);
    kino_outcome_to_json(&outcome, result);
    cJSON_AddNumberToObject(result, "seconds", kino_now() - started);
    return kino_json_write(job_file(sweep, job, KINO_JOB_RESULT), result, err);
}

/* It ends with _exit, since the open files, the buffers and MPI are its parent's. */
static _Noreturn void be_worker(const kino_sweep *sweep, const kino_job *job, kino_arena *inherited, pid_t parent)
{
    kino_arena_free(inherited);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (kino_interruption() || getppid() != parent)
        _exit(KINO_STATUS_SIGNAL + SIGTERM);
    kino_error err = {0}, unwritten;
    if (work(sweep, job, &err))
        _exit(0);
    kino_note("kino: %s", err.message);
    if (err.status < KINO_STATUS_SIGNAL)
        kino_write_text(job_file(sweep, job, KINO_JOB_FAILURE), err.message, &unwritten);
    _exit(err.status);
}

bool kino_start_worker(const kino_sweep *sweep, kino_job *job, kino_arena *inherited, pid_t *worker, kino_error *err)
{
    KINO_SCOPED_ARENA(lock); /* which the worker then holds alone */
    const char *folder = job_file(sweep, job, "");
    bool busy;
    *worker = 0;
    if (!kino_make_folder(folder, err) || !kino_take_lock(folder, &lock, &busy, err))
        return false;
    kino_update_job(sweep, job);
    if (busy || job->result)
        return true;
    unlink(job_file(sweep, job, KINO_JOB_RESULT));
    unlink(job_file(sweep, job, KINO_JOB_FAILURE));
    fflush(NULL);
    /* A child would wait for ever for the threads of its parent's team. */
    omp_pause_resource_all(omp_pause_soft);
    const pid_t parent = getpid();
    *worker = fork();
    if (!*worker)
        be_worker(sweep, job, inherited, parent);
    return *worker > 0 || kino_fail(err, "cannot start a process: %s", strerror(errno));
}

const char *kino_stored_failure(const kino_sweep *sweep, const kino_job *job)
{
    kino_bytes text;
    kino_error absent;
    return kino_read_text(job_file(sweep, job, KINO_JOB_FAILURE), sweep->arena, &text, &absent) ? text.data : NULL;
}

void kino_end_worker(const kino_sweep *sweep, kino_job *job, int wait_status)
{
    kino_update_job(sweep, job);
    if (job->result)
        return;
    job->failure = kino_stored_failure(sweep, job);
    if (job->failure || kino_interruption())
        return;
    const char *log = kino_job_path(sweep, job, KINO_JOB_LOG);
    const bool killed = WIFSIGNALED(wait_status);
    job->failure = killed
                       ? kino_format(sweep->arena, "it was killed (%s); see %s", strsignal(WTERMSIG(wait_status)), log)
                       : kino_format(sweep->arena, "it ended with status %d; see %s", WEXITSTATUS(wait_status), log);
    kino_error unwritten;
    kino_write_text(job_file(sweep, job, KINO_JOB_FAILURE), job->failure, &unwritten);
}
