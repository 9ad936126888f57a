/* The one caller of matio, with checks for the damage that it does not notice. */
#include "data/formats/mat.h"

#include "base/text.h"
#include "data/formats/elements.h"
#include "data/formats/h5_call.h"

#include <matio.h>
#include <string.h>
#include <sys/stat.h>

enum { DEEPEST = 16, LONGEST_READING = 60 /* seconds */ };

/* matio reports much damage only to its log, and then goes on with zeros. */
static kino_error complaint;

static void note_complaint(int level, const char *message)
{
    if (level <= (MATIO_LOG_LEVEL_WARNING) && !complaint.status)
        kino_set_error(&complaint, KINO_STATUS_FAILED, "%.*s", (int)strcspn(message, "\n"), message);
}

static bool undamaged(kino_error *err)
{
    return !complaint.status || kino_fail(err, "the file is damaged: %s", complaint.message);
}

static void close_log(void *unused __attribute__((unused))) { Mat_LogClose(); }

static void close_file(void *file)
{
    START_CALL(call);
    Mat_Close(file);
}

static void free_variable(void *variable)
{
    START_CALL(call);
    Mat_VarFree(variable);
}

static void put_bytes(FILE *file, const void *content)
{
    const kino_bytes *bytes = content;
    fwrite(bytes->data, 1, bytes->size, file);
}

/* matio opens files by name alone, so a gzipped one is inflated into a temporary file. */
static bool inflate_to_disk(const char **path, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes bytes;
    const char *folder;
    if (!kino_read_file(*path, &scratch, &bytes, err) || !kino_temporary_folder(arena, &folder, err))
        return false;
    *path = kino_join_path(arena, folder, "inflated.mat");
    return kino_write_file(*path, put_bytes, &bytes, err);
}

static kino_element element_of(enum matio_types type)
{
    static const char kinds[] = {
        [MAT_T_INT8] = 'i',   [MAT_T_INT16] = 'i',  [MAT_T_INT32] = 'i',  [MAT_T_INT64] = 'i', [MAT_T_UINT8] = 'u',
        [MAT_T_UINT16] = 'u', [MAT_T_UINT32] = 'u', [MAT_T_UINT64] = 'u', [MAT_T_UTF8] = 'u',  [MAT_T_UTF16] = 'u',
        [MAT_T_UTF32] = 'u',  [MAT_T_SINGLE] = 'f', [MAT_T_DOUBLE] = 'f'};
    return (kino_element){(char)(type < KINO_COUNT(kinds) ? kinds[type] : 0), Mat_SizeOf(type), false};
}

static bool holds(const matvar_t *variable, size_t count, size_t size, kino_error *err)
{
    return !count || !size || (variable->data && count <= variable->nbytes / size) ||
           kino_fail(err, "the file is damaged: a value is shorter than its shape");
}

static bool convert_matrix(const matvar_t *variable, size_t count, kino_arena *arena, kino_array *out, kino_error *err)
{
    const kino_element type = element_of(variable->data_type);
    if (count && !kino_element_is_known(type))
        return kino_fail(err, "the file is damaged: a value has no type");
    if (!holds(variable, count, type.size, err))
        return false;
    out->doubles = count && variable->data_type == MAT_T_DOUBLE ? variable->data : KINO_NEW(arena, double, count);
    if (count && out->doubles != variable->data)
        kino_convert_elements(type, variable->data, count, out, 0);
    return true;
}

static bool convert_text(const matvar_t *variable, size_t count, kino_arena *arena, kino_mat *out, kino_error *err)
{
    kino_array codes = out->array;
    if (!convert_matrix(variable, count, arena, &codes, err))
        return false;
    char *text = KINO_NEW(arena, char, count + 1);
    for (size_t i = 0; i < count; i++)
        text[i] = (char)(codes.doubles[i] >= 0 && codes.doubles[i] < 0x80 ? codes.doubles[i] : '?');
    out->text = text;
    return true;
}

static bool convert(matvar_t *variable, int depth, kino_arena *arena, kino_mat *out, kino_error *err);

/* `count` of a cell array's cells or a struct's values, which lie `stride` apart from `first` on. */
static bool convert_list(const matvar_t *variable, size_t first, size_t count, size_t stride, int depth,
                         kino_arena *arena, kino_mat *out, kino_error *err)
{
    kino_mat *items = KINO_NEW(arena, kino_mat, count);
    out->items = items;
    out->count = count;
    for (size_t i = 0; i < count; i++)
        if (!convert(((matvar_t **)variable->data)[first + i * stride], depth + 1, arena, &items[i], err))
            return false;
    return true;
}

static bool convert_struct(matvar_t *variable, size_t count, int depth, kino_arena *arena, kino_mat *out,
                           kino_error *err)
{
    kino_mat *fields = KINO_NEW(arena, kino_mat, out->count = Mat_VarGetNumberOfFields(variable));
    out->items = fields;
    for (size_t f = 0; f < out->count; f++) {
        fields[f].name = Mat_VarGetStructFieldnames(variable)[f];
        if (!convert_list(variable, f, count, out->count, depth, arena, &fields[f], err))
            return false;
    }
    return true;
}

static bool convert(matvar_t *variable, int depth, kino_arena *arena, kino_mat *out, kino_error *err)
{
    *out = (kino_mat){.name = ""};
    if (!variable || !variable->dims || variable->isComplex || variable->rank > KINO_MAX_ARRAY_RANK)
        return true;
    if (depth > DEEPEST)
        return kino_fail(err, "nests over %d deep", DEEPEST);
    out->array.rank = variable->rank;
    for (int axis = 0; axis < variable->rank; axis++)
        out->array.shape[axis] = variable->dims[variable->rank - 1 - axis];
    if (!kino_check_shape(&out->array, err))
        return false;
    const size_t count = kino_array_size(&out->array);
    if (variable->class_type == MAT_C_STRUCT)
        return holds(variable, count, Mat_VarGetNumberOfFields(variable) * sizeof variable, err) &&
               convert_struct(variable, count, depth, arena, out, err);
    if (variable->class_type == MAT_C_CELL)
        return holds(variable, count, sizeof variable, err) &&
               convert_list(variable, 0, count, 1, depth, arena, out, err);
    if (variable->class_type == MAT_C_CHAR)
        return convert_text(variable, count, arena, out, err);
    return variable->class_type < MAT_C_DOUBLE || variable->class_type > MAT_C_UINT64 ||
           convert_matrix(variable, count, arena, &out->array, err);
}

static bool read_variable(mat_t *file, matvar_t *variable, kino_arena *arena, kino_mat *out, kino_error *err)
{
    struct stat status;
    if (variable->class_type == MAT_C_SPARSE)
        return kino_fail(err, "is a sparse matrix; save it as a full one");
    if (!kino_check_array_bytes(stat(Mat_GetFilename(file), &status) == 0 ? (size_t)status.st_size : 0,
                                Mat_VarGetSize(variable), err))
        return false;
    const int failure = Mat_VarReadDataAll(file, variable);
    if (!undamaged(err))
        return false;
    if (failure)
        return kino_fail(err, "the file is damaged: matio's error %d", failure);
    if (!convert(variable, 0, arena, out, err))
        return false;
    out->name = variable->name;
    return true;
}

/* In version 5, matio notices neither a variable that is cut short nor a wrong checksum. After the header, each
 * variable is its type, its size and that many bytes. */
static bool check_variable(const char *path, int index, kino_error *err)
{
    enum { HEADER_BYTES = 128 };
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_map_file(path, &scratch, &file, err))
        return false;
    uint32_t tag[2]; /* type and size */
    for (size_t at = HEADER_BYTES; at + sizeof tag <= file.size; at += tag[1]) {
        memcpy(tag, file.data + at, sizeof tag);
        at += sizeof tag;
        for (int i = 0; i < 2 && file.data[HEADER_BYTES - 1] == 'I'; i++) /* big-endian */
            tag[i] = __builtin_bswap32(tag[i]);
        if (index-- == 0 && tag[1] <= file.size - at)
            return tag[0] != MAT_T_COMPRESSED || kino_check_zlib_stream(file.data + at, tag[1], err);
    }
    return kino_fail(err, "the file is damaged: it ends too early");
}

static bool is_among(const char *name, const char *const *names)
{
    for (; name && *names; names++)
        if (strcmp(name, *names) == 0)
            return true;
    return false;
}

/* `plain` is the file once it is inflated. `has_class` tells whether matio knew the variable's class. */
static bool search_with_matio(const char *path, const char *plain, const char *const *names, kino_arena *arena,
                              kino_mat *out, bool *has_class, kino_error *err)
{
    START_READING(reading, path); /* matio calls HDF5, and sets its handler of errors */
    kino_limit_reading(LONGEST_READING, &reading);
    complaint.status = 0;
    Mat_LogInitFunc("kino", (void *)note_complaint); /* an older matio's message is not const */
    kino_defer(&reading, close_log, NULL);
    mat_t *file = Mat_Open(plain, MAT_ACC_RDONLY);
    if (file)
        kino_defer(arena, close_file, file);
    if (!file || Mat_GetVersion(file) == MAT_FT_MAT4)
        return kino_fail(err, "%s: is not a MATLAB file of version 5 to 7.3, or is damaged", path);
    matvar_t *variable;
    for (int index = 0; (variable = Mat_VarReadNextInfo(file)); index++) {
        kino_defer(arena, free_variable, variable);
        if (!is_among(variable->name, names))
            continue;
        const bool is_hdf5 = Mat_GetVersion(file) == MAT_FT_MAT73;
        *has_class = !is_hdf5 || variable->class_type != MAT_C_EMPTY;
        out->name = variable->name;
        if (!*has_class)
            return true;
        return ((is_hdf5 || check_variable(plain, index, err)) && read_variable(file, variable, arena, out, err)) ||
               kino_fail_at(err, "%s: %s", path, variable->name);
    }
    return undamaged(err) || kino_fail_at(err, "%s", path);
}

/* Python's hdf5storage writes the name of a class without a closing zero, and some versions of matio then drop its last
 * letter. A matrix is a plain dataset, and so can be read without matio. */
static bool read_with_hdf5(const char *path, const char *plain, kino_arena *arena, kino_mat *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_h5 *file = kino_h5_open(plain, &scratch, err);
    if (!file)
        return false;
    const char *class_name = kino_h5_attribute(file, out->name, "MATLAB_class", &scratch);
    if (class_name && is_among(class_name, (const char *[]){"struct", "cell", "char", NULL}))
        return kino_fail(err, "%s: %s: this version of matio cannot read a %s from hdf5storage; write it with SciPy",
                         path, out->name, class_name);
    return kino_h5_read(file, out->name, KINO_AS_DOUBLE, arena, &out->array, err);
}

bool kino_mat_search(const char *path, const char *const *names, kino_arena *arena, kino_mat *out, kino_error *err)
{
    *out = (kino_mat){0};
    const char *plain = path;
    if (!kino_stream_open(path, arena, err))
        return false;
    if (kino_has_extension(path, ".gz") && !inflate_to_disk(&plain, arena, err))
        return false;
    if (!kino_h5_check_whole(plain, err))
        return plain == path ? false : kino_fail_at(err, "%s", path);
    bool has_class = true;
    if (!search_with_matio(path, plain, names, arena, out, &has_class, err))
        return false;
    return has_class || read_with_hdf5(path, plain, arena, out, err);
}

bool kino_mat_read(const char *path, const char *const *names, kino_arena *arena, kino_mat *out, kino_error *err)
{
    if (!kino_mat_search(path, names, arena, out, err))
        return false;
    if (out->name)
        return true;
    kino_strings wanted = {0};
    for (; *names; names++)
        KINO_PUSH(arena, &wanted, *names);
    return kino_fail(err, "%s: has no variable %s", path, kino_join(wanted, " or ", arena));
}

const kino_mat *kino_mat_find(const kino_mat *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].name && strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return NULL;
}
