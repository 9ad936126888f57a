/* Which task and which model a config chooses. `task` names a task, and `model.network` one of its models; the first is
 * the default. `task` may also name a model, which stands for both. */
#pragma once

#include "train/entries.h"

typedef struct {
    const kino_task *task;
    const kino_model *model;
} kino_choice;

/* The task's models, the default first. */
typedef KINO_LIST(const kino_model *) kino_model_list;
kino_model_list kino_models_of(const kino_task *task, kino_arena *arena);

/* A setup whose options are bound, but not yet parsed. */
kino_setup *kino_new_setup(kino_choice choice, kino_arena *arena);
/* The same for what the entries choose, or NULL. `path` is for messages. */
kino_setup *kino_choose_setup(const char *path, const kino_config_entries *entries, const kino_task *const *tasks,
                              kino_arena *arena, kino_error *err);

/* A built-in model of the setup's task that has this option, or NULL. */
const kino_model *kino_model_with_key(const kino_setup *setup, const char *key);

/* Whether an entry that the setup has no option for was written for a model that a later file or an override replaced.
 * It is then passed over, so that a config for one model can be the base of a config for another. */
bool kino_is_for_replaced_model(const kino_setup *setup, const kino_config_entries *entries,
                                const kino_config_entry *entry, const kino_task *const *tasks);
