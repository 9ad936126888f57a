/* Configs that an earlier Kino wrote or documented, in today's terms. */
#pragma once /* private to train */

#include "train/entries.h"

/* Today's name of an option. */
const char *kino_current_key(const char *key);

/* Checks the format of a config file, whose entries are those from `first` on, and brings an earlier one up to date. */
bool kino_migrate_config(const char *path, const kino_yaml *root, size_t first, kino_arena *arena,
                         kino_config_entries *entries, kino_error *err);

/* If the folder holds a checkpoint, marks the setup as begun and, unless data.draw is given, takes that of the stored
 * run. So the command that started a run of an earlier Kino resumes it, with its own videos and in its own precision.
 */
bool kino_follow_begun_run(kino_setup *setup, const char *folder, kino_error *err);
