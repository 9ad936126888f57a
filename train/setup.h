/* A run's options, resolved: the defaults, then the `base:` files, the config itself and the overrides. */
#pragma once

#include "train/profile.h"
#include "train/task.h"

/* The options that every task has. */
typedef struct {
    const char *task, *recipe, *weights;
    int seed, threads;
    unsigned device, precision;
    enum { KINO_PROTOCOL_SOUND, KINO_PROTOCOL_PUBLISHED } protocol;
    bool debug;
} kino_run_config;

typedef struct {
    int epochs, steps_per_epoch, max_steps, log_every, validate_every;
    enum { KINO_KEEP_LAST, KINO_KEEP_HELD_OUT, KINO_KEEP_TEST } keep;
    double save_minutes, divergence;
    kino_strings init;
} kino_loop_config;

typedef struct {
    kino_split split;
} kino_eval_config;

typedef struct {
    const char *key;
    const kino_option *option;
    void *config; /* the struct that holds its field */
} kino_bound_option;

typedef struct {
    kino_arena *arena;
    const kino_task *task;
    void *self; /* the task's */
    kino_run_config run;
    kino_loop_config loop;
    kino_optimizer_config optimizer;
    kino_eval_config eval;
    KINO_LIST(kino_bound_option) options; /* all of the above */
    bool *given;                          /* for each: by a config or an override, not by the defaults */
    kino_recipes recipes;                 /* of its data, once that is open; or of its trained weights */
    bool together;                        /* every rank trains this one run, and rank 0 alone gets its outcome */
    kino_profile *profile;                /* to which the run adds its times, or NULL */
} kino_setup;

/* An override is "key=value". `tasks` ends with NULL. */
kino_setup *kino_load_setup(const char *path, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                            kino_error *err);

/* A task's defaults under the overrides, with no config. */
kino_setup *kino_default_setup(const kino_task *task, kino_strings overrides, kino_arena *arena, kino_error *err);

/* A new setup with this one's values under more overrides. */
kino_setup *kino_derive_setup(const kino_setup *setup, kino_strings overrides, kino_error *err);

/* The task that a config names, or NULL. */
const kino_task *kino_task_of_config(const char *path, const kino_task *const *tasks, kino_arena *arena,
                                     kino_error *err);

/* A config with every option, which loads to the same setup. */
const char *kino_setup_yaml(const kino_setup *setup);

/* Sets the threads, and opens the device. */
const kino_device *kino_open_machine(const kino_setup *setup, kino_error *err);

/* The first option that the weights depend on and that differs, as a message; or NULL. */
const char *kino_change_of_model(const kino_setup *old, const kino_setup *now);

/* NULL if the setup has no such key. */
const kino_bound_option *kino_find_option(const kino_setup *setup, const char *key);

/* An option's value as it stands in that config. */
const char *kino_show_option(const kino_bound_option *bound, kino_arena *arena);

/* Lists the options of every run, or with a task that task's own. */
void kino_print_options(const kino_task *task, FILE *out);
