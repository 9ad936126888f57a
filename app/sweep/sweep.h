/* Every row of a table with every seed. A run is stored under a key of its options, its data and the code, so that
 * rows share what they can, a sweep resumes and extends, and nothing stale passes for new. See docs/sweeps.md. */
#pragma once

#include "app/sweep/table.h"
#include "kino/task.h"

typedef struct kino_sweep kino_sweep;

typedef struct {
    const char *table, *folder;
    kino_strings overrides;
    const kino_task *const *tasks;
    bool keep_runs; /* take over the runs of another build, or of files that changed in nothing that trains */
} kino_sweep_request;

/* Reads the table, checks every row's options, and opens the data; it writes nothing. Bad data fails only the runs that
 * use it. Features stay loaded until the arena is freed. */
kino_sweep *kino_plan_sweep(kino_sweep_request request, kino_arena *arena, kino_error *err);

/* This process's part of a sweep. Zeroed, it is all of it, on every core. */
typedef struct {
    int shard, shards;
    int jobs;        /* runs side by side */
    bool in_process; /* one run after another and without a fork, for a host that could not survive one */
} kino_share;

/* Lists the runs with their times, from a few real steps of each, as text or as JSON. Fails if any run would. */
bool kino_rehearse_sweep(kino_sweep *sweep, kino_share share, bool json, FILE *out, kino_error *err);

/* Does the share's runs, each in a process of its own. A failed run is no failure here; an interruption is. */
bool kino_run_sweep(kino_sweep *sweep, kino_share share, kino_error *err);

/* Makes the table of whatever has finished, here or elsewhere, and writes its files and the report. If it is incomplete
 * and lacks figures that the folder's table has, that one stays, and this one is `set_aside` under other names. */
const kino_sweep_table *kino_tabulate_sweep(kino_sweep *sweep, kino_error *err);

/* After that: whether every run of the share has its result, and each column was found. */
bool kino_check_sweep(const kino_sweep *sweep, kino_share share, kino_error *err);
