/* A file is the header's length in 8 bytes, the header, and the arrays' bytes with no gap between them. The header is
 * {"name": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {"key": "value"}}. */
#include "data/formats/safetensors.h"

#include "data/formats/json.h"
#include "data/formats/stored_array.h"

#include <string.h>

enum { LONGEST_HEADER = 100 * 1000 * 1000 }; /* the format's own limit */
static const char metadata_key[] = "__metadata__";

static const struct {
    const char *name;
    kino_element type;
} types[] = {
    {"F64", {'f', 8, false}},  {"F32", {'f', 4, false}}, {"F16", {'f', 2, false}}, {"BF16", {'B', 2, false}},
    {"I64", {'i', 8, false}},  {"I32", {'i', 4, false}}, {"I16", {'i', 2, false}}, {"I8", {'i', 1, false}},
    {"U64", {'u', 8, false}},  {"U32", {'u', 4, false}}, {"U16", {'u', 2, false}}, {"U8", {'u', 1, false}},
    {"BOOL", {'b', 1, false}},
};

typedef struct {
    kino_json header;
    kino_bytes values;
    size_t claimed; /* bytes of `values` that the arrays so far take */
    bool borrow;    /* float32 arrays stay where the file is mapped */
    kino_arena *arena, *scratch;
} reader;

static bool read_type(const reader *file, const cJSON *entry, kino_element *type, kino_error *err)
{
    const char *name;
    if (!kino_json_string(&file->header, entry, "dtype", &name, err))
        return false;
    for (size_t i = 0; i < KINO_COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0) {
            *type = types[i].type;
            return true;
        }
    return kino_json_fail(&file->header, entry, err, "the type %s is not supported", name);
}

static bool read_shape(const reader *file, const cJSON *entry, kino_array *array, kino_error *err)
{
    kino_numbers shape;
    if (!kino_json_numbers(&file->header, entry, "shape", file->scratch, &shape, err))
        return false;
    if (shape.count > KINO_MAX_ARRAY_RANK)
        return kino_json_fail(&file->header, entry, err, "more than the limit of %d axes", KINO_MAX_ARRAY_RANK);
    for (size_t axis = 0; axis < shape.count; axis++) {
        if (!kino_is_size(shape.items[axis]))
            return kino_json_fail(&file->header, entry, err, "%g is no length of an axis", shape.items[axis]);
        array->shape[array->rank++] = (size_t)shape.items[axis];
    }
    return kino_check_shape(array, err) || kino_fail_at(err, "%s: %s", file->header.path, entry->string);
}

static bool read_array(reader *file, const cJSON *entry, kino_array *array, kino_error *err)
{
    kino_element type;
    double offsets[2];
    if (!read_type(file, entry, &type, err) || !read_shape(file, entry, array, err) ||
        !kino_json_tuple(&file->header, entry, "data_offsets", 2, offsets, err))
        return false;
    const size_t size = kino_array_size(array) * type.size;
    if (!kino_is_size(offsets[0]) || offsets[1] - offsets[0] != (double)size)
        return kino_json_fail(&file->header, entry, err, "the shape %s needs %zu bytes, but its offsets are %g and %g",
                              kino_array_shape_text(array, file->scratch), size, offsets[0], offsets[1]);
    if (offsets[1] > (double)file->values.size)
        return kino_json_fail(&file->header, entry, err, "the file is cut short: %.0f bytes are missing",
                              offsets[1] - (double)file->values.size);
    file->claimed += size;
    if (file->claimed > file->values.size)
        return kino_json_fail(&file->header, entry, err, "arrays overlap");
    const kino_stored_array stored = kino_packed_array(*array, type, file->values.data + (size_t)offsets[0], false);
    const bool converted = file->borrow ? kino_borrow_floats(&stored, file->arena, array, err)
                                        : kino_convert_array(&stored, KINO_AS_FLOAT, file->arena, array, err);
    return converted || kino_fail_at(err, "%s: %s", file->header.path, entry->string);
}

static bool read_metadata(const reader *file, const cJSON *entries, kino_safetensors *out, kino_error *err)
{
    if (!cJSON_IsNull(entries) && !kino_json_object(&file->header, entries, NULL, &entries, err))
        return false;
    const cJSON *entry;
    cJSON_ArrayForEach(entry, entries) {
        const char *value;
        if (!kino_json_string(&file->header, entry, NULL, &value, err))
            return false;
        const kino_metadata pair = {kino_format(file->arena, "%s", entry->string),
                                    kino_format(file->arena, "%s", value)};
        KINO_PUSH(file->arena, &out->metadata, pair);
    }
    return true;
}

static bool open_file(const char *path, reader *file, kino_error *err)
{
    kino_bytes bytes;
    uint64_t length;
    if (!kino_map_file(path, file->borrow ? file->arena : file->scratch, &bytes, err))
        return false;
    if (bytes.size <= sizeof length || bytes.data[sizeof length] != '{')
        return kino_fail(err, "%s: not a safetensors file", path);
    memcpy(&length, bytes.data, sizeof length);
    if (length > KINO_MIN(bytes.size - sizeof length, LONGEST_HEADER))
        return kino_fail(err, "%s: cut short or damaged: the header claims %g bytes", path, (double)length);
    file->values = (kino_bytes){bytes.data + sizeof length + length, bytes.size - sizeof length - length};
    const char *header = kino_copy_text(file->scratch, bytes.data + sizeof length, length);
    return kino_json_parse(path, header, file->scratch, &file->header, err);
}

static bool read_file(const char *path, bool borrow, kino_arena *arena, kino_safetensors *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    reader file = {.borrow = borrow, .arena = arena, .scratch = &scratch};
    *out = (kino_safetensors){0};
    if (!open_file(path, &file, err))
        return false;
    const cJSON *entry;
    cJSON_ArrayForEach(entry, file.header.root) {
        if (strcmp(entry->string, metadata_key) == 0) {
            if (!read_metadata(&file, entry, out, err))
                return false;
            continue;
        }
        kino_named_array named = {.name = kino_format(arena, "%s", entry->string)};
        if (!read_array(&file, entry, &named.array, err))
            return false;
        KINO_PUSH(arena, &out->arrays, named);
    }
    return file.claimed == file.values.size ||
           kino_fail(err, "%s: %zu bytes belong to no array", path, file.values.size - file.claimed);
}

bool kino_safetensors_read(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err)
{
    return read_file(path, false, arena, out, err);
}

bool kino_safetensors_map(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err)
{
    return read_file(path, true, arena, out, err);
}

static void add_sizes(cJSON *entry, const char *key, const size_t *sizes, int count)
{
    cJSON *list = cJSON_AddArrayToObject(entry, key);
    for (int i = 0; i < count; i++) {
        char digits[24]; /* raw, because the format refuses 1e+15 */
        snprintf(digits, sizeof digits, "%zu", sizes[i]);
        cJSON_AddItemToArray(list, cJSON_CreateRaw(digits));
    }
}

static const char *header_text(const kino_safetensors *content, kino_arena *arena)
{
    cJSON *header = kino_json_new(arena), *metadata = cJSON_AddObjectToObject(header, metadata_key);
    for (size_t i = 0; i < content->metadata.count; i++)
        cJSON_AddStringToObject(metadata, content->metadata.items[i].key, content->metadata.items[i].value);
    size_t offset = 0;
    for (size_t i = 0; i < content->arrays.count; i++) {
        const kino_array *array = &content->arrays.items[i].array;
        const size_t offsets[] = {offset, offset + kino_array_size(array) * sizeof(float)};
        cJSON *entry = cJSON_AddObjectToObject(header, content->arrays.items[i].name);
        cJSON_AddStringToObject(entry, "dtype", "F32");
        add_sizes(entry, "shape", array->shape, array->rank);
        add_sizes(entry, "data_offsets", offsets, 2);
        offset = offsets[1];
    }
    return kino_json_text(header, false, arena);
}

static void put_content(FILE *file, const void *state)
{
    const kino_safetensors *content = state;
    KINO_SCOPED_ARENA(scratch);
    const char *header = header_text(content, &scratch);
    const uint64_t length = (strlen(header) + 7) / 8 * 8; /* so that the arrays are aligned */
    fwrite(&length, sizeof length, 1, file);
    fprintf(file, "%-*s", (int)length, header);
    for (size_t i = 0; i < content->arrays.count; i++) {
        const kino_array *array = &content->arrays.items[i].array;
        if (kino_array_size(array))
            fwrite(array->floats, sizeof(float), kino_array_size(array), file);
    }
}

bool kino_safetensors_write(const char *path, const kino_safetensors *content, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names names = {0};
    for (size_t i = 0; i < content->arrays.count; i++)
        if (kino_names_add(&scratch, &names, content->arrays.items[i].name) != (int)i)
            return kino_fail(err, "%s: two arrays are called %s", path, content->arrays.items[i].name);
    return kino_write_file(path, put_content, content, err);
}

const kino_array *kino_safetensors_find(const kino_safetensors *content, const char *name)
{
    for (size_t i = 0; i < content->arrays.count; i++)
        if (strcmp(content->arrays.items[i].name, name) == 0)
            return &content->arrays.items[i].array;
    return NULL;
}

const char *kino_safetensors_metadata(const kino_safetensors *content, const char *key)
{
    for (size_t i = 0; i < content->metadata.count; i++)
        if (strcmp(content->metadata.items[i].key, key) == 0)
            return content->metadata.items[i].value;
    return NULL;
}
