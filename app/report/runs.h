/* Run folders as a report reads them, and the plots of their curves. */
#pragma once /* private to app/report */

#include "app/report/plot.h"

/* At most 200 points: the mean of each stretch, in a band from its least to its greatest value, so that spikes show. */
kino_points kino_thin(const kino_points *all, kino_arena *arena);

typedef struct {
    const char *tag;    /* such as "epoch/loss" */
    kino_points points; /* thinned */
} kino_logged;

typedef struct kino_shown_run {
    const char *name, *folder;
    const cJSON *record;    /* run.json */
    const cJSON *timelines; /* a list, or NULL */
    KINO_LIST(kino_logged) log;
    KINO_LIST(struct kino_shown_run) folds, stages;
} kino_shown_run;
typedef KINO_LIST(kino_shown_run) kino_shown_runs;

bool kino_is_run(const char *folder);
/* It need not have finished. */
bool kino_read_run(const char *folder, const char *name, kino_arena *arena, kino_shown_run *run, kino_error *err);

/* One line in each plot: the mean of some runs. */
typedef struct {
    const char *name;
    KINO_LIST(const kino_shown_run *) runs;
    KINO_LIST(const cJSON *) results;
} kino_run_group;
typedef KINO_LIST(kino_run_group) kino_run_groups;

/* Each adds one, or its folds if it has any. */
void kino_group_run(kino_run_group *group, const kino_shown_run *run, kino_arena *arena);
void kino_group_result(kino_run_group *group, const cJSON *result, kino_arena *arena);

/* The loss and the validations, and unless `brief` each term of the loss and the learning rate. Titles start with
 * `prefix`. */
void kino_put_training_curves(kino_page *page, const kino_run_groups *groups, const char *prefix, bool brief);
void kino_put_result_curves(kino_page *page, const kino_run_groups *groups, const char *prefix);

/* The pages. */
bool kino_write_run_page(const char *path, const kino_shown_run *run, kino_error *err);
bool kino_write_comparison(const char *path, const kino_shown_runs *runs, kino_error *err);
bool kino_write_sweep_page(const char *path, const char *folder, const kino_sweep_table *table, kino_error *err);
