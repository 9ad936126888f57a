/* Built-in runs: tasks that answer from frozen features alone, with no weights and no training. They are baselines. */
#pragma once

#include "train/run.h"

#define KINO_BUILTIN_PREFIX "builtin:"

/* Ends with NULL. */
extern const kino_task *const kino_builtin_tasks[];

/* `name` is a run's folder, or "builtin:" and the name of such a task. */
bool kino_open_run_or_builtin(const char *name, kino_strings overrides, const kino_task *const *tasks,
                              kino_arena *arena, kino_trained *run, kino_error *err);
/* From a setup of such a task. */
bool kino_open_builtin(kino_setup *setup, kino_trained *run, kino_error *err);

/* Warns if the run is untrained or was trained on generated data, and says both in the report. */
void kino_label_answers(const kino_trained *run, cJSON *report);
