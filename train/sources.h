/* Tells a user whose data.root is wrong which files the config expects there, and where they come from. A config's map
 * `sources` leads from patterns of file names to such a sentence. The names themselves stand in the options alone. */
#pragma once

#include "train/entries.h"

/* Whether the entry is a part of `sources`, which is no option. */
bool kino_is_source(const kino_config_entry *entry);
/* The pattern "." stands for the root itself. So does `sources: TEXT`, which also drops those of the bases. */
kino_file_sources kino_sources_in(const kino_config_entries *entries, kino_arena *arena);

/* The files that the setup's options name and its sources know, in the order of their paths. */
kino_file_sources kino_expected_files(const kino_setup *setup, kino_arena *arena);

/* Prints the tree of those files if the failure is that of a missing file or folder, and says whether it did. */
bool kino_print_expected_files(const kino_setup *setup, const kino_error *failure);

/* Is false. A file that is missing was often named by a config's default, so this adds that option's key. */
bool kino_blame_missing_file(const kino_setup *setup, kino_error *err);
