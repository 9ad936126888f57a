/* The sizes of an array, and its shape as text. */
#include "data/formats/array.h"

size_t kino_array_size(const kino_array *array) { return kino_array_rows(array) * kino_array_width(array); }

size_t kino_array_rows(const kino_array *array) { return array->rank ? array->shape[0] : 1; }

size_t kino_array_width(const kino_array *array)
{
    size_t width = 1;
    for (int axis = 1; axis < array->rank; axis++)
        width *= array->shape[axis];
    return width;
}

const char *kino_array_shape_text(const kino_array *array, kino_arena *arena)
{
    const char *text = "";
    for (int axis = 0; axis < array->rank; axis++)
        text = kino_format(arena, "%s%s%zu", text, axis ? ", " : "", array->shape[axis]);
    return kino_format(arena, "[%s]", text);
}
