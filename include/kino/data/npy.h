/* NumPy's .npy files, gzipped too: floats, integers and booleans of either byte order, in C or Fortran order. */
#pragma once

#include "kino/data/array.h"

bool kino_npy_read(const char *path, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err);
/* The shape alone. */
bool kino_npy_shape(const char *path, kino_array *out, kino_error *err);
/* Fills out [rows.count, width]; rows of another width are an error. */
bool kino_npy_read_rows(const char *path, kino_row_range rows, size_t width, float *out, kino_error *err);

/* Writes float32, atomically. */
bool kino_npy_write(const char *path, const kino_array *array, kino_error *err);
