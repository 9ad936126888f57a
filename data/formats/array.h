/* A numeric array as the file readers give it: row-major, and float or double whatever type the file holds. */
#pragma once

#include "kino/base.h"

enum { KINO_MAX_ARRAY_RANK = 8 };
/* The most values that are read in one piece. A larger array is read by rows. */
#define KINO_MAX_ARRAY_VALUES ((size_t)1 << 30)

typedef enum { KINO_AS_FLOAT, KINO_AS_DOUBLE } kino_read_as;

typedef struct {
    int rank; /* 0 for a scalar */
    size_t shape[KINO_MAX_ARRAY_RANK];
    float *floats;   /* if read KINO_AS_FLOAT; the writers take these */
    double *doubles; /* if read KINO_AS_DOUBLE */
} kino_array;

typedef struct {
    const char *name;
    kino_array array;
} kino_named_array;

/* Rows first, first + step, ... of the first axis. */
typedef struct {
    size_t first, count, step;
} kino_row_range;

size_t kino_array_size(const kino_array *array);
/* The length of the first axis (1 for a scalar), and the values in one step along it. */
size_t kino_array_rows(const kino_array *array);
size_t kino_array_width(const kino_array *array);
/* "[100, 400]" */
const char *kino_array_shape_text(const kino_array *array, kino_arena *arena);
