/* The configs and tables that come with Kino, each under a name such as "proposals/thumos14". */
#pragma once

#include "kino/base.h"

typedef struct {
    const char *folder;
    kino_strings names; /* sorted */
} kino_configs;

bool kino_list_configs(kino_arena *arena, kino_configs *configs, kino_error *err);
const char *kino_config_path(const kino_configs *configs, const char *name, kino_arena *arena);

/* The path of the config or table that a user means by `text`, which stands in the file `written_in`, or on the command
 * line if that is NULL. It is the file that lies there, and otherwise Kino's own of that name. NULL after a failure. */
const char *kino_find_config(const char *text, const char *written_in, kino_arena *arena, kino_error *err);

/* Whether the file lies among the configs that come with Kino. */
bool kino_is_own_config(const char *path);
