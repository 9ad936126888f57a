/* Configs that an earlier Kino wrote or documented, in today's terms. */
#pragma once /* private to train */

#include "train/entries.h"

/* Today's name of an option. */
const char *kino_current_key(const char *key);

/* Checks the format of a config file, whose entries are those from `first` on, and brings an earlier one up to date. */
bool kino_migrate_config(const char *path, const kino_yaml *root, size_t first, kino_config_entries *entries,
                         kino_error *err);
