/* Shows that every option which is accepted has an effect: another value changes a run's weights, its predictions or
 * its figures. The options are taken from the setup, so that a new one cannot be forgotten.
 *
 *     const option_hint hints[] = {
 *         {"model.scale", .with = "model.attention=multiplicative"},
 *         {"data.features", .value = "other.h5"},
 *         {"data.cache", .no_effect = "it only saves time"},
 *         {0},
 *     };
 *     assert_option_effects(&kino_summarization_task, "summarization/demo", "data.root=... train.max_steps=2",
 *                           MODEL_OPTIONS | TASK_OPTIONS, hints);
 *
 * Each value is one whole run, in this process and on one thread, so the config must be tiny. */
#pragma once

#include "kino/task.h"
#include "support/support.h"

/* For an option that the usual way cannot show. That tries a few values, by its type and its range, until one has an
 * effect. */
typedef struct {
    const char *key;
    const char *value;     /* the one to try; a text needs it, unless it has no effect */
    const char *with;      /* "key=value key=value" under which the option matters; both runs get them */
    const char *no_effect; /* why it has none. The test fails if it has one after all. */
} option_hint;

enum {
    MODEL_OPTIONS = 1,  /* the model's own, and its mean teacher's */
    TASK_OPTIONS = 2,   /* the task's own, which one of its models is enough to show */
    SHARED_OPTIONS = 4, /* the trainer's and every dataset's, which one task is enough to show */
};

/* `config` is the name of one in configs/, and `overrides` are "key=value key=value". `hints` end with {0}, or are
 * NULL; one for a key that is not among the chosen options fails. Nothing in this process prints progress afterwards.
 */
#define assert_option_effects(task, config, overrides, which, hints) \
    check_option_effects(task, config, overrides, which, hints, __FILE__, __LINE__)
void check_option_effects(const kino_task *task, const char *config, const char *overrides, int which,
                          const option_hint *hints, const char *file, int line);
