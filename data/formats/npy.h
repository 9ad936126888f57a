/* NumPy's .npy files, gzipped too: floats, integers and booleans of either byte order, in C or Fortran order. */
#pragma once

#include "data/formats/array.h"

bool kino_npy_read(const char *path, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err);

/* Writes float32, atomically. */
bool kino_npy_write(const char *path, const kino_array *array, kino_error *err);
