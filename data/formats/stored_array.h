/* An array whose values are still as its file has them: of any type, and with any strides. NumPy's, PyTorch's and
 * safetensors' files all give these. Messages give the cause alone. */
#pragma once

#include "data/formats/elements.h"

typedef struct {
    kino_array array; /* the shape alone */
    kino_element type;
    const char *values;
    size_t strides[KINO_MAX_ARRAY_RANK]; /* in values */
} kino_stored_array;

/* Values with no gaps, in which the last axis runs fastest; or the first, in Fortran order. */
kino_stored_array kino_packed_array(kino_array shape, kino_element type, const void *values, bool fortran_order);

/* Converts rows that exist into out's floats or doubles. */
void kino_convert_rows(const kino_stored_array *stored, kino_row_range rows, const kino_array *out);
bool kino_convert_array(const kino_stored_array *stored, kino_read_as as, kino_arena *arena, kino_array *out,
                        kino_error *err);
/* The same as floats, which stay where they are if they are row-major float32 already. */
bool kino_borrow_floats(const kino_stored_array *stored, kino_arena *arena, kino_array *out, kino_error *err);
/* The values in their own type, row by row. */
const void *kino_row_major_values(const kino_stored_array *stored, kino_arena *arena);
