/* Measures how long the team's threads wait for a core, and halves the team while they wait too long. */
#include "base/crowding.h"

#include "base/progress.h"
#include "kino/base.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Three busy threads on two cores wait a third of the time. */
static const double CROWDED = 0.25;
/* In seconds. A try that fails costs about one review's time. */
static const double REVIEW_EVERY = 0.1, FIRST_PATIENCE = 0.4, LONGEST_PATIENCE = 3.2;

static _Thread_local kino_crowding crowding;
static _Thread_local double reviewed_at;
static _Thread_local bool in_company;

int kino_uncrowded_threads(const kino_crowding *state, int threads) { return ((threads - 1) >> state->halvings) + 1; }

void kino_review_crowding(kino_crowding *state, int threads, double waited, double now)
{
    if (waited > CROWDED && kino_uncrowded_threads(state, threads) > 1) {
        const bool try_failed = state->patience && now < state->retry_at + LONGEST_PATIENCE;
        state->halvings++;
        state->patience = try_failed ? fmin(2 * state->patience, LONGEST_PATIENCE) : FIRST_PATIENCE;
        state->retry_at = now + state->patience;
    } else if (waited <= CROWDED && state->halvings && now >= state->retry_at) {
        state->halvings--;
    }
}

/* Since this thread last asked. Linux's second figure is the nanoseconds spent ready to run; 0 where it keeps none. */
static double seconds_waited(void)
{
    static _Thread_local double before;
    char line[96] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    const double total = second ? 1e-9 * strtod(second, NULL) : before, since = total - before;
    before = total;
    return since;
}

void kino_expect_company(bool expected) { in_company = expected; }

bool kino_crowding_is_due(void)
{
    return !in_company && kino_threads() > 1 && kino_now() >= reviewed_at + REVIEW_EVERY;
}

static void run_and_review(void (*job)(void *), void *context)
{
    job(context);
    if (!kino_crowding_is_due())
        return;
    double longest = 0;
#pragma omp parallel num_threads(kino_threads()) reduction(max : longest)
    longest = seconds_waited();
    const double now = kino_now();
    kino_review_crowding(&crowding, kino_threads(), longest / (now - reviewed_at), now);
    reviewed_at = now;
}

void kino_run_uncrowded(void (*job)(void *), void *context)
{
    const int most = kino_uncrowded_threads(&crowding, kino_threads());
    if (most >= KINO_MIN(kino_threads(), omp_get_thread_limit()) || omp_get_level()) {
        run_and_review(job, context);
        return;
    }
#pragma omp teams num_teams(1) thread_limit(most)
    run_and_review(job, context);
}
