/* What a user has set, before any of it is checked against the options. */
#pragma once

#include "kino/base/arena.h"

typedef struct {
    const char *key;     /* "train.lr" */
    const char *origin;  /* "config.yaml: line 3", or NULL for an override */
    const char *text;    /* an override's value as typed */
    kino_strings values; /* a file's: one, or a list's */
    bool empty;          /* a file's null */
} kino_config_entry;

/* In order; a later entry replaces an earlier one of its key. */
typedef KINO_LIST(kino_config_entry) kino_config_entries;

/* Appends a file's entries, after those of its `base:`. */
bool kino_read_entries(const char *path, kino_arena *arena, kino_config_entries *entries, kino_error *err);
bool kino_add_overrides(kino_strings overrides, kino_arena *arena, kino_config_entries *entries, kino_error *err);

/* The last of that key among the first `count`, or NULL. */
const kino_config_entry *kino_last_entry(const kino_config_entries *entries, size_t count, const char *key);
