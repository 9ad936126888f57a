/* YAML documents as trees that remember their lines. */
#pragma once

#include "kino/base.h"

enum { KINO_MAX_YAML_BYTES = 16 << 20, KINO_MAX_YAML_DEPTH = 32 };

/* An alias shares its anchor's children. The limits hold for the tree with its aliases unfolded, so any walk is safe.
 */
typedef struct kino_yaml {
    enum { KINO_YAML_NULL, KINO_YAML_TEXT, KINO_YAML_LIST, KINO_YAML_MAP } kind;
    const char *key;  /* if its parent is a map */
    const char *text; /* a scalar as written, whatever its type; otherwise "" */
    int line;
    int height;          /* the levels below it */
    size_t nodes, bytes; /* unfolded: it and all below it, each with its text and its path of keys from here */
    KINO_LIST(struct kino_yaml) children;
} kino_yaml;

/* An empty file is KINO_YAML_NULL. A key that a map has twice is an error. `<<` merges maps. */
bool kino_yaml_read(const char *path, kino_arena *arena, kino_yaml *root, kino_error *err);
