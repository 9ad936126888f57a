/* A .npy file is the magic, a version, the header's length, a Python dictionary as text, and the packed values:
 * {'descr': '<f4', 'fortran_order': False, 'shape': (100, 400), } */
#include "data/formats/npy.h"

#include "data/formats/archive.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY", suffix[] = ".npy";
enum { MAGIC_BYTES = sizeof magic - 1, LENGTH_AT = MAGIC_BYTES + 2, ALIGNMENT = 64, MOST_ARRAYS = 1024 };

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

/* The array points into `bytes`. The message gives the cause alone. */
static bool parse(kino_bytes bytes, kino_stored_array *out, kino_error *err)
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
    kino_array shape = {0};
    kino_element type = {0};
    if (order != 'T' && order != 'F')
        return kino_fail(err, "the header is damaged");
    if (!parse_type(value_of(header, "descr"), &type, err) || !parse_shape(value_of(header, "shape"), &shape, err))
        return false;
    *out = kino_packed_array(shape, type, bytes.data + values_at, order == 'T');
    const size_t needed = values_at + kino_array_size(&shape) * type.size;
    return needed <= bytes.size || kino_fail(err, "cut short: the shape %s needs %zu bytes, but there are %zu",
                                             kino_array_shape_text(&shape, &scratch), needed, bytes.size);
}

bool kino_npy_open(const char *path, kino_arena *arena, kino_stored_array *out, kino_error *err)
{
    kino_bytes bytes;
    return kino_map_file(path, arena, &bytes, err) && (parse(bytes, out, err) || kino_fail_at(err, "%s", path));
}

bool kino_npy_read(const char *path, kino_read_as as, kino_arena *arena, kino_array *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_stored_array stored;
    return kino_npy_open(path, &scratch, &stored, err) &&
           (kino_convert_array(&stored, as, arena, out, err) || kino_fail_at(err, "%s", path));
}

static void put_array(FILE *file, const void *content)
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
    return kino_write_file(path, put_array, array, err);
}

static kino_archive *open_archive(const char *path, kino_arena *arena, kino_error *err)
{
    kino_bytes bytes;
    if (!kino_map_file(path, arena, &bytes, err))
        return NULL;
    kino_archive *archive = kino_archive_open(bytes, arena);
    if (!archive)
        kino_set_error(err, KINO_STATUS_FAILED, "%s: not a .npz file, or cut short", path);
    return archive;
}

bool kino_npz_list(const char *path, kino_arena *arena, kino_strings *keys, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_archive *archive = open_archive(path, &scratch, err);
    if (!archive)
        return false;
    const kino_strings names = kino_archive_names(archive, &scratch);
    if (names.count > MOST_ARRAYS)
        return kino_fail(err, "%s: more than the limit of %d arrays; a .npz file holds one video", path, MOST_ARRAYS);
    *keys = (kino_strings){0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *dot = strrchr(name, '.');
        if (dot && strcmp(dot, suffix) == 0)
            KINO_PUSH(arena, keys, kino_copy_text(arena, name, (size_t)(dot - name)));
    }
    return true;
}

static bool read_member(kino_archive *archive, const char *key, kino_arena *arena, kino_bytes *out, kino_error *err)
{
    const char *name = kino_format(arena, "%s%s", key, suffix);
    return kino_archive_has(archive, name) ? kino_archive_read(archive, name, arena, out, err)
                                           : kino_fail(err, "no such array");
}

bool kino_npz_open(const char *path, const char *key, kino_arena *arena, kino_stored_array *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_archive *archive = open_archive(path, &scratch, err);
    kino_bytes bytes;
    return archive && ((read_member(archive, key, arena, &bytes, err) && parse(bytes, out, err)) ||
                       kino_fail_at(err, "%s: %s", path, key));
}

bool kino_npz_write(const char *path, const kino_named_array *arrays, size_t count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_archive_member *members = KINO_NEW(&scratch, kino_archive_member, count);
    for (size_t i = 0; i < count; i++) {
        kino_text text;
        put_array(kino_text_open(&text), &arrays[i].array);
        char *bytes = kino_text_close(&text, &scratch);
        members[i] = (kino_archive_member){kino_format(&scratch, "%s%s", arrays[i].name, suffix), {bytes, text.size}};
    }
    return kino_archive_write(path, members, count, err);
}
