/* A sweep as jobs, each after those that it needs. In its folder:
 *
 *     runs/KEY            a run, and under eval/KEY the predictions of its further evaluations
 *     jobs/KEY            a job's lock and log, and its result or its failure */
#pragma once /* private to app/sweep */

#include "app/sweep/design.h"
#include "app/sweep/sweep.h"
#include "kino/score.h"

#define KINO_JOB_LOG "log.txt"
#define KINO_JOB_RESULT "result.json"
#define KINO_JOB_FAILURE "failure.txt"

typedef struct {
    enum { KINO_TRAINS, KINO_EVALUATES, KINO_SCORES_FILE } kind;
    const char *label;
    const char *family;    /* the label without the seed */
    kino_setup *setup;     /* of the first two kinds */
    kino_scoring *scoring; /* of the last */
    kino_ints needs;       /* its stages, or the run that it evaluates */
    int turn;              /* decides its shard; a stage has that of the first run that needs it */

    uint64_t inputs; /* the fingerprint of the files that it reads */
    const char *key; /* NULL if it could not be planned, and for a prediction file */
    const cJSON *result;
    const char *failure;
} kino_job;

/* One value of each of a row's cells on one benchmark: the mean over some jobs. */
typedef struct {
    size_t row;
    const char *benchmark;
    const char *reference; /* or "" */
    double seed;           /* NaN for a prediction file */
    kino_ints jobs;
} kino_seed_sample;

/* The files that have been hashed. */
typedef struct {
    kino_names versions; /* a path with its size and time */
    KINO_LIST(uint64_t) hashes;
} kino_digests;

struct kino_sweep {
    kino_arena *arena;
    const char *folder;
    const kino_task *const *tasks;
    kino_design design;
    KINO_LIST(kino_job) jobs;
    kino_names identities; /* of the jobs */
    int turns;
    kino_digests *digests;
    KINO_LIST(kino_seed_sample) samples;
    bool tabulated;
    const char *missing_metric; /* a message, once the table is made */
};

/* From the sweep's folder. `file` may be "". */
const char *kino_job_path(const kino_sweep *sweep, const kino_job *job, const char *file);
const char *kino_run_path(const kino_sweep *sweep, const kino_job *job);
const char *kino_in_sweep(const kino_sweep *sweep, const char *path);

/* inputs.c */

bool kino_fingerprint_inputs(const kino_sweep *sweep, const kino_job *job, uint64_t *fingerprint, kino_error *err);

/* keys.c */

/* Gives each job its key, or its failure. */
void kino_key_jobs(kino_sweep *sweep);
/* Takes the job's result from the folder, if it is there; or fails it, if one that it needs has failed. */
void kino_update_job(const kino_sweep *sweep, kino_job *job);
/* Which jobs [count] a shard does: every so many runs, their evaluations, and the stages that they need. */
const bool *kino_jobs_of_share(const kino_sweep *sweep, kino_share share);

/* schedule.c: the cores that are this process's to fill. */

int kino_sweep_cores(void);

/* predictions.c */

kino_scoring *kino_scoring_of(const kino_design *design, const kino_config_entries *settings, const char *file,
                              kino_error *err);
void kino_score_file(kino_job *job);

/* comparisons.c: fills in the row's baseline, and its x from its settings or from `setup`, which may be NULL. */

bool kino_place_row(kino_design *design, size_t row, const kino_config_entries *settings, const kino_setup *setup,
                    kino_error *err);
/* The column that x names, or -1. */
int kino_column_of_x(const kino_sweep_table *table);
