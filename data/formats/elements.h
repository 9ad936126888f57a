/* What the readers of binary arrays share: stored number types, and checks of shapes that come from a file.
 * Messages give the cause alone. */
#pragma once

#include "base/files.h"
#include "data/formats/array.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie in memory");

typedef struct {
    char kind; /* NumPy's letters 'f', 'i', 'u' and 'b', or 'B' for bfloat16 */
    size_t size;
    bool big_endian;
} kino_element;

bool kino_element_is_known(kino_element type);
static inline bool kino_is_native_float(kino_element type)
{
    return type.kind == 'f' && type.size == sizeof(float) && !type.big_endian;
}
/* Converts `count` packed values, which need no alignment, into `out` from its value `at` on. */
void kino_convert_elements(kino_element type, const void *stored, size_t count, const kino_array *out, size_t at);

/* Whether a number from a file can be a length or an offset. */
bool kino_is_size(double number);
/* Whether sizes in bytes can be computed from the shape without overflow. */
bool kino_check_shape(const kino_array *array, kino_error *err);
bool kino_check_rows(const kino_array *array, kino_row_range rows, size_t width, kino_error *err);
/* Gives a checked shape its values. */
bool kino_allocate_array(kino_array *array, kino_read_as as, kino_arena *arena, kino_error *err);

/* A file's bytes, read-only and without a closing NUL. A plain file is mapped, so only what is touched is read.
 * The message names the file. */
bool kino_map_file(const char *path, kino_arena *arena, kino_bytes *out, kino_error *err);
