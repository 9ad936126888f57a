/* Threads meet after every kernel, so one that waits for a core stalls them all, and they spin on the cores that it
 * needs: two small runs on the same cores would each take ten times as long. A team whose threads are kept waiting
 * therefore shrinks, and tries again later. Work is still cut for kino_threads(), so no result changes. */
#pragma once

#include <stdbool.h>

/* Runs a job whose parallel regions get only so many threads as have found a core lately. */
void kino_run_uncrowded(void (*job)(void *), void *context);
/* A long job returns when this says so, and its caller goes on with another. */
bool kino_crowding_is_due(void);

/* For a caller whose own threads take the cores in short bursts, as a decoder's do: its team then keeps its size. */
void kino_expect_company(bool expected);

/* The policy. Zeroed, it allows every thread. */
typedef struct {
    int halvings;
    double patience, retry_at; /* in seconds */
} kino_crowding;

/* `waited` is the greatest share of the time that a thread has lately waited for a core. */
void kino_review_crowding(kino_crowding *state, int threads, double waited, double now);
int kino_uncrowded_threads(const kino_crowding *state, int threads);
