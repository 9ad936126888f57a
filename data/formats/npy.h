/* NumPy's files, gzipped too: floats, integers and booleans of either byte order, in C or Fortran order.
 * A .npz file is a zip archive, compressed or not, of .npy files that are named after their keys. */
#pragma once

#include "data/formats/stored_array.h"

bool kino_npy_read(const char *path, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err);
/* The arena keeps the values. */
bool kino_npy_open(const char *path, kino_arena *arena, kino_stored_array *out, kino_error *err);
bool kino_npz_open(const char *path, const char *key, kino_arena *arena, kino_stored_array *out, kino_error *err);
/* In the file's order. */
bool kino_npz_list(const char *path, kino_arena *arena, kino_strings *keys, kino_error *err);

/* Each writes float32 without compression, atomically. The same arrays give the same bytes. */
bool kino_npy_write(const char *path, const kino_array *array, kino_error *err);
bool kino_npz_write(const char *path, const kino_named_array *arrays, size_t count, kino_error *err);
