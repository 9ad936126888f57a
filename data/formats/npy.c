/* A file is the magic, a version, the header's length, a Python dictionary as text, and the packed values:
 * {'descr': '<f4', 'fortran_order': False, 'shape': (100, 400), } */
#include "data/formats/npy.h"

#include "data/formats/npy_view.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, LENGTH_AT = MAGIC_BYTES + 2, ALIGNMENT = 64 };

/* The text after `'key':`, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key), *colon = at ? strchr(at, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_type(const char *text, kino_element *type, kino_error *err)
{
    if (strlen(text) > 3 && strchr("<>|=", text[1]))
        *type = (kino_element){text[2], strtoul(text + 3, NULL, 10), text[1] == '>'};
    if (type->kind == 'O')
        return kino_fail(err, "it holds pickled Python objects; save an array of numbers");
    if (type->kind == 'B' || !kino_element_is_known(*type))
        return kino_fail(err, "the type %.*s is not a plain float, integer or boolean", (int)strcspn(text, ","), text);
    return true;
}

static bool parse_shape(const char *text, kino_array *array, kino_error *err)
{
    if (*text++ != '(')
        return kino_fail(err, "the header has no shape");
    for (char *end; isdigit((unsigned char)*text); text = end + strspn(end, "L, ")) {
        if (array->rank == KINO_MAX_ARRAY_RANK)
            return kino_fail(err, "more than the limit of %d axes", KINO_MAX_ARRAY_RANK);
        array->shape[array->rank++] = strtoull(text, &end, 10);
    }
    return *text == ')' ? kino_check_shape(array, err) : kino_fail(err, "the header's shape is damaged");
}

bool kino_npy_parse(kino_bytes bytes, kino_npy_view *file, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (bytes.size < LENGTH_AT + sizeof(uint32_t) || memcmp(bytes.data, magic, MAGIC_BYTES) != 0)
        return kino_fail(err, "not a .npy file");
    const size_t length_bytes = bytes.data[MAGIC_BYTES] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    size_t length = 0;
    memcpy(&length, bytes.data + LENGTH_AT, length_bytes);
    const size_t values_at = LENGTH_AT + length_bytes + length;
    if (values_at > bytes.size)
        return kino_fail(err, "the file ends inside its header");
    const char *header = kino_copy_text(&scratch, bytes.data + values_at - length, length);
    const char order = *value_of(header, "fortran_order");
    *file = (kino_npy_view){.fortran_order = order == 'T', .values = bytes.data + values_at};
    if (order != 'T' && order != 'F')
        return kino_fail(err, "the header is damaged");
    if (!parse_type(value_of(header, "descr"), &file->type, err) ||
        !parse_shape(value_of(header, "shape"), &file->array, err))
        return false;
    const size_t needed = values_at + kino_array_size(&file->array) * file->type.size;
    return needed <= bytes.size || kino_fail(err, "cut short: the shape %s needs %zu bytes, but there are %zu",
                                             kino_array_shape_text(&file->array, &scratch), needed, bytes.size);
}

bool kino_npy_open(const char *path, kino_arena *arena, kino_npy_view *file, kino_error *err)
{
    kino_bytes bytes;
    return kino_map_file(path, arena, &bytes, err) &&
           (kino_npy_parse(bytes, file, err) || kino_fail_at(err, "%s", path));
}

/* Where the value at a row-major index lies when the first axis runs fastest. */
static size_t fortran_index(const kino_array *array, size_t index)
{
    size_t place = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        place = place * array->shape[axis] + index % array->shape[axis];
        index /= array->shape[axis];
    }
    return place;
}

void kino_npy_convert_rows(const kino_npy_view *file, kino_row_range rows, const kino_array *out)
{
    const size_t width = kino_array_width(&file->array), run = file->fortran_order ? 1 : width;
    for (size_t row = 0; width && row < rows.count; row++)
        for (size_t column = 0; column < width; column += run) {
            const size_t index = (rows.first + row * rows.step) * width + column;
            const size_t place = file->fortran_order ? fortran_index(&file->array, index) : index;
            kino_convert_elements(file->type, file->values + place * file->type.size, run, out, row * width + column);
        }
}

const void *kino_npy_row_major(const kino_npy_view *view, kino_arena *arena)
{
    if (!view->fortran_order)
        return view->values;
    const size_t count = kino_array_size(&view->array), size = view->type.size;
    char *values = kino_alloc(arena, count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * size, view->values + fortran_index(&view->array, i) * size, size);
    return values;
}

bool kino_npy_convert(const kino_npy_view *view, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err)
{
    *out = view->array;
    if (!kino_allocate_array(out, as, arena, err))
        return false;
    kino_npy_convert_rows(view, (kino_row_range){0, kino_array_rows(out), 1}, out);
    return true;
}

bool kino_npy_read(const char *path, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_npy_view file;
    return kino_npy_open(path, &scratch, &file, err) &&
           (kino_npy_convert(&file, as, arena, out, err) || kino_fail_at(err, "%s", path));
}

void kino_npy_put(FILE *file, const void *content)
{
    const kino_array *array = content;
    KINO_SCOPED_ARENA(scratch);
    const char *shape = "";
    for (int axis = 0; axis < array->rank; axis++)
        shape = kino_format(&scratch, "%s%zu, ", shape, array->shape[axis]);
    const char *header = kino_format(&scratch, "{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", shape);
    const size_t header_at = LENGTH_AT + sizeof(uint16_t);
    const uint16_t length = (uint16_t)(((header_at + strlen(header)) / ALIGNMENT + 1) * ALIGNMENT - header_at);
    fprintf(file, "%s%c%c", magic, 1, 0);
    fwrite(&length, sizeof length, 1, file);
    fprintf(file, "%-*s\n", length - 1, header);
    fwrite(array->floats, sizeof(float), kino_array_size(array), file);
}

bool kino_npy_write(const char *path, const kino_array *array, kino_error *err)
{
    return kino_write_file(path, kino_npy_put, array, err);
}
