/* A sweep as jobs, each after those that it needs. In its folder:
 *
 *     runs/KEY            a run, and under eval/KEY the predictions of its further evaluations
 *     jobs/KEY            a job's lock, log and record, and its result or its failure
 *     jobs/stamps.json    the keys of the jobs, for as long as no file of their data is touched */
#pragma once /* private to app/sweep */

#include "app/sweep/design.h"
#include "app/sweep/sweep.h"
#include "app/sweep/trials.h"
#include "kino/score.h"
#include "train/survey.h"

#include <sys/types.h>

#define KINO_JOB_LOG "log.txt"
#define KINO_JOB_RECORD "job.json"
#define KINO_JOB_RESULT "result.json"
#define KINO_JOB_FAILURE "failure.txt"

/* A stored run that has a job's options, but another key. */
typedef struct {
    const char *key;     /* NULL if there is none */
    bool other_build;    /* one reason for that, as are the next two */
    bool other_data;     /* to train on, so that it cannot be kept */
    const char *changed; /* a file that the options name; or NULL */
    bool as_good_as_new; /* its weights are those that training again would give */
    bool is_kept;        /* the job goes on from it */
} kino_former_run;

typedef struct {
    enum { KINO_TRAINS, KINO_EVALUATES, KINO_SCORES_FILE } kind;
    const char *label;
    const char *family;    /* the label without the seed */
    kino_setup *setup;     /* of the first two kinds */
    kino_scoring *scoring; /* of the last */
    kino_ints needs;       /* its stages, or the run that it evaluates */
    kino_ints turns;       /* its places in the round-robin over shards; a stage has none, and goes with its runs */
    bool is_trial;         /* nothing but the choice of a setting depends on it */
    bool is_anyones;       /* of a tuned row, whose jobs are not known in advance: the first free shard does it */

    const char *key;     /* NULL if it could not be planned, and for a prediction file */
    const char *stamp;   /* or NULL */
    const cJSON *origin; /* what the key is the hash of; NULL if the stamp has given the key */
    kino_former_run former;
    const cJSON *result;
    const char *failure;

    pid_t worker;    /* while it runs */
    double retry_at; /* while another process has it */
} kino_job;

/* One value of each of a row's cells on one benchmark: the mean over some jobs. */
typedef struct {
    size_t row;
    const char *benchmark;
    const char *reference; /* or "" */
    double seed;           /* NaN for a prediction file */
    kino_ints jobs;
    bool is_tuned;
} kino_seed_sample;

/* One row on one benchmark, with one seed and fold. */
typedef struct {
    const kino_row_design *row;
    const kino_scope *benchmark;
    const char *family, *seed;
    kino_config_entries fold, tuned; /* these come after all of the row's settings */
    bool is_trial;
} kino_wanted_run;

/* A trial in one round. */
typedef struct {
    int trial, job;
} kino_attempt;
typedef KINO_LIST(kino_attempt) kino_round;

/* The choice of one row's setting on one benchmark. Each of the table's `folds` has its own, since the videos that one
 * fold holds out are another's test videos. */
typedef struct {
    kino_wanted_run run;     /* with the first seed, which the trials take */
    const kino_setup *setup; /* of that run, untuned */
    kino_seed_sample blank;
    kino_strings seeds;
    size_t fold, folds; /* the folds' tunings follow each other */
    kino_trial_plan plan;
    KINO_LIST(kino_round) rounds; /* that have been planned */
    int chosen;                   /* a trial; or -1, until which the row has no samples */
    const char *failure;
} kino_tuning;

/* Hashes that have been worked out, by name. */
typedef struct {
    kino_names names;
    KINO_LIST(uint64_t) hashes;
} kino_digests;

struct kino_sweep {
    kino_arena *arena;
    const char *folder;
    const kino_task *const *tasks;
    bool keep_runs;
    kino_design design;
    KINO_LIST(kino_job) jobs;
    kino_names identities; /* of the jobs */
    size_t keyed;          /* the jobs that have had their turn to get a key */
    int turns;
    KINO_LIST(kino_seed_sample) samples;
    KINO_LIST(kino_tuning) tunings;

    kino_digests contents, stamps;     /* of files, and of whole folders */
    struct kino_stamped_keys *stamped; /* both are read from the folder when first needed */
    struct kino_stored_runs *stored;
    bool has_worked, tabulated;
    const char *missing_metric; /* a message, once the table is made */
};

/* From the sweep's folder. `file` may be "". */
const char *kino_job_path(const kino_sweep *sweep, const char *key, const char *file);
const char *kino_run_path(const kino_sweep *sweep, const kino_job *job);
const char *kino_in_sweep(const kino_sweep *sweep, const char *path);
/* One of a job's JSON files; or NULL. */
const cJSON *kino_job_json(const kino_sweep *sweep, const char *key, const char *file);

/* Appends the job that has the run's figures: its training, or an evaluation after that. */
bool kino_add_run(kino_sweep *sweep, const kino_wanted_run *run, kino_ints *jobs, kino_error *err);
/* Adds a sample, like `blank`, for each of the seeds. Its jobs are those of `folds` [count]. */
bool kino_add_seeds(kino_sweep *sweep, const kino_wanted_run *folds, size_t count, kino_strings seeds,
                    kino_seed_sample blank, kino_error *err);
/* The setup that the run is scored with; or, given that, the one that it is trained with. */
kino_setup *kino_setup_of_run(const kino_sweep *sweep, const kino_wanted_run *run, const kino_setup *scored,
                              kino_error *err);

/* tuning.c */

/* Plans the first round. */
bool kino_start_tuning(kino_sweep *sweep, kino_tuning tuning, kino_error *err);
/* Plans and keys whatever the results so far decide: further rounds, and the chosen settings' runs. True if any did. */
bool kino_advance_tunings(kino_sweep *sweep);
/* Before trials run: that their rows' test data is sound, and has none of the videos that choose the setting. */
bool kino_check_tuned_data(const kino_sweep *sweep, kino_error *err);
/* A trial that diverges has lost, and is no failure of the sweep. */
bool kino_is_lost_trial(const kino_job *job);
/* Gives the table's rows their trials, and marks those that still lack a setting. */
void kino_tabulate_tunings(kino_sweep *sweep);
/* An estimate of the training, on one core, that is yet to be planned, from the surveys [jobs] of what is. */
double kino_seconds_after_round(const kino_sweep *sweep, const kino_survey *surveys);

/* inputs.c */

/* The setup's data.root, or NULL if its task has none. */
const char *kino_data_root(const kino_setup *setup, kino_arena *arena);
/* The values of its options that may name files. Those of train.init are not among them. */
kino_strings kino_named_files(const kino_setup *setup, kino_arena *arena);
/* Opens the job's data, and adds the fingerprints of that and of the named files to its origin. */
bool kino_fingerprint_inputs(kino_sweep *sweep, const kino_job *job, kino_survey *survey, cJSON *origin,
                             kino_error *err);

/* stamps.c */

/* Gives the job its stamp, and returns the key that it last had under that stamp; or NULL. */
const char *kino_stamp_job(kino_sweep *sweep, kino_job *job);
bool kino_save_stamps(const kino_sweep *sweep, kino_error *err);

/* keys.c */

/* Whether a run's figures depend on the option. */
bool kino_changes_result(const kino_bound_option *bound);
/* All that the job's figures depend on: {code, data, files: {name: hash}, options: {key: value}, needs: [key]}. */
const cJSON *kino_origin_of(kino_sweep *sweep, const kino_job *job, kino_survey *survey, kino_error *err);
const char *kino_key_of(const kino_sweep *sweep, const kino_job *job, const cJSON *origin);
/* Gives each new job its key, or its failure. */
void kino_key_jobs(kino_sweep *sweep);
/* Takes the job's result from the folder, if it is there; or fails it, if one that it needs has failed. */
void kino_update_job(const kino_sweep *sweep, kino_job *job);
/* Which jobs [count] a shard does: every so many runs, their evaluations, and the stages that they need. */
const bool *kino_jobs_of_share(const kino_sweep *sweep, kino_share share);

/* former.c */

kino_former_run kino_find_former_run(kino_sweep *sweep, const kino_job *job);
/* Says why those of the `taken` jobs that the folder has run before must run again. */
void kino_explain_new_keys(kino_sweep *sweep, const bool *taken);

/* schedule.c: the cores that are this process's to fill. */

int kino_sweep_cores(void);

/* predictions.c */

kino_scoring *kino_scoring_of(const kino_design *design, const kino_config_entries *settings, const char *file,
                              kino_error *err);
void kino_score_file(kino_job *job);

/* comparisons.c: fills in the row's baseline, and its x from its settings or from `setup`, which may be NULL. */

bool kino_place_row(kino_design *design, size_t row, const kino_config_entries *settings, const kino_setup *setup,
                    kino_error *err);

/* tabulate.c */

/* A column's figure in a result, or that of one of its baselines if `reference` is not "". NaN if there is none. */
double kino_figure_of(const cJSON *result, const char *reference, const char *metric);
/* Fills the design's table from the jobs' results, and finds its missing metric. */
void kino_fill_table(kino_sweep *sweep);
