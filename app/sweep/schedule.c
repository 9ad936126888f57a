/* Keeps the cores busy with the jobs of one share. Processes that share a folder meet only at the jobs' locks. */
#include "app/sweep/worker.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "kino/base.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 10000 };
static const double RETRY_SECONDS = 0.5; /* for a job that another process has */

typedef struct {
    kino_sweep *sweep;
    kino_share share;
    const bool *taken;     /* [jobs] */
    int running, capacity; /* in cores, or in jobs if their number is given */
    long total;
    kino_arena *signals;
} schedule;

static int size_of(const schedule *s, const kino_job *job) { return s->share.jobs ? 1 : job->setup->run.threads; }

static bool is_open(const schedule *s, size_t job)
{
    return s->taken[job] && !s->sweep->jobs.items[job].result && !s->sweep->jobs.items[job].failure;
}

static long count_open(const schedule *s)
{
    long count = 0;
    for (size_t i = 0; i < s->sweep->jobs.count; i++)
        count += is_open(s, i);
    return count;
}

static bool is_ready(const schedule *s, kino_job *job)
{
    bool ready = true;
    for (size_t i = 0; i < job->needs.count; i++) {
        const kino_job *needed = &s->sweep->jobs.items[job->needs.items[i]];
        ready &= needed->result != NULL;
        job->failure = job->failure ? job->failure : needed->failure;
    }
    return ready && kino_now() >= job->retry_at;
}

static void tell_of_end(const schedule *s, const kino_job *job)
{
    const char *verb = job->kind == KINO_TRAINS ? "trained" : "scored";
    if (kino_is_lost_trial(job))
        kino_note("[%ld/%ld] diverged: %s", s->total - count_open(s), s->total, job->label);
    else if (job->failure)
        kino_note("[%ld/%ld] FAILED %s: %s", s->total - count_open(s), s->total, job->label, job->failure);
    else if (job->result)
        kino_note("[%ld/%ld] %s %s", s->total - count_open(s), s->total, verb, job->label);
}

static bool start_jobs(schedule *s, kino_error *err)
{
    for (size_t i = 0; i < s->sweep->jobs.count && !kino_interruption(); i++) {
        kino_job *job = &s->sweep->jobs.items[i];
        if (!is_open(s, i) || job->worker || !is_ready(s, job))
            continue;
        if (s->running && s->running + size_of(s, job) > s->capacity)
            break;
        if (!kino_start_worker(s->sweep, job, s->share.in_process ? NULL : s->signals, err))
            return false;
        if (s->share.in_process)
            tell_of_end(s, job);
        s->running += job->worker ? size_of(s, job) : 0;
        job->retry_at = kino_now() + RETRY_SECONDS;
    }
    return true;
}

static void reap(schedule *s, int wait_flags)
{
    for (kino_job *job = s->sweep->jobs.items; job < s->sweep->jobs.items + s->sweep->jobs.count; job++) {
        int status = 0;
        if (job->worker <= 0 || !waitpid(job->worker, &status, wait_flags))
            continue;
        job->worker = 0;
        s->running -= size_of(s, job);
        kino_end_worker(s->sweep, job, status);
        tell_of_end(s, job);
    }
}

/* The end of a round of trials brings new jobs. */
static void take_new_jobs(schedule *s)
{
    const long before = count_open(s);
    if (!kino_advance_tunings(s->sweep))
        return;
    s->taken = kino_jobs_of_share(s->sweep, s->share);
    s->total += count_open(s) - before;
}

static void stop_workers(schedule *s)
{
    for (size_t i = 0; i < s->sweep->jobs.count; i++)
        if (s->sweep->jobs.items[i].worker > 0)
            kill(s->sweep->jobs.items[i].worker, SIGTERM);
    reap(s, 0);
}

static void announce(const schedule *s)
{
    kino_sweep *sweep = s->sweep;
    kino_names keys = {0};
    long finished = 0, others = 0, threads = 0;
    for (size_t i = 0; i < sweep->jobs.count; i++) {
        const kino_job *job = &sweep->jobs.items[i];
        finished += s->taken[i] && job->key && job->result;
        threads += is_open(s, i) ? job->setup->run.threads : 0;
        kino_names_add(sweep->arena, &keys, job->key ? job->key : "");
    }
    kino_strings stored = {0};
    kino_error none;
    kino_list_folder(kino_in_sweep(sweep, "runs"), sweep->arena, &stored, &none);
    for (size_t i = 0; i < stored.count; i++)
        others += kino_names_find(&keys, stored.items[i]) < 0;
    kino_note("%ld to run, %ld finished before; logs are in %s", s->total, finished, kino_in_sweep(sweep, "jobs"));
    kino_explain_new_keys(sweep, s->taken);
    if (s->total && !s->share.jobs && !s->share.in_process && 2 * threads <= s->capacity)
        kino_note("these runs use %ld of %d cores; threads=N gives each run more", threads, s->capacity);
    if (others)
        kino_note("runs of other options, data or code, which are kept but not used: %ld", others);
}

int kino_sweep_cores(void)
{
    kino_set_threads(0);
    return kino_threads();
}

bool kino_run_sweep(kino_sweep *sweep, kino_share share, kino_error *err)
{
    KINO_SCOPED_ARENA(signals);
    schedule s = {sweep, share, kino_jobs_of_share(sweep, share),
                  .capacity = share.jobs ? share.jobs : kino_sweep_cores(), .signals = &signals};
    s.total = count_open(&s);
    announce(&s);
    kino_catch_interrupts(&signals);
    if (share.in_process) /* where each training catches them itself */
        kino_arena_free(&signals);
    bool started = true;
    while (started && count_open(&s) && !kino_interruption()) {
        started = start_jobs(&s, err);
        usleep(POLL_MICROSECONDS);
        reap(&s, WNOHANG);
        take_new_jobs(&s);
    }
    stop_workers(&s);
    const int signal = kino_interruption();
    if (signal)
        kino_set_error(err, KINO_STATUS_SIGNAL + signal,
                       "%s: stopped with %ld of %ld left (%s); the same command resumes", sweep->folder, count_open(&s),
                       s.total, strsignal(signal));
    return started && !signal;
}
