#include "data/feature_rows.h"

#include "kino/data/npz.h"
#include "kino/data/table.h"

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

/* The wanted one of a file's or a group's arrays, or else its only one. */
static const char *find_key(const char *label, const char *keys, kino_strings names, kino_error *err)
{
    const char *key = names.count == 1 ? names.items[0] : kino_choose_key(keys, names);
    if (key)
        return key;
    KINO_SCOPED_ARENA(scratch);
    const char *list = "";
    for (size_t i = 0; i < KINO_MIN(names.count, 8); i++)
        list = kino_format(&scratch, "%s%s%s", list, i ? ", " : "", names.items[i]);
    kino_set_error(err, KINO_STATUS_FAILED, "%s: none of its %zu arrays is called %s%s%s", label, names.count, keys,
                   *list ? "; it has " : "", list);
    return NULL;
}

static bool open_hdf5(const kino_feature_place *place, const char *keys, kino_arena *arena, kino_feature_rows *rows,
                      kino_error *err)
{
    rows->file = place->file ? place->file : kino_h5_open(place->label, arena, err);
    if (!rows->file)
        return false;
    rows->key = place->entry;
    if (!place->entry || kino_h5_kind_of(rows->file, place->entry) == KINO_H5_GROUP) {
        kino_strings names;
        if (!kino_h5_list(rows->file, place->entry ? place->entry : "/", arena, &names, err))
            return false;
        const char *key = find_key(place->label, keys, names, err);
        if (!key)
            return false;
        rows->key = kino_join_path(arena, place->entry ? place->entry : "", key);
        rows->label = kino_format(arena, "%s: %s", kino_h5_path(rows->file), rows->key);
    }
    return kino_h5_shape(rows->file, rows->key, &rows->array, err);
}

static bool open_npz(const char *path, const char *keys, kino_arena *arena, kino_feature_rows *rows, kino_error *err)
{
    kino_strings names;
    if (!kino_npz_list(path, arena, &names, err))
        return false;
    rows->key = find_key(path, keys, names, err);
    if (!rows->key)
        return false;
    rows->label = kino_format(arena, "%s: %s", path, rows->key);
    return kino_npz_open(path, rows->key, arena, &rows->view, err);
}

bool kino_feature_rows_open(const kino_feature_place *place, const char *keys, kino_arena *arena,
                            kino_feature_rows *rows, kino_error *err)
{
    const char *path = place->file ? "" : place->label;
    *rows = (kino_feature_rows){.label = place->label};
    if (place->twin)
        return kino_fail(err, "%s: the same video is also %s", place->label, place->twin);
    if (kino_has_extension(path, ".csv"))
        return read_csv(path, arena, &rows->array, err);
    if (!kino_has_extension(path, ".npy") && !kino_has_extension(path, ".npz"))
        return open_hdf5(place, keys, arena, rows, err);
    const bool opened = kino_has_extension(path, ".npy") ? kino_npy_open(path, arena, &rows->view, err)
                                                         : open_npz(path, keys, arena, rows, err);
    rows->array = rows->view.array;
    return opened;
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
        kino_npy_convert_rows(&rows->view, range, &(kino_array){.floats = out});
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
    for (size_t i = 0; i < range.count * width; i++)
        if (!isfinite(out[i]))
            return kino_fail(err, "%s: row %zu, column %zu (counted from 0) is %s", rows->label,
                             range.first + i / width * range.step, i % width,
                             isnan(out[i]) ? "NaN" : "infinite, or too large for a 32-bit float");
    if (has_channels_first(&rows->array))
        put_channels_last(out, range.count, rows->array.shape[1], width / rows->array.shape[1]);
    return true;
}
