/* Conversion of strided arrays, in runs of values that lie side by side. */
#include "data/formats/stored_array.h"

#include <string.h>

kino_stored_array kino_packed_array(kino_array shape, kino_element type, const void *values, bool fortran_order)
{
    kino_stored_array stored = {shape, type, .values = values};
    size_t stride = 1;
    for (int i = 0; i < shape.rank; i++) {
        const int axis = fortran_order ? i : shape.rank - 1 - i;
        stored.strides[axis] = stride;
        stride *= shape.shape[axis];
    }
    return stored;
}

/* The number of values, over the last axes, that lie side by side. */
static size_t run_length(const kino_stored_array *stored)
{
    const size_t *shape = stored->array.shape;
    size_t run = 1;
    for (int axis = stored->array.rank - 1; axis >= 0 && (shape[axis] == 1 || stored->strides[axis] == run); axis--)
        run *= shape[axis];
    return run;
}

static bool is_row_major(const kino_stored_array *stored)
{
    return run_length(stored) == kino_array_size(&stored->array);
}

/* `index` counts in row-major order. */
static const char *value_at(const kino_stored_array *stored, size_t index)
{
    size_t place = 0;
    for (int axis = stored->array.rank - 1; axis >= 0; axis--) {
        place += index % stored->array.shape[axis] * stored->strides[axis];
        index /= stored->array.shape[axis];
    }
    return stored->values + place * stored->type.size;
}

/* In the whole array, the index of value `i` of the rows. */
static size_t index_of(kino_row_range rows, size_t width, size_t i)
{
    return (rows.first + i / width * rows.step) * width + i % width;
}

/* Where no two values lie side by side, as in a transposed array, each line along the last axis is gathered first. */
static void convert_lines(const kino_stored_array *stored, kino_row_range rows, const kino_array *out)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = kino_array_width(&stored->array), size = stored->type.size;
    const size_t length = stored->array.shape[stored->array.rank - 1], stride = stored->strides[stored->array.rank - 1];
    char *line = kino_alloc(&scratch, length, size);
    for (size_t i = 0; i < rows.count * width; i += length) {
        const char *first = value_at(stored, index_of(rows, width, i));
        for (size_t at = 0; at < length; at++)
            memcpy(line + at * size, first + at * stride * size, size);
        kino_convert_elements(stored->type, line, length, out, i);
    }
}

void kino_convert_rows(const kino_stored_array *stored, kino_row_range rows, const kino_array *out)
{
    const size_t width = kino_array_width(&stored->array), count = rows.count * width;
    const size_t run = is_row_major(stored) && rows.step == 1 ? count : KINO_MIN(run_length(stored), width);
    if (run == 1 && stored->array.rank > 1 && count) {
        convert_lines(stored, rows, out);
        return;
    }
    for (size_t i = 0; i < count; i += run)
        kino_convert_elements(stored->type, value_at(stored, index_of(rows, width, i)), run, out, i);
}

bool kino_convert_array(const kino_stored_array *stored, kino_read_as as, kino_arena *arena, kino_array *out,
                        kino_error *err)
{
    *out = stored->array;
    if (!kino_allocate_array(out, as, arena, err))
        return false;
    kino_convert_rows(stored, (kino_row_range){0, kino_array_rows(out), 1}, out);
    return true;
}

bool kino_borrow_floats(const kino_stored_array *stored, kino_arena *arena, kino_array *out, kino_error *err)
{
    const bool aligned = (uintptr_t)stored->values % sizeof(float) == 0;
    if (!kino_is_native_float(stored->type) || !aligned || !is_row_major(stored) || !kino_array_size(&stored->array))
        return kino_convert_array(stored, KINO_AS_FLOAT, arena, out, err);
    *out = stored->array;
    out->floats = (float *)stored->values;
    return true;
}

const void *kino_row_major_values(const kino_stored_array *stored, kino_arena *arena)
{
    if (is_row_major(stored))
        return stored->values;
    const size_t count = kino_array_size(&stored->array), size = stored->type.size;
    char *values = kino_alloc(arena, count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * size, value_at(stored, i), size);
    return values;
}
