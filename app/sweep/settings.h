/* Which of a table's settings hold for a run, and the setup that they make. */
#pragma once /* private to app/sweep */

#include "app/sweep/design.h"
#include "base/text.h"

/* The settings that are no options of a run. The last four are followed by a key. */
#define KINO_TABLE_KEYS "base|folder|seeds|seeded|from|only|baseline|reference|predictions|folds|evaluate|score|tune"

/* Letter case does not count, here and below. */
const kino_scope *kino_find_scope(const kino_scopes *scopes, const char *name);

void kino_append_entries(kino_config_entries *entries, kino_config_entries more, kino_arena *arena);
/* Those whose key is "prefix.rest", as "rest". */
kino_config_entries kino_entries_under(kino_config_entries entries, const char *prefix, kino_arena *arena);

/* The last of that key, or NULL. */
const kino_config_entry *kino_setting_of(const kino_config_entries *settings, const char *key);
/* An entry's values, however it was written. None if it is NULL. */
kino_strings kino_values_of(const kino_config_entry *entry, kino_arena *arena);
/* A setting's one value, or "". */
const char *kino_text_of(const kino_config_entries *settings, const char *key, kino_arena *arena);

/* Leaves out the eval.* options, but for those outside [own, own_end) that say which data is scored: the run is scored
 * after its training too, and the config's own data may not be there. If `scored` is NULL, all stay. */
kino_config_entries kino_for_training(const kino_setup *scored, kino_config_entries settings, size_t own,
                                      size_t own_end);
/* All of them; or, given the setup that all of them make, without the eval.* options that its training can spare. */
kino_config_entries kino_row_settings(const kino_design *design, const kino_row_design *row,
                                      const kino_scope *benchmark, const kino_setup *scored);
/* The same for a stage. `of_row` are the settings of the row that starts from it. */
kino_config_entries kino_stage_settings(const kino_design *design, const kino_scope *stage, kino_config_entries of_row,
                                        const kino_setup *scored);

/* Refuses those of a row's settings that would otherwise be passed over, or would give all its seeds one value. */
bool kino_check_settings(const kino_design *design, const kino_row_design *row, const kino_config_entries *settings,
                         kino_error *err);

/* What the settings say of a run with that seed, to be trained or, with `evaluate`, to be scored. */
kino_setup *kino_setup_of(const kino_design *design, kino_config_entries settings, const char *seed, bool scoring,
                          const kino_task *const *tasks, kino_error *err);
