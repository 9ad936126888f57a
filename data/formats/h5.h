/* HDF5 files, gzipped too. A key is a path such as "video_1/features". Datasets may be of any numeric type, chunked
 * and compressed. Whatever points into another file is refused. Any thread may call; they take turns. */
#pragma once

#include "data/formats/array.h"

#define KINO_H5_EXTENSIONS ".h5 .hdf5"

typedef struct kino_h5 kino_h5;

typedef enum { KINO_H5_ABSENT, KINO_H5_GROUP, KINO_H5_DATASET } kino_h5_kind;

/* The arena closes it. */
kino_h5 *kino_h5_open(const char *path, kino_arena *arena, kino_error *err);
const char *kino_h5_path(const kino_h5 *file);

kino_h5_kind kino_h5_kind_of(kino_h5 *file, const char *key);
/* The names in a group ("/" is the root), sorted by byte. */
bool kino_h5_list(kino_h5 *file, const char *group, kino_arena *arena, kino_strings *names, kino_error *err);

bool kino_h5_read(kino_h5 *file, const char *key, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err);
/* The shape alone. */
bool kino_h5_shape(kino_h5 *file, const char *key, kino_array *out, kino_error *err);
/* Fills out [rows.count, width]; rows of another width are an error. */
bool kino_h5_read_rows(kino_h5 *file, const char *key, kino_row_range rows, size_t width, float *out, kino_error *err);
/* A dataset of one string, of fixed or variable length. */
bool kino_h5_read_text(kino_h5 *file, const char *key, kino_arena *arena, const char **text, kino_error *err);
/* An attribute that is one string, or else NULL. */
const char *kino_h5_attribute(kino_h5 *file, const char *key, const char *name, kino_arena *arena);

/* If the file is HDF5: that nothing in it points outside, or in a circle, or unfolds past the limits. */
bool kino_h5_check_whole(const char *path, kino_error *err);

/* A usage error unless a file of this name would be read as HDF5 again. */
bool kino_check_h5_name(const char *path, kino_error *err);
/* Writes a whole file of float32 datasets, atomically. A name with slashes makes its groups. */
bool kino_h5_write(const char *path, const kino_named_array *datasets, size_t count, kino_error *err);
