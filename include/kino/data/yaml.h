/* YAML documents as trees that remember their lines. */
#pragma once

#include "kino/base/arena.h"

enum { KINO_MAX_YAML_BYTES = 16 << 20, KINO_MAX_YAML_DEPTH = 32 };

/* An alias shares its anchor's children, so a walk of a hostile tree must bound its own work. */
typedef struct kino_yaml {
    enum { KINO_YAML_NULL, KINO_YAML_TEXT, KINO_YAML_LIST, KINO_YAML_MAP } kind;
    const char *key;  /* if its parent is a map */
    const char *text; /* a scalar as written, whatever its type; otherwise "" */
    int line;
    KINO_LIST(struct kino_yaml) children;
} kino_yaml;

/* An empty file is KINO_YAML_NULL. A key that a map has twice is an error. */
bool kino_yaml_read(const char *path, kino_arena *arena, kino_yaml *root, kino_error *err);
