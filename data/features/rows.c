/* Opens one video's array of features, in any format, and reads rows of it. */
#include "data/features/rows.h"

#include "base/finite.h"
#include "data/formats/npy.h"
#include "data/formats/table.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A first column headed "frame", or pandas' unnamed index, numbers the rows and is no feature. */
static bool read_csv(const char *path, kino_arena *arena, kino_array *array, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    if (!kino_table_read_all(path, &scratch, &table, err))
        return false;
    const char *heading = table.columns ? kino_table_heading(&table, 0) : NULL;
    const int first = heading && (!*heading || strcasecmp(heading, "frame") == 0);
    *array = (kino_array){2, {table.rows, (size_t)(table.columns - first)}, NULL, NULL};
    if (!kino_allocate_array(array, KINO_AS_FLOAT, arena, err))
        return kino_fail_at(err, "%s", path);
    float *next = array->floats;
    for (size_t row = 0; row < table.rows; row++)
        for (int column = first; column < table.columns; column++) {
            double value;
            if (!kino_table_number(&table, row, column, &value, err))
                return false;
            *next++ = (float)value;
        }
    return true;
}

static bool list_tensors(const char *path, kino_arena *arena, kino_feature_arrays *arrays, kino_error *err)
{
    if (!kino_tensor_file_read(path, arena, &arrays->tensors, err))
        return false;
    for (size_t i = 0; i < arrays->tensors.arrays.count; i++)
        KINO_PUSH(arena, &arrays->keys, arrays->tensors.arrays.items[i].name);
    return arrays->keys.count || kino_fail(err, "%s: has no array of numbers from NumPy, or from torch.save", path);
}

bool kino_feature_arrays_list(const kino_feature_place *place, kino_arena *arena, kino_feature_arrays *arrays,
                              kino_error *err)
{
    *arrays = (kino_feature_arrays){.file = place->file};
    if (place->twin)
        return kino_fail(err, "%s: the same video is also %s", place->label, place->twin);
    if (place->loaded || (place->file && kino_h5_kind_of(place->file, place->entry) != KINO_H5_GROUP))
        return true;
    bool listed;
    if (place->file) {
        listed = kino_h5_list(place->file, place->entry, arena, &arrays->keys, err);
    } else if (kino_has_any_extension(place->label, ".npy .csv")) {
        return true;
    } else if (kino_has_extension(place->label, ".npz")) {
        listed = kino_npz_list(place->label, arena, &arrays->keys, err);
    } else if (kino_has_any_extension(place->label, KINO_PICKLED_EXTENSIONS)) {
        listed = list_tensors(place->label, arena, arrays, err);
    } else {
        arrays->file = kino_h5_open(place->label, arena, err);
        listed = arrays->file && kino_h5_list(arrays->file, "/", arena, &arrays->keys, err);
    }
    return listed && (arrays->keys.count || kino_fail(err, "%s: it has no arrays", place->label));
}

/* The wanted one of a video's arrays, or else its only one. */
static bool find_key(const char *label, const char *keys, kino_strings names, const char **key, kino_error *err)
{
    *key = names.count == 1 ? names.items[0] : kino_choose_key(keys, names);
    if (*key)
        return true;
    KINO_SCOPED_ARENA(scratch);
    const char *list = names.items[0];
    for (size_t i = 1; i < KINO_MIN(names.count, 8); i++)
        list = kino_format(&scratch, "%s, %s", list, names.items[i]);
    return kino_fail(err, "%s: none of its %zu arrays is called %s; it has %s", label, names.count, keys, list);
}

static bool open_as_stored(const kino_feature_place *place, const char *keys, kino_arena *arena,
                           kino_feature_rows *rows, kino_error *err)
{
    kino_feature_arrays arrays;
    if (!kino_feature_arrays_list(place, arena, &arrays, err))
        return false;
    *rows = (kino_feature_rows){.label = place->label, .file = arrays.file, .key = place->entry};
    if (arrays.keys.count) {
        const char *key;
        if (!find_key(place->label, keys, arrays.keys, &key, err))
            return false;
        rows->key = place->entry ? kino_join_path(arena, place->entry, key) : key;
        if (*key)
            rows->label = kino_format(arena, "%s%s%s", place->label, place->entry ? "/" : ": ", key);
    }
    if (place->loaded || arrays.tensors.arrays.count) {
        rows->array = *(place->loaded ? place->loaded : kino_safetensors_find(&arrays.tensors, rows->key));
        return true;
    }
    if (rows->file)
        return kino_h5_shape(rows->file, rows->key, &rows->array, err);
    if (kino_has_extension(place->label, ".csv"))
        return read_csv(place->label, arena, &rows->array, err);
    const bool opened = rows->key ? kino_npz_open(place->label, rows->key, arena, &rows->view, err)
                                  : kino_npy_open(place->label, arena, &rows->view, err);
    rows->array = rows->view.array;
    return opened;
}

/* Swaps the first two axes. An HDF5 dataset is read whole for that. */
static bool transpose(kino_feature_rows *rows, kino_arena *arena, kino_error *err)
{
    if (rows->file && !kino_h5_read(rows->file, rows->key, KINO_AS_FLOAT, arena, &rows->array, err))
        return false;
    if (rows->array.floats)
        rows->view =
            kino_packed_array(rows->array, (kino_element){'f', sizeof(float), false}, rows->array.floats, false);
    const kino_stored_array stored = rows->view;
    for (int axis = 0; axis < 2; axis++) {
        rows->view.array.shape[axis] = stored.array.shape[1 - axis];
        rows->view.strides[axis] = stored.strides[1 - axis];
    }
    rows->view.array.floats = NULL;
    rows->array = rows->view.array;
    rows->file = NULL;
    return true;
}

bool kino_feature_rows_open(const kino_feature_place *place, const char *keys, kino_arena *arena,
                            kino_feature_rows *rows, kino_error *err)
{
    return open_as_stored(place, keys, arena, rows, err) &&
           (!place->transposed || rows->array.rank < 2 || transpose(rows, arena, err));
}

bool kino_feature_rows_fetch(const kino_feature_rows *rows, kino_row_range range, float *out, kino_error *err)
{
    const size_t width = kino_array_width(&rows->array);
    if (!kino_check_rows(&rows->array, range, width, err))
        return kino_fail_at(err, "%s", rows->label);
    if (rows->array.floats)
        for (size_t i = 0; i < range.count; i++)
            memcpy(out + i * width, rows->array.floats + (range.first + i * range.step) * width, width * sizeof *out);
    else if (rows->file)
        return kino_h5_read_rows(rows->file, rows->key, range, width, out, err);
    else
        kino_convert_rows(&rows->view, range, &(kino_array){.floats = out});
    return true;
}

bool kino_feature_rows_unsqueeze(kino_feature_rows *rows, kino_arena *arena, kino_error *err)
{
    kino_array row = {2, {1, rows->array.shape[0]}, NULL, NULL};
    if (!kino_allocate_array(&row, KINO_AS_FLOAT, arena, err))
        return kino_fail_at(err, "%s", rows->label);
    if (!kino_feature_rows_fetch(rows, (kino_row_range){0, row.shape[1], 1}, row.floats, err))
        return false;
    rows->array = row;
    return true;
}

static bool has_channels_first(const kino_array *array)
{
    return array->rank == 4 && array->shape[2] == array->shape[3] && array->shape[1] != array->shape[2];
}

kino_array kino_feature_row_shape(const kino_feature_rows *rows)
{
    const size_t *stored = rows->array.shape;
    if (has_channels_first(&rows->array))
        return (kino_array){3, {stored[2], stored[3], stored[1]}, NULL, NULL};
    kino_array row = {KINO_MAX(rows->array.rank - 1, 1), {1}, NULL, NULL};
    for (int axis = 1; axis < rows->array.rank; axis++)
        row.shape[axis - 1] = stored[axis];
    return row;
}

static void put_channels_last(float *values, size_t rows, size_t channels, size_t places)
{
    KINO_SCOPED_ARENA(scratch);
    float *stored = kino_alloc(&scratch, channels * places, sizeof *stored);
    for (size_t row = 0; row < rows; row++, values += channels * places) {
        memcpy(stored, values, channels * places * sizeof *stored);
        for (size_t place = 0; place < places; place++)
            for (size_t channel = 0; channel < channels; channel++)
                values[place * channels + channel] = stored[channel * places + place];
    }
}

bool kino_feature_rows_read(const kino_feature_rows *rows, kino_row_range range, float *out, kino_error *err)
{
    const size_t width = kino_array_width(&rows->array);
    if (!kino_feature_rows_fetch(rows, range, out, err))
        return false;
    const size_t at = kino_first_not_finite(out, range.count * width);
    if (at < range.count * width)
        return kino_fail(err, "%s: row %zu, column %zu (counted from 0) is %s", rows->label,
                         range.first + at / width * range.step, at % width,
                         isnan(out[at]) ? "NaN" : "infinite, or too large for a 32-bit float");
    if (has_channels_first(&rows->array))
        put_channels_last(out, range.count, rows->array.shape[1], width / rows->array.shape[1]);
    return true;
}
