/* The processes of one `mpirun` or `srun`. A process that has joined no others is rank 0 of 1, and everything here
 * works for it too, without MPI.
 *
 * The ranks make the same exchanges in the same order, from the thread that joined. One that fails just returns, up to
 * kino_ranks_conclude: the exchange that the others come to next, and every later one, then fails with its error. */
#pragma once

#include "base/files.h"

/* Loads MPI, if the process was started as one of several, until the arena is freed. Call it before counting cores. */
bool kino_join_ranks(kino_arena *arena, kino_error *err);
/* The same for a process that will fork: MPI is started in a child, so exchanges are slower. */
bool kino_join_ranks_to_fork(kino_arena *arena, kino_error *err);
/* For a command that ranks do not share. If a launcher has started several with this very command line, all but rank 0
 * are `spare`. Processes with arguments of their own are not, nor are those that a script runs. */
bool kino_find_spare_ranks(int argc, char **argv, kino_arena *arena, bool *spare, kino_error *err);
/* The last exchange, which kino_main makes: whether all have succeeded. If not, `err` is the first failure. */
bool kino_ranks_conclude(bool succeeded, kino_error *err);

int kino_own_rank(void);
int kino_rank_count(void);
/* How many ranks run on this machine, and how many of those may use a core that this one may. Both count this one. */
int kino_ranks_on_machine(void);
int kino_ranks_on_cores(void);
/* How many of the ranks on this machine come before this one. */
int kino_place_on_machine(void);

/* Waits for all, as every exchange does, without keeping a core busy. */
bool kino_ranks_barrier(kino_error *err);
/* Replaces the values by their sums over the ranks. */
bool kino_ranks_sum(float *values, size_t count, kino_error *err);
/* Replaces a number that is not negative by the largest of any rank. */
bool kino_ranks_largest(int *number, kino_error *err);
/* Gives every rank the bytes of rank 0. */
bool kino_ranks_broadcast(void *bytes, size_t size, kino_error *err);
/* Gives every rank the bytes of each, which may differ in size: [kino_rank_count()], or NULL. */
const kino_bytes *kino_ranks_gather(const void *bytes, size_t size, kino_arena *arena, kino_error *err);
