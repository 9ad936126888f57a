/* A run's options, resolved: the defaults, then the `base:` files, the config itself and the overrides. */
#pragma once

#include "data/augment.h"
#include "data/features/recipe.h"
#include "data/features/scale.h"
#include "kino/run.h"
#include "models/auto.h"
#include "train/profile.h"

/* The options that every task has. */
typedef struct {
    const char *task, *network, *recipe, *weights;
    int seed, threads;
    unsigned device, precision;
    enum { KINO_PROTOCOL_SOUND, KINO_PROTOCOL_PUBLISHED } protocol;
    bool debug;
} kino_run_config;

typedef struct {
    int epochs, steps_per_epoch, max_steps, log_every, validate_every, patience;
    enum { KINO_KEEP_LAST, KINO_KEEP_HELD_OUT, KINO_KEEP_TEST } keep;
    double epoch_share, save_minutes, divergence;
    kino_strings init;
} kino_loop_config;

typedef struct {
    enum { KINO_SCORE_TEST, KINO_SCORE_HELD_OUT } split;
    const char *criterion;
    int batch;
    enum { KINO_STUDENT_PREDICTS, KINO_TEACHER_PREDICTS } network;
} kino_eval_config;

typedef struct {
    int batch, unlabelled_batch;
    enum { KINO_EPOCH_OVER_ALL, KINO_EPOCH_OVER_LABELLED } epoch_over;
    bool use_unlabelled, self_training;
} kino_sampling_config;

typedef struct {
    kino_standardizing standardize;
    double video_mean;
} kino_scaling_config;

/* A split's labels, and those that no output of the model can match. */
typedef struct {
    long labels, too_short, too_long;
    const char *instance; /* the first of the latter, for a message; or NULL */
} kino_reach;

/* kino_pseudo_options describes each field. */
typedef struct {
    int rounds, teacher_epochs, refresh;
    bool fresh_student;
    enum { KINO_KEEP_BY_CLASS, KINO_KEEP_BY_SHARE, KINO_KEEP_BY_THRESHOLD } filter;
    double share, threshold, context;
} kino_pseudo_config;

typedef struct {
    double reconstruction, order, mask_rate; /* the first two are weights */
} kino_pretext_config;

/* What a run keeps of its data, which may be closed by the time that this is read. */
typedef struct {
    long steps_per_epoch;
    uint64_t fingerprint;  /* of the data, wherever it lies */
    kino_strings labelled; /* the ids of the videos whose labels train */
    long classes_without_labels;
    long copies_across_splits; /* as in the roster */
    bool lacks_test;           /* the data has no test videos, so the held-out ones are scored */
    long skipped;              /* training videos that are left out on purpose */
    bool generated;            /* the data is synthetic, which every figure must say */
    int longest_seen;          /* as in kino_dataset */
    kino_strings classes;      /* by their numbers, if the model classifies */
    kino_reach reach[KINO_ROLE_COUNT];
    long unused;        /* labelled videos that have no example */
    kino_strings notes; /* for the result, on what the scored videos share with earlier runs */
} kino_data_info;

typedef enum { KINO_TRAINER_OPTION, KINO_TASK_OPTION, KINO_MODEL_OPTION } kino_option_owner;

typedef struct {
    const char *key;
    const kino_option *option;
    void *config;                /* the struct that holds its field */
    const char *preset;          /* the default that the task or the model gives it; or NULL for the option's own */
    const char *origin;          /* of its value, such as "config.yaml: line 3"; NULL unless a file gave it */
    kino_auto_option *automatic; /* if it was given as `auto` */
    kino_option_owner owner;
} kino_bound_option;

/* Where a file comes from. In a config's `sources`, the path is a pattern. */
typedef struct {
    const char *path, *text;
} kino_file_source;

typedef KINO_LIST(kino_file_source) kino_file_sources;

struct kino_setup {
    kino_arena *arena;
    const kino_task *task;
    const kino_model *model; /* NULL for a built-in run that has none */

    kino_run_config run;
    kino_loop_config loop;
    kino_optimizer_config optimizer;
    kino_sampling_config sampling;
    kino_augment_config augment;
    kino_pseudo_config pseudo;
    kino_pretext_config pretext;
    kino_eval_config eval;
    kino_scaling_config scaling;
    void *self;                 /* the task's */
    kino_data_config *data;     /* inside that; NULL if the task reads no dataset */
    kino_model_context context; /* the model's */
    void *variant;              /* the options of a derived task */

    KINO_LIST(kino_bound_option) options; /* all of the above */
    bool *given;                          /* for each: by a config or an override, not by the defaults */
    kino_auto_options automatic;          /* those that were given as `auto` */
    kino_file_sources sources;            /* of its config, after those of the config's bases */

    kino_dataset dataset;         /* while the data is open */
    struct kino_batches *batches; /* and while it is open for training */
    kino_data_info info;
    kino_recipes recipes;     /* of its data, once that is open; or of its trained weights */
    kino_feature_scale scale; /* likewise */
    bool has_begun;           /* its folder holds a checkpoint, whose data may have passed laxer checks than today's */
    bool began_in_fp32;       /* on a CPU, so precision=auto keeps to that */
    bool together;            /* every rank trains this one run, and rank 0 alone gets its outcome */
    kino_profile *profile;    /* to which the run adds its times, or NULL */
};

static inline kino_role kino_scored_split(const kino_setup *setup)
{
    return setup->eval.split == KINO_SCORE_TEST && !setup->info.lacks_test ? KINO_TEST : KINO_HELD_OUT;
}

/* A task's defaults under the overrides, with no config. */
kino_setup *kino_default_setup(const kino_task *task, kino_strings overrides, kino_arena *arena, kino_error *err);

/* A new setup with this one's values under more overrides. */
kino_setup *kino_derive_setup(const kino_setup *setup, kino_strings overrides, kino_error *err);

/* A config with every option, which loads to the same setup. */
const char *kino_setup_yaml(const kino_setup *setup);

/* Sets the threads, and opens the device. */
const kino_device *kino_open_machine(const kino_setup *setup, kino_error *err);

/* The first option that the weights depend on and that differs, as a message; or NULL. */
const char *kino_change_of_model(const kino_setup *old, const kino_setup *now);

/* NULL if the setup has no such key. */
const kino_bound_option *kino_find_option(const kino_setup *setup, const char *key);

static inline bool kino_is_unsettled(const kino_bound_option *bound)
{
    return bound->automatic && !bound->automatic->reason;
}

/* An option's value, or a list's values, as they are typed. It is `auto` until it is settled. */
kino_strings kino_option_values(const kino_bound_option *bound, kino_arena *arena);
/* An option's value as it stands in that config. */
const char *kino_show_option(const kino_bound_option *bound, kino_arena *arena);
