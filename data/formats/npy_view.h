/* An array in NumPy's format whose values are still as stored: a .npy file, or a member of a .npz file. */
#pragma once /* private to data */

#include "data/formats/elements.h"

typedef struct {
    kino_array array; /* the shape alone */
    kino_element type;
    bool fortran_order;
    const char *values;
} kino_npy_view;

/* The view points into `bytes`. The message gives the cause alone. */
bool kino_npy_parse(kino_bytes bytes, kino_npy_view *file, kino_error *err);
/* The arena keeps the values. */
bool kino_npy_open(const char *path, kino_arena *arena, kino_npy_view *file, kino_error *err);
bool kino_npz_open(const char *path, const char *key, kino_arena *arena, kino_npy_view *view, kino_error *err);

/* Converts rows that exist into out's floats or doubles. */
void kino_npy_convert_rows(const kino_npy_view *file, kino_row_range rows, const kino_array *out);
/* The message gives the cause alone. */
bool kino_npy_convert(const kino_npy_view *view, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err);
/* The stored values, row by row. */
const void *kino_npy_row_major(const kino_npy_view *view, kino_arena *arena);

/* Prints a kino_array as a float32 .npy file. */
void kino_npy_put(FILE *file, const void *content);
