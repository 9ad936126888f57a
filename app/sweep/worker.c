/* Starts a job under its lock, in a process of its own, and learns how it ended. */
#include "app/sweep/worker.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"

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
    return kino_in_sweep(sweep, kino_job_path(sweep, job->key, file));
}

/* False, with the failure stored unless it was a signal. */
static bool do_job(kino_sweep *sweep, const kino_job *job, kino_error *err)
{
    if (kino_do_job(sweep, job, err))
        return true;
    if (err->status < KINO_STATUS_SIGNAL)
        kino_write_text(job_file(sweep, job, KINO_JOB_FAILURE), err->message, &(kino_error){0});
    return false;
}

/* It ends with _exit, since the open files and the buffers are its parent's. */
static _Noreturn void be_worker(kino_sweep *sweep, const kino_job *job, kino_arena *inherited, int log, pid_t parent)
{
    kino_arena_free(inherited);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (kino_interruption() || getppid() != parent)
        _exit(KINO_STATUS_SIGNAL + SIGTERM);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    kino_error err = {0};
    if (do_job(sweep, job, &err))
        _exit(0);
    kino_note("kino: %s", err.message);
    _exit(err.status);
}

static bool fork_worker(kino_sweep *sweep, kino_job *job, kino_arena *inherited, kino_error *err)
{
    const char *path = job_file(sweep, job, KINO_JOB_LOG);
    const int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (log < 0)
        return kino_fail(err, "%s: cannot write: %s", path, strerror(errno));
    fflush(NULL);
    /* A child would wait for ever for the threads of its parent's team. */
    omp_pause_resource_all(omp_pause_soft);
    const pid_t parent = getpid();
    job->worker = fork();
    if (!job->worker)
        be_worker(sweep, job, inherited, log, parent);
    const bool started = job->worker > 0 || kino_fail(err, "cannot start a process: %s", strerror(errno));
    close(log);
    return started;
}

bool kino_start_worker(kino_sweep *sweep, kino_job *job, kino_arena *inherited, kino_error *err)
{
    KINO_SCOPED_ARENA(lock); /* which the worker then holds alone */
    const char *folder = job_file(sweep, job, "");
    bool busy;
    if (!kino_make_folder(folder, err) || !kino_take_lock(folder, &lock, &busy, err))
        return false;
    kino_update_job(sweep, job);
    if (busy || job->result || job->failure)
        return true;
    unlink(job_file(sweep, job, KINO_JOB_RESULT));
    unlink(job_file(sweep, job, KINO_JOB_FAILURE));
    sweep->has_worked = true;
    if (inherited)
        return fork_worker(sweep, job, inherited, err);
    if (!do_job(sweep, job, err))
        job->failure = err->status < KINO_STATUS_SIGNAL ? kino_format(sweep->arena, "%s", err->message) : NULL;
    kino_update_job(sweep, job);
    return job->result || job->failure;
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
    const char *log = kino_job_path(sweep, job->key, KINO_JOB_LOG);
    const bool killed = WIFSIGNALED(wait_status);
    job->failure = killed
                       ? kino_format(sweep->arena, "it was killed (%s); see %s", strsignal(WTERMSIG(wait_status)), log)
                       : kino_format(sweep->arena, "it ended with status %d; see %s", WEXITSTATUS(wait_status), log);
    kino_error unwritten;
    kino_write_text(job_file(sweep, job, KINO_JOB_FAILURE), job->failure, &unwritten);
}
