/* HDF5 datasets in the type that they are stored in, and a file that is written dataset by dataset. */
#pragma once

#include "data/formats/elements.h"
#include "data/formats/h5.h"

bool kino_h5_element(kino_h5 *file, const char *key, kino_element *type, kino_error *err);

typedef struct kino_h5_writer kino_h5_writer;

/* Keeps other processes from writing `path` until the arena is freed; fails if one is. */
bool kino_h5_lock(const char *path, kino_arena *arena, kino_error *err);

/* Nothing appears at `path` until the commit; without one the arena removes what was written. */
kino_h5_writer *kino_h5_create(const char *path, kino_arena *arena, kino_error *err);
/* The same, but it starts as a copy of the file that is there. */
kino_h5_writer *kino_h5_revise(const char *path, kino_arena *arena, kino_error *err);

/* `values` are packed row by row. A name with slashes makes its groups. */
bool kino_h5_put(kino_h5_writer *writer, const char *name, const kino_array *shape, kino_element type,
                 const void *values, kino_error *err);
/* The same from the start of a file, of which little is in memory at a time. */
bool kino_h5_put_file(kino_h5_writer *writer, const char *name, const kino_array *shape, kino_element type,
                      FILE *values, kino_error *err);
bool kino_h5_put_text(kino_h5_writer *writer, const char *name, const char *text, kino_error *err);
bool kino_h5_put_attribute(kino_h5_writer *writer, const char *key, const char *name, const char *text,
                           kino_error *err);
/* A dataset or a whole group, just as it is stored. */
bool kino_h5_copy(kino_h5_writer *writer, const char *name, kino_h5 *from, const char *key, kino_error *err);
bool kino_h5_remove(kino_h5_writer *writer, const char *name, kino_error *err);
bool kino_h5_commit(kino_h5_writer *writer, kino_error *err);
