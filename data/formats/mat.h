/* MATLAB files, versions 5 to 7.3, gzipped too. Threads that read them, or HDF5 files, take turns. */
#pragma once

#include "data/formats/array.h"

/* A matrix, a text, or a list: of a cell array's cells, or of a struct's fields, each of which is the list of that
 * field's values in the struct's elements. A value of any other class is an empty list. */
typedef struct kino_mat {
    const char *name; /* of a variable or a field; otherwise "" */
    kino_array array; /* as doubles, which are NULL if this is no matrix. MATLAB's [N, U] is [U, N] here. */
    const char *text; /* or NULL. A character beyond ASCII becomes '?'. */
    size_t count;
    const struct kino_mat *items;
} kino_mat;

/* Reads the file's first variable that has one of the `names`, which end with NULL. Only that one need be intact: in
 * SumMe's own download, another is not. */
bool kino_mat_read(const char *path, const char *const *names, kino_arena *arena, kino_mat *out, kino_error *err);

/* The same, but a sound file with none of them is no error: `out->name` is then NULL. */
bool kino_mat_search(const char *path, const char *const *names, kino_arena *arena, kino_mat *out, kino_error *err);

/* The item of that name, or NULL. */
const kino_mat *kino_mat_find(const kino_mat *list, const char *name);
