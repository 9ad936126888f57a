/* NumPy's .npz files, compressed or not: a zip of .npy files, each named after its key. */
#pragma once

#include "data/formats/array.h"

/* In the file's order. */
bool kino_npz_list(const char *path, kino_arena *arena, kino_strings *keys, kino_error *err);

/* Writes float32 without compression, atomically. The same arrays give the same bytes. */
bool kino_npz_write(const char *path, const kino_named_array *arrays, size_t count, kino_error *err);
