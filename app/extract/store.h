/* A file of features that grows. HDF5 cannot be written in place safely, so new entries are committed as small files of
 * their own in FILE.parts, and at the end all are added to a copy of the file, which then takes its place. */
#pragma once /* private to app/extract */

#include "data/features/recipe.h"
#include "data/formats/h5_stored.h"

typedef struct kino_store kino_store;

/* Locks the file against other writers until the arena is freed. */
kino_store *kino_store_open(const char *path, kino_arena *arena, kino_error *err);
/* Comes next. What is stored already must be of this recipe. */
bool kino_store_load(kino_store *store, kino_recipe recipe, kino_error *err);
const char *kino_store_folder(const kino_store *store);

/* The fingerprint of what the id was made from, or NULL if it is not stored. */
const char *kino_stored_source(const kino_store *store, const char *id, kino_arena *arena);
/* Takes an id for an entry to come, if the file can hold it beside the others. The message gives the cause alone. */
bool kino_reserve_id(kino_store *store, const char *id, kino_error *err);

/* Entries that are put into a part are safe once it is committed. */
kino_h5_writer *kino_begin_part(kino_store *store, kino_arena *arena, kino_error *err);
bool kino_commit_part(kino_store *store, kino_h5_writer *part, kino_error *err);

/* The result does not depend on how the entries were divided into parts, or on their order. */
bool kino_store_assemble(kino_store *store, kino_error *err);
