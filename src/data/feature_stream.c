#include "data/feature_stream.h"

#include "data/elements.h"
#include "kino/data/npy.h"
#include "kino/data/table.h"

#include <glob.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static void add_place(kino_feature_stream *stream, const char *video, kino_feature_place place, kino_arena *arena)
{
    const size_t number = (size_t)kino_names_add(arena, &stream->videos, video);
    if (number < stream->places.count)
        stream->places.items[number].twin = place.label;
    else
        KINO_PUSH(arena, &stream->places, place);
}

static bool add_folder(kino_feature_stream *stream, const char *folder, kino_arena *arena, kino_error *err)
{
    kino_strings files;
    if (!kino_list_folder(folder, arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        if (!kino_has_extension(file, ".npy") && !kino_has_extension(file, ".csv"))
            continue;
        const size_t stem = strlen(file) - strlen(kino_has_extension(file, ".gz") ? ".npy.gz" : ".npy");
        const kino_feature_place place = {.label = kino_join_path(arena, folder, file)};
        add_place(stream, kino_copy_text(arena, file, stem), place, arena);
    }
    return true;
}

static bool add_hdf5(kino_feature_stream *stream, const char *path, kino_arena *arena, kino_error *err)
{
    kino_h5 *file = kino_h5_open(path, arena, err);
    kino_strings keys;
    if (!file || !kino_h5_list(file, "/", arena, &keys, err))
        return false;
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        add_place(stream, key, (kino_feature_place){kino_format(arena, "%s: %s", path, key), file, key, NULL}, arena);
    }
    return true;
}

/* The root is a plain name, whatever signs it has. */
static const char *escape_for_glob(const char *text, kino_arena *arena)
{
    char *escaped = kino_alloc(arena, 2 * strlen(text) + 1, 1);
    for (char *at = escaped; *text; *at++ = *text++)
        if (strchr("*?[\\", *text))
            *at++ = '\\';
    return escaped;
}

static void add_matches(const char *pattern, kino_arena *arena, kino_strings *paths)
{
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            KINO_PUSH(arena, paths, kino_format(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
}

static kino_strings matching_paths(const char *root, const char *pattern, kino_arena *arena)
{
    kino_strings paths = {0}, gzipped = {0};
    const char *plain = kino_plain_or_gzipped(arena, kino_join_path(arena, root, pattern));
    if (kino_exists(plain)) {
        KINO_PUSH(arena, &paths, plain);
        return paths;
    }
    const char *rooted = kino_join_path(arena, escape_for_glob(root, arena), pattern);
    add_matches(rooted, arena, &paths);
    if (rooted[strlen(rooted) - 1] != '*')
        add_matches(kino_format(arena, "%s.gz", rooted), arena, &gzipped);
    for (size_t i = 0; i < gzipped.count; i++)
        if (!kino_exists(kino_copy_text(arena, gzipped.items[i], strlen(gzipped.items[i]) - strlen(".gz"))))
            KINO_PUSH(arena, &paths, gzipped.items[i]);
    return paths;
}

bool kino_feature_stream_open(const char *root, const char *pattern, kino_arena *arena, kino_feature_stream *stream,
                              kino_error *err)
{
    *stream = (kino_feature_stream){.pattern = kino_join_path(arena, root, pattern)};
    const kino_strings paths = *pattern ? matching_paths(root, pattern, arena) : (kino_strings){0};
    if (!paths.count)
        return kino_fail(err, "%s: no such file or folder of features", stream->pattern);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (kino_has_extension(path, ".npy") || kino_has_extension(path, ".csv"))
            return kino_fail(err, "%s: the features of one video; give its folder as data.features", path);
        if (!(kino_is_folder(path) ? add_folder : add_hdf5)(stream, path, arena, err))
            return false;
    }
    return true;
}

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

bool kino_feature_rows_open(const kino_feature_place *place, kino_arena *arena, kino_feature_rows *rows,
                            kino_error *err)
{
    rows->place = place;
    if (place->twin)
        return kino_fail(err, "%s: the same video is also %s", place->label, place->twin);
    if (place->file)
        return kino_h5_shape(place->file, place->key, &rows->array, err);
    if (kino_has_extension(place->label, ".npy"))
        return kino_npy_shape(place->label, &rows->array, err);
    return read_csv(place->label, arena, &rows->array, err);
}

static bool fetch_rows(const kino_feature_rows *rows, kino_row_range range, size_t width, float *out, kino_error *err)
{
    const kino_feature_place *place = rows->place;
    if (place->file)
        return kino_h5_read_rows(place->file, place->key, range, width, out, err);
    if (!rows->array.floats)
        return kino_npy_read_rows(place->label, range, width, out, err);
    if (!kino_check_rows(&rows->array, range, width, err))
        return kino_fail_at(err, "%s", place->label);
    for (size_t i = 0; i < range.count; i++)
        memcpy(out + i * width, rows->array.floats + (range.first + i * range.step) * width, width * sizeof *out);
    return true;
}

bool kino_feature_rows_read(const kino_feature_rows *rows, kino_row_range range, float *out, kino_error *err)
{
    const size_t width = kino_array_width(&rows->array);
    if (!fetch_rows(rows, range, width, out, err))
        return false;
    for (size_t i = 0; i < range.count * width; i++)
        if (!isfinite(out[i]))
            return kino_fail(err, "%s: row %zu, column %zu (counted from 0) is %s", rows->place->label,
                             range.first + i / width * range.step, i % width,
                             isnan(out[i]) ? "NaN" : "infinite, or too large for a 32-bit float");
    return true;
}
