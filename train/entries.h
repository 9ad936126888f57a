/* What a user has set, before any of it is checked against the options. */
#pragma once

#include "data/formats/yaml.h"
#include "train/setup.h"

typedef struct {
    const char *key;     /* "train.lr" */
    const char *origin;  /* "config.yaml: line 3", or NULL for an override */
    const char *text;    /* an override's value as typed */
    kino_strings values; /* a file's: one, or a list's */
    bool listed;         /* a file's list, however short */
    bool empty;          /* a file's null */
    size_t file_end;     /* the number of entries up to the last of its config file; 0 for an override */
    bool of_format_1;    /* its file is the config of a run of format 1 */
} kino_config_entry;

/* In order; a later entry replaces an earlier one of its key. */
typedef KINO_LIST(kino_config_entry) kino_config_entries;

/* Appends a file's entries, after those of its `base:`. The path may be the name of one of Kino's configs. */
bool kino_read_entries(const char *path, kino_arena *arena, kino_config_entries *entries, kino_error *err);
/* Appends one node of that file under `key`. Nested maps become dotted keys. */
bool kino_add_entries(const char *path, const char *key, const kino_yaml *node, kino_arena *arena,
                      kino_config_entries *entries, kino_error *err);
bool kino_add_overrides(kino_strings overrides, kino_arena *arena, kino_config_entries *entries, kino_error *err);

/* The last of that key among the first `count`, or NULL. */
const kino_config_entry *kino_last_entry(const kino_config_entries *entries, size_t count, const char *key);

/* Is false, and puts the entry's place before a cause. */
bool kino_blame_entry(const kino_config_entry *entry, kino_error *err);
bool kino_parse_entry(const kino_bound_option *bound, const kino_config_entry *entry, kino_arena *arena,
                      kino_error *err);

/* kino_load_setup for overrides that know where they were written. */
kino_setup *kino_load_setup_with(const char *path, kino_config_entries overrides, const kino_task *const *tasks,
                                 kino_arena *arena, kino_error *err);

/* Only such an option can name a file. */
bool kino_takes_text(const kino_option *option);
