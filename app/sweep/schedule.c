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
    const bool *taken; /* [jobs], as are the next two */
    pid_t *workers;
    double *retry_at;
    int running, room; /* in cores, or in jobs if their number is given */
    bool counts_jobs;
    long total;
    kino_arena *signals;
} schedule;

static int size_of(const schedule *s, size_t job)
{
    return s->counts_jobs ? 1 : s->sweep->jobs.items[job].setup->run.threads;
}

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

static bool is_ready(const schedule *s, size_t number)
{
    kino_job *job = &s->sweep->jobs.items[number];
    bool ready = true;
    for (size_t i = 0; i < job->needs.count; i++) {
        const kino_job *needed = &s->sweep->jobs.items[job->needs.items[i]];
        ready &= needed->result != NULL;
        job->failure = job->failure ? job->failure : needed->failure;
    }
    return ready && kino_now() >= s->retry_at[number];
}

static bool start_jobs(schedule *s, kino_error *err)
{
    for (size_t i = 0; i < s->sweep->jobs.count; i++) {
        if (!is_open(s, i) || s->workers[i] || !is_ready(s, i))
            continue;
        if (s->running && s->running + size_of(s, i) > s->room)
            break;
        if (!kino_start_worker(s->sweep, &s->sweep->jobs.items[i], s->signals, &s->workers[i], err))
            return false;
        s->running += s->workers[i] ? size_of(s, i) : 0;
        s->retry_at[i] = kino_now() + RETRY_SECONDS;
    }
    return true;
}

static void reap(schedule *s, int wait_flags)
{
    for (size_t i = 0; i < s->sweep->jobs.count; i++) {
        kino_job *job = &s->sweep->jobs.items[i];
        int status = 0;
        if (s->workers[i] <= 0 || !waitpid(s->workers[i], &status, wait_flags))
            continue;
        s->workers[i] = 0;
        s->running -= size_of(s, i);
        kino_end_worker(s->sweep, job, status);
        if (job->result || job->failure)
            kino_note("[%ld/%ld] %s %s%s%s", s->total - count_open(s), s->total,
                      job->failure               ? "FAILED"
                      : job->kind == KINO_TRAINS ? "trained"
                                                 : "scored",
                      job->label, job->failure ? ": " : "", job->failure ? job->failure : "");
    }
}

static void stop_workers(schedule *s)
{
    for (size_t i = 0; i < s->sweep->jobs.count; i++)
        if (s->workers[i] > 0)
            kill(s->workers[i], SIGTERM);
    reap(s, 0);
}

static void announce(const schedule *s)
{
    const kino_sweep *sweep = s->sweep;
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
    if (s->total && !s->counts_jobs && 2 * threads <= s->room)
        kino_note("these runs use %ld of %d cores; threads=N gives each run more", threads, s->room);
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
    schedule s = {sweep,
                  kino_jobs_of_share(sweep, share),
                  KINO_NEW(sweep->arena, pid_t, sweep->jobs.count),
                  KINO_NEW(sweep->arena, double, sweep->jobs.count),
                  .room = share.jobs ? share.jobs : kino_sweep_cores(),
                  .counts_jobs = share.jobs,
                  .signals = &signals};
    s.total = count_open(&s);
    announce(&s);
    kino_catch_interrupts(&signals);
    bool started = true;
    while (started && count_open(&s) && !kino_interruption()) {
        started = start_jobs(&s, err);
        usleep(POLL_MICROSECONDS);
        reap(&s, WNOHANG);
    }
    stop_workers(&s);
    const int signal = kino_interruption();
    if (signal)
        kino_set_error(err, KINO_STATUS_SIGNAL + signal,
                       "%s: stopped with %ld of %ld left (%s); the same command resumes", sweep->folder, count_open(&s),
                       s.total, strsignal(signal));
    return started && !signal;
}
