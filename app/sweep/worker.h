/* One job in a forked process, which has the sweep's features and may crash without harm to the others. */
#pragma once /* private to app/sweep */

#include "app/sweep/plan.h"

/* The job's `worker` stays 0 if another process has the job or has just finished it. The worker frees `inherited`,
 * whose handlers of signals are not for it. If that is NULL there is no fork: the job is done before this returns. */
bool kino_start_worker(kino_sweep *sweep, kino_job *job, kino_arena *inherited, kino_error *err);

/* Gives the job its result or its failure, from what its worker left and how that ended. */
void kino_end_worker(const kino_sweep *sweep, kino_job *job, int wait_status);

/* What a worker, here or elsewhere, has left in place of a result; or NULL. */
const char *kino_stored_failure(const kino_sweep *sweep, const kino_job *job);

/* work.c: trains or evaluates in this process, and writes the job's result. The caller holds its lock. */
bool kino_do_job(kino_sweep *sweep, const kino_job *job, kino_error *err);
