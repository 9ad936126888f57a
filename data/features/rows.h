/* One video of one stream, open for reading. */
#pragma once

#include "data/features/stream.h"
#include "data/formats/npy.h"
#include "data/formats/tensor_file.h"

/* The named arrays of one video: none in a .npy or .csv file, or a plain dataset. */
typedef struct {
    kino_strings keys;
    kino_h5 *file;            /* if it is in HDF5 */
    kino_safetensors tensors; /* if it is a .pt or .pkl file */
} kino_feature_arrays;

bool kino_feature_arrays_list(const kino_feature_place *place, kino_arena *arena, kino_feature_arrays *arrays,
                              kino_error *err);

typedef struct {
    const char *label; /* the file and the key */
    kino_array array;  /* the shape as stored, and the values where they had to be read to learn it */
    kino_h5 *file;     /* with `key`, if the values are in HDF5 */
    const char *key;
    kino_stored_array view; /* if they are in NumPy's format, or transposed */
} kino_feature_rows;

bool kino_feature_rows_open(const kino_feature_place *place, const char *keys, kino_arena *arena,
                            kino_feature_rows *rows, kino_error *err);
/* Fills out [range.count, the array's width] with the values as they are. */
bool kino_feature_rows_fetch(const kino_feature_rows *rows, kino_row_range range, float *out, kino_error *err);

/* Takes a [D] that was squeezed as the [1, D] that it was. */
bool kino_feature_rows_unsqueeze(kino_feature_rows *rows, kino_arena *arena, kino_error *err);
/* The axes of a row, channels last. */
kino_array kino_feature_row_shape(const kino_feature_rows *rows);
/* Fetches rows in that layout. A value that is not finite is an error. */
bool kino_feature_rows_read(const kino_feature_rows *rows, kino_row_range range, float *out, kino_error *err);
